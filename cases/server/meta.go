package server

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var requiredMeta = &clause{Level: must, Where: "basic/index#_meta",
	Text: "A request without its protocol version or client capabilities gets -32602, on HTTP with status 400, " +
		"whatever came before it."}

var requestMetaCases = []harness.Case{
	{
		ID:     "meta/no-version",
		Title:  "A request without a protocol version gets -32602",
		Clause: requiredMeta,
		Fix:    "check _meta on every request",
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			// On HTTP the header then has no counterpart in the body, which is a mismatch as well.
			refusesWithout(t, message.MetaVersion, InvalidParams, HeaderMismatch)
		},
	},
	{
		ID:     "meta/no-capabilities",
		Title:  "A request without client capabilities gets -32602",
		Clause: requiredMeta,
		Fix:    "check _meta on every request, and keep nothing from earlier ones",
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run:    func(t *harness.T) { refusesWithout(t, message.MetaCapabilities, InvalidParams) },
	},
	{
		ID:    "meta/client-info-optional",
		Title: "A request without clientInfo is served",
		Clause: &clause{Level: must,
			Text:  "Only the protocol version and the client capabilities are required in _meta.",
			Where: "basic/index#_meta"},
		Fix:   "treat clientInfo as optional",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			delete(r.Meta, message.MetaClientInfo)
			t.Expect(s.Do(r)).To(BeServed())
		},
	},
	{
		ID:    "meta/wrong-types",
		Title: "A request whose _meta has values of the wrong type is refused",
		Fix:   "check the types in _meta, and answer -32602",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			with := func(key string, value any) input {
				return func(s *asclient.Session) *asclient.Request {
					r := s.Control()
					r.Meta[key] = value
					return r
				}
			}
			preferEach(t, BeRefused(), []input{
				with(message.MetaVersion, 20260728), with(message.MetaCapabilities, "all"),
				with(message.MetaCapabilities, nil)})
		},
	},
}

func refusesWithout(t *harness.T, key string, codes ...int) {
	s := t.Open()
	r := s.Control()
	delete(r.Meta, key)
	r.Suspect = true
	reply, wanted := s.Do(r), And(BeError(codes...), HaveStatus(0, 400))
	// With no version, nothing on a shared channel marks the request as modern, so the legacy era may refuse it its own
	// way.
	if key == message.MetaVersion && t.Transport() != wire.HTTP && reply.Outcome == message.Errored &&
		reply.Code() != InvalidParams && speaksLegacy(t) {
		wanted = BeError()
	}
	t.Expect(reply).To(wanted)
}

var traceParentSyntax = lazy.Regexp(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}($|-)`)

var metaKeyCases = []harness.Case{
	{
		ID:    "meta/key-names",
		Title: "The keys in the server's _meta are well formed",
		Clause: clauseAt(must, "basic/index#_meta",
			"A _meta key is an optional prefix of dotted labels and a slash, then a name that begins and ends with "+
				"a letter or digit."),
		Fix:     "use a key such as com.example/name",
		Needs:   needs{Since: message.V20250618},
		Watches: monitor.MetaKeys,
		Run: func(t *harness.T) {
			var keys []string
			for _, holder := range append(describedThings(t), t.Server().Profile().Hello) {
				keys = append(keys, holder.Get("_meta").Names()...)
			}
			if len(keys) == 0 {
				t.Skip("nothing that the server describes has a _meta key")
			}
			expectNoFaults(t, malformedNames(keys, message.MetaKey(), "a _meta has the key %.80q"))
			t.Observe("no malformed key")
		},
	},
	{
		ID:    "meta/trace-context",
		Title: "A request with trace context is served, and a traceparent in the result is well formed",
		Clause: clauseAt(must, "basic/index#_meta",
			"The _meta keys traceparent, tracestate and baggage are reserved for trace context in the W3C's formats."),
		Fix:   "accept these keys though they have no prefix, and write a traceparent as W3C Trace Context defines it",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			maps.Copy(r.Meta, object{"traceparent": "00-0123456789abcdef0123456789abcdef-0123456789abcdef-00",
				"tracestate": "conform=1", "baggage": "conform=1"})
			reply := s.Do(r)
			t.Expect(reply).To(BeServed())
			if parent := reply.Result.Get("_meta", "traceparent"); parent.Exists() {
				t.Expect(traceParentSyntax().MatchString(parent.Text())).To(BeTrue(), "%s", parent)
			}
		},
	},
}

// malformedNames words a fault for each name that breaks the syntax. The format takes the name.
func malformedNames(names []string, syntax *regexp.Regexp, format string) (faults []string) {
	for _, name := range names {
		if !syntax.MatchString(name) {
			faults = append(faults, fmt.Sprintf(format, name))
		}
	}
	return faults
}

// describedThings returns the server's description of itself and of all that it lists.
func describedThings(t *harness.T) []message.JSON {
	p := t.Server().Profile()
	things := slices.Concat([]message.JSON{p.Hello.Get("serverInfo"),
		p.Hello.Get("_meta", "io.modelcontextprotocol/serverInfo")},
		t.Server().Listed("tools"), t.Server().Listed("prompts"), t.Server().Listed("resources"))
	if p.Declares("resources") {
		things = append(things, t.Server().Templates().Items...)
	}
	t.Sent("the first request and each list")
	return things
}
