package authserver_test

import (
	"net/http"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/authserver"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// withClientAt is an issuer whose client the user names, with that redirect URI.
func withClientAt(redirectURI string) mutant {
	return mutant{Fault: "none, with a client at " + redirectURI, HTTP: registeredAt(redirectURI),
		Options: givenClient(redirectURI)}
}

var (
	onLocalhost = withClientAt("http://localhost/callback")
	offLoopback = withClientAt("https://app.invalid/callback")
	onlyOpenID  = mutant{Fault: "none, with only OpenID's metadata", HTTP: tamper.Repair(func(r *http.Request) {
		r.URL.Path = strings.NewReplacer("oauth-authorization-server", "absent",
			"openid-configuration", "oauth-authorization-server").Replace(r.URL.Path)
	})}
	loginFirst = mutant{Fault: "none, with a login before any check",
		HTTP: tamper.Intercept(func(r *http.Request) bool {
			return strings.HasSuffix(r.URL.Path, "/authorize")
		}, http.StatusOK)}
	codesOnly = mutant{Fault: "none, with no client credentials", HTTP: reform("/token", func(form url.Values) {
		form.Set("grant_type", strings.Replace(form.Get("grant_type"), "client_credentials", "unknown", 1))
	})}
	onlyPublicDocuments = mutant{Fault: "none, fetching no document from loopback", HTTP: tamper.Intercept(func(r *http.Request) bool {
		return strings.HasPrefix(r.URL.Query().Get("client_id"), "https:")
	}, http.StatusBadRequest)}
	withNonces        = mutant{Fault: "none, demanding a nonce", HTTP: demandingNonce}
	ignoringProofs    = mutant{Fault: "none, binding no token", HTTP: tamper.Repair(func(r *http.Request) { r.Header.Del("DPoP") })}
	withoutExtensions = mutant{Fault: "none, with no extensions", HTTP: func(next http.Handler) http.Handler {
		return tamper.RewriteAt("well-known", "dpop_", "x_")(tamper.RewriteAt("well-known", "id-jag", "x")(
			tamper.RewriteAt("well-known", "jwt-bearer", "x")(next)))
	}}

	legalIssuers = []mutant{onLocalhost, offLoopback, onlyOpenID, loginFirst, codesOnly, withNonces, ignoringProofs,
		withoutExtensions, onlyPublicDocuments}
)

var _ = DescribeTable("a legal variant of the issuer is neither accused nor passed unseen", Label(gate.Long),
	func(ctx SpecContext, issuer mutant, id string, verdict reports.Verdict, says string) {
		c := gate.Find(authserver.Cases(), "auth-server/"+id)
		Expect(harness.Run(ctx, issuer.optionsFor(issuer, c), []harness.Case{c})).To(HaveField("Results",
			ConsistOf(And(HaveField("Verdict", verdict), HaveField("Observed", ContainSubstring(says))))))
	},
	Entry("with OpenID's metadata", onlyOpenID, "metadata", reports.Pass, "complete metadata"),
	Entry("with a client that is not on loopback", offLoopback, "redirect-exact", reports.Skip, "near misses"),
	Entry("with a login page", loginFirst, "unknown-client", reports.Skip, "as a login does"),
	Entry("without the grant", codesOnly, "public-credentials", reports.Skip, "no token that way either"),
	Entry("with public documents only", onlyPublicDocuments, "documents/checked", reports.Skip, "MCP_CONFORM_CA"),
	Entry("with nonces", withNonces, "dpop/refresh-binding", reports.Pass, "HTTP 400"),
	Entry("with nonces in place of times", withNonces, "dpop/stale-proof", reports.Skip, "nonces"),
	Entry("with bearer tokens for proofs", ignoringProofs, "dpop/bound-token", reports.Skip, "which it may"),
	Entry("without DPoP", withoutExtensions, "dpop/code-binding", reports.Skip, "does not declare"),
	Entry("without enterprise grants", withoutExtensions, "enterprise/client", reports.Skip, "does not declare"),
	Entry("without workloads", withoutExtensions, "workload/replay", reports.Skip, "does not declare"),
)
