package server_test

import (
	"fmt"
	"html"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

const privateValue = "Lovelace"

var (
	pickyPrompt = mutant{Fault: "none, with a prompt that refuses each guess", Bare: true,
		Server: withPrompt(func(namedValues) (string, error) {
			return "", protocol.Errorf(protocol.CodeInvalidParams, "prompt review: project not found")
		}, "project")}
	throwingOnGuess = mutant{Fault: "none, but for the code of a refusal", Server: withPrompt(alwaysThrowing, "project")}
	escapingPrompt  = mutant{Fault: "none, with a prompt that escapes", Bare: true,
		Server: withPrompt(func(v namedValues) (string, error) {
			return "Find undefined names in " + html.EscapeString(v["code"]+v["tone"]), nil
		}, "code", "tone?")}
	sparseTemplate = mutant{Fault: "none, with a template that finds nothing", Bare: true,
		Server: withTemplates(func(namedValues) error { return server.ErrNotFound }, "users://{name}/profile")}
	oddTypes = mutant{Fault: "none, with other spellings of types", Bare: true, Server: func(srv *server.Server) {
		for i, pair := range []struct {
			listed   string
			contents protocol.ResourceContents
		}{
			{"Application/JSON", textAs("application/json; charset=utf-8", "\uFEFF{} ")},
			{"text/xml", textAs("application/xml", "<a/>")},
			{"application/json", textAs("application/ld+json", "[]")},
			{"text/plain", textAs("text/markdown", "# A")},
			{"application/x-yaml", textAs("text/yaml", "a: 1")},
			{"application/octet-stream", blobAs("image/jpg", "\xff\xd8\xff\xe0")},
			{"image/svg+xml", textAs("image/svg+xml", "<svg/>")},
			{"application/pdf", blobAs("application/pdf", "\n%PDF-1.4")},
			{"application/x-ndjson", textAs("application/jsonl", "1\n2\n")},
		} {
			withResource(fmt.Sprint("notes://", i), pair.listed, pair.contents)(srv)
		}
	}}
	aliasedURI = mutant{Fault: "none, with an alias", Out: returningURI("test://watched-resource", "test://static-text")}
	// slowLookup takes a time that grows in step with the URI, and a constant one besides.
	slowLookup = mutant{Fault: "none, with a slow template", Bare: true, Server: sparseTemplate.Server,
		In: func(line string, _ func(string)) string {
			if asksFor("resources/read", "users://")(line) {
				time.Sleep(20*time.Millisecond + time.Duration(max(0, len(line)-2000))*time.Microsecond)
			}
			return line
		}}
	// remoteTemplates ends if it is asked for one of them.
	remoteTemplates = mutant{Fault: "none, with templates that reach out", Bare: true,
		Server: withTemplates(func(namedValues) error { os.Exit(3); return nil }, "https://example.com/{id}",
			"postgres://{name}/tables", "fetch://page/{+targetUrl}", "wiki://{lang}.example.com/", "db://{host}/a",
			"proxy://http://{name}/")}
	noTemplateList       = mutant{Fault: "none, but ignores the list of templates", In: dropOn(calls("resources/templates/list"))}
	endingOnTemplateList = mutant{Fault: "exits on the list of templates", In: crashOn(calls("resources/templates/list"))}
	// telling repeats the user's value in each way that it can.
	telling = mutant{Fault: "repeats a value", Bare: true, Options: givingValue("who", privateValue),
		Server: func(srv *server.Server) {
			tell := func(v namedValues) error {
				return protocol.Errorf(protocol.CodeInternalError, "no %s", strings.ToUpper(v["who"]))
			}
			withPrompt(func(v namedValues) (string, error) { return "", tell(v) }, "who")(srv)
			withTemplates(tell, "users://{who}/profile")(srv)
		}}
	hangingPrompt = mutant{Fault: "never answers a prompt", In: dropOn(asksFor("prompts/get", "test_prompt_with_arguments"))}

	_ = register(pickyPrompt, throwingOnGuess, escapingPrompt, sparseTemplate, oddTypes, aliasedURI, slowLookup,
		remoteTemplates, noTemplateList, endingOnTemplateList, telling, hangingPrompt)
	_ = spare(
		variant{"refusing a guess for a listed prompt", pickyPrompt, "listed/prompts", reports.Skip, "guessed values"},
		variant{"a broken listed prompt, on a guess", throwingOnGuess, "listed/prompts", reports.Pass, "guessed values"},
		variant{"refusing values of a listed prompt", pickyPrompt, "listed/prompt-values", reports.Skip, "plain values"},
		variant{"serving any value in a listed prompt", escapingPrompt, "listed/prompt-values", reports.Pass, "6 awkward"},
		variant{"escaping in a listed prompt", escapingPrompt, "listed/prompt-templating", reports.Pass, "none of 3"},
		variant{"a word of a listed prompt", escapingPrompt, "listed/optional-arguments", reports.Pass, "1 prompt"},
		variant{"not finding a guess in a listed template", sparseTemplate, "listed/templates", reports.Skip, "guessed"},
		variant{"finding nothing in a listed template", sparseTemplate, "listed/template-values", reports.Pass, "1 template"},
		variant{"its spelling of listed types", oddTypes, "listed/content-types", reports.Pass, "9 item"},
		variant{"a listed alias", aliasedURI, "listed/content-uris", reports.Pass, "fitting"},
		variant{"a slow listed template", slowLookup, "listed/template-time", reports.Pass, "no steep growth"},
		variant{"listed templates that name hosts", remoteTemplates, "listed/template-values", reports.Skip, "name a host"},
		variant{"what its listed templates did to discovery", endingOnTemplateList, "listed/prompts", reports.Pass, "served"},
		variant{"having no listed templates", noTemplateList, "listed/prompts", reports.Pass, "served"},
	)
)

var _ = Describe("the cases about what is listed", Label(gate.Long), func() {
	run := func(ctx SpecContext, m mutant, ids ...string) reports.Target {
		var chosen []harness.Case
		for _, id := range ids {
			chosen = append(chosen, caseByID(id))
		}
		tested, err := harness.Run(ctx, m.options(chosen[0]), chosen)
		Expect(err).NotTo(HaveOccurred())
		return tested
	}

	DescribeTable("keep the user's values out of the report", func(ctx SpecContext, transport wire.Transport) {
		tested := run(ctx, on(transport, telling), "listed/prompts", "listed/templates")
		Expect(tested.Results).To(HaveEach(saying(reports.Fail, "the values that you gave")))
		Expect(strings.ToLower(fmt.Sprintf("%+v", tested))).NotTo(ContainSubstring(strings.ToLower(privateValue)))
	}, Entry("on stdio", wire.Stdio), Entry("on HTTP", wire.HTTP))

	It("make one finding of a prompt that hangs", func(ctx SpecContext) {
		tested := run(ctx, hangingPrompt, "listed/prompts", "prompts/missing-argument", "listed/prompt-values")
		Expect(withVerdict(tested, reports.Fail, reports.Warn)).To(ConsistOf(HavePrefix("listed/prompts")))
	})
})
