package match_test

import (
	"net/http"
	"testing"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

func request(params string, fields ...string) *asserver.Inbound {
	in := &asserver.Inbound{Verb: http.MethodPost, Header: http.Header{}}
	in.Method, in.Whole.Raw, in.Params.Raw = "tools/call", []byte("{}"), []byte(params)
	for i := 0; i < len(fields); i += 2 {
		in.Header.Add(fields[i], fields[i+1])
	}
	return in
}

func withID(id string) *asserver.Inbound {
	in := request("{}")
	in.ID.Raw = []byte(id)
	return in
}

func TestClientMatchers(t *testing.T) {
	plain, named := request("{}"), request(`{"name":"é"}`, "Mcp-Name", "=?base64?w6k=?=")
	field := func(name, value string) *asserver.Inbound { return request("{}", name, value) }
	for _, row := range []struct {
		name      string
		matcher   types.GomegaMatcher
		good, bad any
		finding   string
	}{
		{"alive", BeAlive(), verdict.Health{Aftermath: reports.ConnectionLost},
			verdict.Health{Aftermath: reports.Exited, Detail: "it exited"}, "it exited"},
		{"method", HaveMethod("tools/call"), plain, &asserver.Inbound{}, "the message is a response"},
		{"id", HaveID(), withID("null"), plain, "is absent"},
		{"same id", ShareIDWith(withID("1")), withID("1.0"), withID(`"1"`), `is "1"`},
		{"param", HaveParam("name"), named, plain, "name is absent"},
		{"param text", HaveParamText("é", "name"), named, request(`{"name":"e"}`), `name is "e"`},
		{"verb", HaveVerb(http.MethodPost), plain, &asserver.Inbound{Verb: "PUT"}, `the method is "PUT"`},
		{"header", HaveHeader("Mcp-Name"), &asserver.HTTPRequest{Header: named.Header}, field("Mcp-Name", ""), "missing"},
		{"header value", HaveHeaderValue("A", "b"), field("A", "b"), field("A", "B"), `A is "B"`},
		{"session", HaveSessionID("a"), field(message.HeaderSession, "a"), plain, `the session id is ""`},
		{"content type", HaveContentType("a/b"), field("Content-Type", "A/b; charset=utf-8"),
			field("Content-Type", "a/bc"), `Content-Type is "a/bc"`},
		{"accept", AcceptMedia("a/b", "c/d"), request("{}", "Accept", "C/d", "Accept", "a/b"),
			field("Accept", "a/b"), `Accept is "a/b"`},
		{"mirrored method", MirrorMethod(), field("Mcp-Method", "tools/call"), plain, `Mcp-Method is ""`},
		{"mirrored once", Mirror("A", "b"), field("A", "b"), request("{}", "A", "b", "A", "b"), "A came 2 times"},
		{"mirrored lookalike", Mirror("A", "=?base64?a?="), field("A", "=?base64?PT9iYXNlNjQ/YT89?="),
			field("A", "=?base64?a?="), "for the value"},
		{"mirrored param", MirrorParam("Mcp-Name", "name"), named, request(`{"name":"é"}`, "Mcp-Name", "é"),
			`Mcp-Name is "é" for the value "é"`},
		{"each message", EachMessage(HaveParam("name")), []*asserver.Inbound{}, []*asserver.Inbound{named, plain},
			"in tools/call, name is absent"},
	} {
		t.Run(row.name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			g.Expect(row.good).To(row.matcher)
			g.Expect(row.bad).NotTo(row.matcher)
			g.Expect(row.matcher.FailureMessage(row.bad)).To(gomega.ContainSubstring(row.finding))
			g.Expect(row.matcher.Match(7)).Error().To(gomega.HaveOccurred(), "a value of another type")
		})
	}
}

func TestSilenceIsNoOutcome(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, matcher := range []types.GomegaMatcher{
		BeDelivered(), HaveSucceeded(), HaveFailed(), HaveConcluded(), HaveResultText("sum"),
	} {
		g.Expect(message.ClientOutcome{}).NotTo(matcher)
		g.Expect(matcher.FailureMessage(message.ClientOutcome{})).To(gomega.HavePrefix("the application was told nothing"))
	}
}

func TestRequestsAreNotPrintedByReflection(t *testing.T) {
	header := http.Header{"Authorization": {"Bearer secret"}}
	requests := []any{
		&asserver.Inbound{Verb: "GET", Header: header}, &asserver.HTTPRequest{Header: header}, (*asserver.Inbound)(nil),
	}
	gomega.NewWithT(t).Expect(gomega.BeEmpty().FailureMessage(requests)).
		To(gomega.And(gomega.ContainSubstring("GET"), gomega.Not(gomega.ContainSubstring("secret"))))
}
