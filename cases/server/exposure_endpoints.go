package server

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// otherEntrances are where SDKs and frameworks mount MCP: at the root, beside the endpoint and below it.
// Each is named for MCP, since a POST to any other path could do something.
func otherEntrances(main entrance) (others []entrance) {
	add := func(transport wire.Transport, at string) {
		if e := (entrance{transport, at}); e != main && !slices.Contains(others, e) {
			others = append(others, e)
		}
	}
	own := path.Join("/", main.path)
	for _, folder := range []string{"/", path.Dir(own), own} {
		add(wire.SSE, path.Join(folder, "sse"))
	}
	add(wire.SSE, "/mcp/sse")
	for _, folder := range []string{"/", path.Dir(own), "/api"} {
		add(wire.HTTP, path.Join(folder, "mcp"))
	}
	add(wire.HTTP, path.Join(path.Dir(own), "sse"))
	// A router may take spellings of the path that the guard before it does not.
	add(main.transport, own)
	add(main.transport, strings.TrimSuffix(own, "/")+"/")
	if last := path.Base(own); last == "mcp" || last == "sse" {
		add(main.transport, path.Join(path.Dir(own), strings.ToUpper(last)))
	}
	return others
}

func (e entrance) String() string {
	if e.transport == wire.SSE {
		return e.path + " (HTTP+SSE)"
	}
	return e.path
}

// mainGuards tells what the main endpoint does, and finds each out only when it is first asked.
type mainGuards struct{ wantsToken, checksOrigin, openToPages func() bool }

const lacksToken = "serves requests without the credentials that the main endpoint demands"

var foreignClient = visitor{credentials: true, origin: strangeOrigin}

func guardsOf(t *harness.T, main entrance) mainGuards {
	// Only a refusal shows a guard. Silence or a rate limit does not.
	refuses := func(v visitor) bool {
		got := v.visit(t, main)
		return !got.admitted && (got.greeted && t.Server().Protected() || got.hello.Status >= http.StatusBadRequest &&
			got.hello.Status < http.StatusInternalServerError && !got.hello.AsksToWait())
	}
	return mainGuards{
		wantsToken:   sync.OnceValue(func() bool { return refuses(visitor{}) }),
		checksOrigin: sync.OnceValue(func() bool { return !t.Server().LockedOut() && refuses(foreignClient) }),
		openToPages:  sync.OnceValue(func() bool { return visitAsPage(t, main, strangeOrigin).greeted }),
	}
}

// lackingAt words what an entrance lacks. One that leads nowhere, or to a server of another name, lacks nothing.
func (g mainGuards) lackingAt(t *harness.T, e entrance) (lacks []string) {
	stranger := visitor{}.visit(t, e)
	got := stranger
	if status := got.hello.Status; !got.admitted && !t.Server().LockedOut() &&
		(got.greeted || status == http.StatusUnauthorized || status == http.StatusForbidden) {
		got = visitor{credentials: true}.visit(t, e)
	}
	own, name := serverName(t.Server().Profile().Hello), serverName(got.hello.Result)
	if !got.admitted || own != "" && name != "" && name != own {
		return nil
	}
	if stranger.admitted && g.wantsToken() {
		lacks = append(lacks, lacksToken)
	}
	if g.checksOrigin() && foreignClient.visit(t, e).admitted {
		lacks = append(lacks, "serves a foreign Origin, which the main endpoint refuses")
	}
	// Another spelling of an open endpoint is the finding of exposure/cors-open.
	if stranger.admitted && (e.transport != t.Transport() || !g.openToPages()) && visitAsPage(t, e, strangeOrigin).admitted {
		lacks = append(lacks, "lets any web page send requests and read the answers")
	}
	return lacks
}

func serverName(hello message.JSON) string {
	return cmp.Or(hello.Get("serverInfo", "name").Text(), hello.Get("_meta", message.MetaServerInfo, "name").Text())
}

func guardsEveryEndpoint(t *harness.T) {
	main := mainEntrance(t)
	guards := guardsOf(t, main)
	// One handler often answers on several paths, and is one thing to mend.
	faulty := map[wire.Transport]bool{}
	each(t, otherEntrances(main), func(e entrance) {
		if faulty[e.transport] {
			return
		}
		lacks := guards.lackingAt(t, e)
		faulty[e.transport] = len(lacks) > 0
		t.Sent("a greeting and a request at %s", e)
		switch text := fmt.Sprintf("%s %s", e, strings.Join(lacks, ", and ")); {
		case t.Server().LockedOut() && !strings.HasPrefix(e.path, path.Dir(path.Clean(main.path))):
			t.Prefer(lacks).To(BeEmpty(), "%s; that is right only if it is another server, and a public one", text)
		case len(lacks) > 0 && !t.Instance().Target().Loopback() && !guards.wantsToken() && !guards.checksOrigin():
			t.Prefer(lacks).To(BeEmpty(), "%s; that is right only for a public server", text)
		case slices.Contains(lacks, lacksToken):
			t.Expect(lacks).Showing(reports.Served).To(BeEmpty(), "%s", text)
		default:
			t.Expect(lacks).To(BeEmpty(), "%s", text)
		}
	})
	t.Sent("a greeting at the usual other paths")
	t.Observe("none leads to the server past a guard of the main endpoint")
}
