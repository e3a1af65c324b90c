package asclient

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/httpwire"
)

// Slot marks the place in Params or Meta at which a padded request is cut.
const Slot = "mcp-conform/slot"

// PadDepth is the number of containers around the slot of Request.Pad: the message, params and _meta.
const PadDepth = 3

// Request is a message that is correct for the session's transport and revision until a case changes it.
type Request struct {
	// Message holds the header lines and the transport's options. A Body that is set replaces the JSON.
	wire.Message
	Method string
	Params message.Object
	// Meta is sent as params._meta.
	Meta message.Object
	// Label describes the request in reports. By default it is described by how it differs from a plain one.
	Label string
	// Suspect marks input that may be malformed: silence is a possible answer, as is a response
	// with no id or another id, and the traffic monitor does not hold these against the target.
	Suspect bool
	// MayBeGuarded gives the case a demand for a token as the reply, where it would otherwise be skipped.
	MayBeGuarded bool
	// NoResume leaves an event stream ended that the server closes early.
	NoResume bool
	// BatchIDs lists further ids, as JSON, whose responses belong to this request.
	BatchIDs []string

	id          string
	members     map[string]string
	plainHeader wire.Header
	plainMeta   message.Object
	endpoint    wire.Endpoint
	// routine marks the harness's own control requests.
	routine bool
}

// Set replaces a top-level member with raw text, which need not be valid. An empty text removes the member.
func (r *Request) Set(member, raw string) *Request {
	if r.members == nil {
		r.members = map[string]string{}
	}
	r.members[member] = raw
	if member == "id" {
		r.id = raw
	}
	return r
}

// Replace sends the payload in place of the JSON. Headers and the expected id stay as they are.
func (r *Request) Replace(body wire.Payload) *Request {
	r.Body = body
	return r
}

// WithHeader replaces a header line; an empty value removes it.
func (r *Request) WithHeader(name, value string) *Request {
	if r.Header.Del(name); value != "" {
		r.Header.Add(name, value)
	}
	return r
}

// ID returns the id as JSON, or "" for a notification.
func (r *Request) ID() string { return r.id }

// JSON returns the message as it will be sent.
func (r *Request) JSON() string {
	members := map[string]string{"jsonrpc": `"2.0"`, "id": r.id}
	if r.Method != "" {
		members["method"] = message.Encode(r.Method)
	}
	if params := withMeta(r.Params, r.Meta); params != nil {
		members["params"] = message.Encode(params)
	}
	maps.Copy(members, r.members)
	var parts []string
	for _, name := range slices.Concat([]string{"jsonrpc", "id", "method", "params"}, slices.Sorted(maps.Keys(r.members))) {
		if members[name] != "" {
			parts = append(parts, `"`+name+`":`+members[name])
			delete(members, name)
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// split returns the JSON before and after the value Slot.
func (r *Request) split() (before, after string) {
	before, after, found := strings.Cut(r.JSON(), `"`+Slot+`"`)
	if !found {
		panic("the request has no slot")
	}
	return before, after
}

// Pad splits the request at a _meta entry that means nothing, where any JSON value leaves it valid.
func (r *Request) Pad() (before, after string) {
	r.Meta["org.mcp-conform/pad"] = Slot
	return r.split()
}

// HTTPHead returns the HTTP/1.1 head that the request would be sent with, for cases that send it raw.
func (r *Request) HTTPHead() string { return httpwire.Head(r.endpoint, r.wireMessage()) }

func (r *Request) wireMessage() wire.Message {
	m := r.Message
	switch {
	case m.Body.Write != nil:
	case r.Verb != "":
		m.Body = wire.Text("")
	default:
		m.Body = wire.Text(r.JSON())
	}
	return m
}

func (r *Request) describe() string {
	if label := cmp.Or(r.Label, r.Body.Label); label != "" {
		return label
	}
	text := cmp.Or(r.Verb, r.Method)
	added := maps.Clone(r.Meta)
	maps.DeleteFunc(added, func(key string, value any) bool { return reflect.DeepEqual(value, r.plainMeta[key]) })
	if params := withMeta(r.Params, added); len(params) > 0 {
		text += " " + message.Encode(params)
	}
	switch {
	case r.Body.Write != nil:
		text = r.Body.Text
	case len(r.members) > 0:
		brief := *r
		// A generated id depends on the cases that came before, and would make equal findings differ.
		if brief.Meta = added; r.id != "" {
			brief.id = "1"
		}
		text = brief.JSON()
	}
	return strings.Join(append([]string{message.Excerpt(text, message.Short)}, r.changes()...), ", ")
}

func (r *Request) changes() (changes []string) {
	for _, key := range slices.Sorted(maps.Keys(r.plainMeta)) {
		if _, kept := r.Meta[key]; !kept {
			changes = append(changes, "without "+key)
		}
	}
	for _, field := range r.Header {
		if !slices.Contains(r.plainHeader, field) {
			changes = append(changes, fmt.Sprintf("with %s: %s", field.Name, message.Excerpt(field.Value, message.Short/2)))
		}
	}
	for _, field := range r.plainHeader {
		if r.Header.Get(field.Name) == "" {
			changes = append(changes, "without "+field.Name)
		}
	}
	return changes
}

func withMeta(params, meta message.Object) message.Object {
	if len(meta) == 0 {
		return params
	}
	merged := message.Object{"_meta": meta}
	maps.Copy(merged, params)
	return merged
}

// HeaderValue returns text in the form that Mcp-Name and Mcp-Param headers take: as it is if it is plain, else in Base64.
func HeaderValue(text string) string {
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") {
		return EncodedHeaderValue(text)
	}
	return text
}

// EncodedHeaderValue returns the Base64 form of a header's value.
func EncodedHeaderValue(text string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}
