package main_test

import (
	"maps"
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/reports"
)

// announced waits for the line of stderr that starts this way, and returns the rest of it.
func announced(session *gexec.Session, prefix string) string {
	GinkgoHelper()
	line := regexp.MustCompile(prefix + ` (\S+)\n`)
	Eventually(session.Err.Contents, hangLimit).Should(MatchRegexp(line.String()))
	return string(line.FindSubmatch(session.Err.Contents())[1])
}

func verdictsIn(path string) map[string]reports.Result {
	results := map[string]reports.Result{}
	for _, result := range readReport(path).Targets[0].Results {
		results[result.Case] = result
	}
	return results
}

var _ = Describe("a server behind `ref serve --auth`", func() {
	const chosen = "--run=auth/metadata,auth/issuer,auth/forged-signature,auth/expired-token,jsonrpc/unknown-method"
	var address, issuer, report string
	passed := HaveField("Verdict", reports.Pass)
	skippedFor := func(advice string) OmegaMatcher {
		return And(HaveField("Verdict", reports.Skip), HaveField("Observed", ContainSubstring(advice)))
	}

	BeforeEach(func() {
		server := start("ref", "serve", "--auth")
		issuer, address, report = announced(server, "test issuer at"), announced(server, "listening on"),
			scratch("report.json")
	})

	It("gets the cases that need no token, and advice for the rest", func() {
		Expect(run("server", chosen, "--json", report, address).Status).To(BeZero())
		Expect(verdictsIn(report)).To(And(
			HaveKeyWithValue("auth/metadata", And(passed, HaveField("Reference", Not(BeEmpty())))),
			HaveKeyWithValue("auth/issuer", skippedFor("--allow-origin "+issuer)),
			HaveKeyWithValue("jsonrpc/unknown-method", skippedFor("--login"))))
	})

	It("cannot be tested without a token if every chosen case needs one", func() {
		expectRefusal(run("server", "--run", "jsonrpc/*", address), "401", "--header")
	})

	It("cannot be tested with a token that it refuses", func() {
		expectRefusal(run("server", "--header", "Authorization: Bearer stale-token", address),
			"did not take the token", "401")
	})

	It("gets no secret sent to an issuer that the user has not allowed", func() {
		expectRefusal(run("server", "--client-id", "test-client", "--client-secret", "test-secret", address),
			"--allow-origin "+issuer)
	})

	It("has a wrong client secret reported as that", func() {
		expectRefusal(run("server", "--client-id", "test-client", "--client-secret", "wrong", "--issuer", issuer,
			address), "got no token", "invalid_client")
	})

	It("is tested with client credentials", func() {
		outcome := run("server", chosen, "--json", report, "--client-id", "test-client", "--client-secret",
			"test-secret", "--allow-origin", "http://127.0.0.1:*", address)
		Expect(outcome.Status).To(BeZero(), outcome.Stderr)
		Expect(verdictsIn(report)).To(And(
			HaveKeyWithValue("auth/issuer", passed), HaveKeyWithValue("auth/forged-signature", passed),
			HaveKeyWithValue("jsonrpc/unknown-method", passed),
			HaveKeyWithValue("auth/expired-token", skippedFor("--act-as-issuer"))))
	})

	It("is tested after a login", func() {
		session := start("server", chosen, "--json", report, "--login", "--issuer", issuer, address)
		page, err := http.Get(announced(session, "To log in, open"))
		Expect(err).NotTo(HaveOccurred())
		Expect(page).To(HaveHTTPBody(ContainSubstring("close this page")))
		Expect(session.Wait(hangLimit).ExitCode()).To(BeZero())
		Expect(verdictsIn(report)).To(HaveKeyWithValue("jsonrpc/unknown-method", passed))
	})

	It("has an issuer that passes as an authorization server with its built-in client", func() {
		outcome := run("auth-server", "--strict", "--json", report, "--run", "auth-server/*", "--client-id",
			"test-client", "--client-secret", "test-secret",
			"--redirect-uri", "http://127.0.0.1/callback", "--resource", address, issuer)
		Expect(outcome.Status).To(BeZero(), outcome.Stdout)
		// Those need an issuer that the harness has launched, or one that trusts the harness as its identity provider.
		results := verdictsIn(report)
		maps.DeleteFunc(results, func(id string, result reports.Result) bool {
			return result.Verdict == reports.Skip && regexp.MustCompile(`/(documents|enterprise|workload)/`).MatchString(id)
		})
		Expect(results).To(HaveEach(passed))
		Expect(readReport(report).DurationMs).
			To(BeNumerically(">=", verdictsIn(report)["auth-server/signatures"].DurationMs))
	})
})

var _ = It("refuses a --resource that is not an absolute URL", func() {
	expectRefusal(run("auth-server", "--dry-run", "--resource", "mcp.example.com", "http://127.0.0.1:1"), "--resource",
		"want the URL")
})

var _ = DescribeTable("credentials that cannot work are refused before the run",
	func(message string, arguments ...string) {
		expectRefusal(run(append([]string{"server", "--dry-run"}, arguments...)...), message)
	},
	Entry("two sources", "one source", "--login", "--act-as-issuer", "http://127.0.0.1:0", "http://127.0.0.1:1/mcp"),
	Entry("on stdio", "carry no token", "--login", "--", "server"),
	Entry("a client with no way to get a token", "--client-secret or --login", "--client-id", "a",
		"http://127.0.0.1:1/mcp"),
	Entry("a secret in a variable that is not set", "NOT_SET_ANYWHERE", "--client-id", "a", "--client-secret",
		"${NOT_SET_ANYWHERE}", "http://127.0.0.1:1/mcp"),
	Entry("an origin with no scheme", "want an origin", "--allow-origin", "auth.example.com", "http://127.0.0.1:1/mcp"),
)
