package server_test

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

func isBound(r *http.Request) bool { return strings.HasPrefix(bearerOf(r), "DPoP ") }

func proofPart(r *http.Request, index int) message.JSON {
	decoded, _ := base64.RawURLEncoding.DecodeString(append(strings.Split(r.Header.Get("DPoP"), "."), "")[index])
	return message.JSON{Raw: decoded}
}

func admitProof(claim string, picked func(message.JSON) bool) tamper.Middleware {
	return admit(func(r *http.Request) bool { return isBound(r) && picked(proofPart(r, 1).Get(claim)) })
}

func isAbsent(claim message.JSON) bool { return !claim.Exists() }

// rechallengeAll is rechallenge for every line.
func rechallengeAll(from, to string) tamper.Middleware {
	return tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		for i, line := range response.Header().Values("WWW-Authenticate") {
			response.Header().Values("WWW-Authenticate")[i] = strings.Replace(line, from, to, 1)
		}
	})
}

// demandingNonce gives out a new nonce with each refusal, and takes those that pass the test.
func demandingNonce(takes func(given, current string) bool) tamper.Middleware {
	return func(next http.Handler) http.Handler {
		var current atomic.Value
		current.Store("first")
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !isBound(r) || takes(proofPart(r, 1).Get("nonce").Text(), current.Load().(string)) {
				next.ServeHTTP(w, r)
				return
			}
			current.Store(time.Now().Format(time.RFC3339Nano))
			w.Header().Set("DPoP-Nonce", current.Load().(string))
			w.Header().Set("WWW-Authenticate", `DPoP error="use_dpop_nonce"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
	}
}

var sayingDPoPRequired = tamper.RewriteAt("well-known", "{", `{"dpop_bound_access_tokens_required":true,`)

func requiringDPoP(next http.Handler) http.Handler {
	onlyDPoPChallenge := tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		if lines := response.Header().Values("WWW-Authenticate"); len(lines) == 2 {
			response.Header().Set("WWW-Authenticate", lines[1])
		}
	})
	return sayingDPoPRequired(onlyDPoPChallenge(tamper.Repair(func(r *http.Request) {
		if !isBound(r) {
			r.Header.Del("Authorization")
		}
	})(next)))
}

var dpopVariants = behindToken(
	mutant{Fault: "none, demanding a nonce", HTTP: demandingNonce(func(given, current string) bool { return given == current })},
	mutant{Fault: "none, requiring DPoP", HTTP: requiringDPoP},
	mutant{Fault: "none, with no record of proofs", HTTP: func() tamper.Middleware {
		var last atomic.Value
		return admit(func(r *http.Request) bool {
			return isBound(r) && last.Swap(r.Header.Get("DPoP")) == r.Header.Get("DPoP")
		})
	}()},
	mutant{Fault: "none, without DPoP", HTTP: func(next http.Handler) http.Handler {
		return tamper.RewriteAt("well-known", "dpop_", "other_")(rechallengeAll("DPoP", "Other")(next))
	}},
)

var nonceDemanding, dpopRequiring, proofForgetting, dpopLacking = dpopVariants[0], dpopVariants[1], dpopVariants[2],
	dpopVariants[3]

var _ = register(dpopVariants...)

var _ = register(behindToken(
	mutant{Case: "auth/dpop/metadata", Fault: "lists a MAC", Says: "no asymmetric algorithm",
		HTTP: tamper.RewriteAt("well-known", "ES384", "HS256")},
	mutant{Case: "auth/dpop/metadata", Fault: "only challenges", Says: "no list of algorithms",
		HTTP: tamper.RewriteAt("well-known", "dpop_", "other_")},
	mutant{Case: "auth/dpop/challenge", Fault: "sends none", Says: "no DPoP challenge", Warns: true,
		HTTP: rechallengeAll("DPoP", "Other")},
	mutant{Case: "auth/dpop/challenge", Fault: "names other algorithms", Says: "the challenge has the algs",
		HTTP: rechallengeAll("ES384", "PS256")},
	mutant{Case: "auth/dpop/accepted", Fault: "knows only Bearer", Says: "HTTP 401", Sent: "a valid proof",
		HTTP: tamper.Intercept(isBound, http.StatusUnauthorized)},
	mutant{Case: "auth/dpop/bearer-downgrade", Fault: "ignores cnf", Says: "a result", Sent: "as a bearer token",
		HTTP: admit(func(r *http.Request) bool { return !isBound(r) && claimOf(r, "cnf").Exists() })},
	mutant{Case: "auth/dpop/bearer-downgrade", Fault: "takes a proof under either scheme", Says: "a result", Sent: "a valid proof",
		HTTP: admit(func(r *http.Request) bool { return !isBound(r) && r.Header.Get("DPoP") != "" })},
	mutant{Case: "auth/dpop/stale-proof", Fault: "allows nine minutes", Says: "a result", Sent: "five and a half minutes",
		HTTP: admitProof("iat", func(iat message.JSON) bool { return !endsWithin(time.Minute)(iat) && endsWithin(9*time.Minute)(iat) })},
	mutant{Case: "auth/dpop/token-checked", Fault: "allows none", Says: "a result", Sent: "the algorithm none",
		HTTP: admit(func(r *http.Request) bool { return isBound(r) && strings.HasSuffix(bearerOf(r), ".") })},
	mutant{Case: "auth/dpop/proof-required", Fault: "checks a proof only if there is one", Says: "a result",
		Sent: "no proof", HTTP: admit(func(r *http.Request) bool { return isBound(r) && r.Header.Get("DPoP") == "" })},
	mutant{Case: "auth/dpop/proof-required", Fault: "allows none", Says: "a result", Sent: "the algorithm none",
		HTTP: admit(func(r *http.Request) bool { return proofPart(r, 0).Get("alg").Text() == "none" })},
	mutant{Case: "auth/dpop/malformed-proof", Fault: "reads the first field", Says: "a result", Sent: "two proofs",
		HTTP: admit(func(r *http.Request) bool { return len(r.Header.Values("DPoP")) > 1 })},
	mutant{Case: "auth/dpop/misbound-proof", Fault: "checks ath only if present", Says: "a result", Sent: "no ath",
		HTTP: admitProof("ath", isAbsent)},
	mutant{Case: "auth/dpop/misbound-proof", Fault: "compares only the path", Says: "a result", Sent: "another host",
		HTTP: admitProof("htu", func(htu message.JSON) bool { return strings.HasSuffix(htu.Text(), ".invalid/mcp") })},
	mutant{Case: "auth/dpop/stale-proof", Fault: "looks only back", Says: "a result", Sent: "ten minutes ahead",
		HTTP: admitProof("iat", func(iat message.JSON) bool { return !endsWithin(time.Minute)(iat) })},
	mutant{Case: "auth/dpop/replayed-proof", Fault: "throws", Says: "HTTP 500", Sent: "has been used",
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			if strings.Contains(response.Body.String(), "used before") {
				response.Code = http.StatusInternalServerError
			}
		})},
	mutant{Case: "auth/dpop/nonce", Fault: "takes any", Says: "a result", Sent: "a made-up nonce", Twin: &nonceDemanding,
		HTTP: demandingNonce(func(given, _ string) bool { return given != "" })},
	mutant{Case: "auth/dpop/proof-error", Fault: "blames the token", Says: `the error "invalid_token"`, Warns: true,
		HTTP: rechallengeAll("invalid_dpop_proof", "invalid_token")},
	mutant{Case: "auth/dpop/token-checked", Fault: "trusts the proof", Says: "a result", Sent: "for another resource",
		HTTP: admit(func(r *http.Request) bool { return isBound(r) && isElsewhere(claimOf(r, "aud")) })},
	mutant{Case: "auth/dpop/required", Fault: "only says so", Says: "a result", Sent: "a bearer token",
		Twin: &dpopRequiring, HTTP: sayingDPoPRequired},
)...)

func at(revision message.Revision, m mutant) mutant {
	m.At = revision
	return m
}

var _ = spare(
	variant{"a demand for a nonce", on(wire.HTTP, nonceDemanding), "auth/dpop/misbound-proof", reports.Pass, "HTTP 401"},
	variant{"no record of proofs", on(wire.HTTP, proofForgetting), "auth/dpop/replayed-proof", reports.Skip, "optional"},
	variant{"no DPoP", on(wire.HTTP, dpopLacking), "auth/dpop/bearer-downgrade", reports.Skip, "does not declare DPoP"},
	variant{"only a DPoP challenge", on(wire.HTTP, dpopRequiring), "auth/challenge", reports.Pass, "HTTP 401"},
	variant{"only bound tokens, in the legacy era", on(wire.HTTP, at(legacyRevision, dpopRequiring)), "auth/dpop/stale-proof",
		reports.Pass, "HTTP 401"},
)
