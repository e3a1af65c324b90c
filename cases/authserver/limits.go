package authserver

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// smallStore is the small limit that a store is asked to apply.
	smallStore = 3
	// largestStore is the most that a case fills. Each refresh token costs a code too.
	largestStore = harness.MaxRecords/2 - 2
)

func refusedWith(code string, statuses ...int) limit.NewMatcher {
	return func() OmegaMatcher { return And(HaveStatus(statuses...), HaveField("Body", ContainSubstring(code))) }
}

var redirectStatuses = []int{http.StatusFound, http.StatusSeeOther}

// formLimit is a limit.ServerSize whose input comes from a client.
type formLimit struct {
	limit.ServerSize
	build func(c oauthClient, n int) message.Reply
	// check skips the case if the request fails at any size.
	check func(c oauthClient)
}

func (l formLimit) cases() []harness.Case {
	l.Needs.Load = harness.Records | harness.HugeInput
	all := l.Cases()
	for i := range all {
		all[i].Run = func(t *harness.T) {
			c, process, bound := someClient(t), t.Instance().Process(), l.ServerSize
			l.check(c)
			var last message.Reply
			bound.Send = func(t *harness.T, n int) message.Reply {
				// A server that had to be restarted has forgotten the client.
				if t.AuthServer().Metadata(); t.Instance().Process() != process {
					c, process = someClient(t), t.Instance().Process()
				}
				last = l.build(c, n)
				return last
			}
			if bound.Cases()[i].Run(t); t.Limits().Has(l.Row) {
				t.Observe("%s", last.Brief())
			}
		}
	}
	return all
}

// padded sends a token request with a made-up code.
func (c oauthClient) padded(what string, pad func(body string) string) message.Reply {
	header, body := c.tokenRequest(c.madeUpGrant())
	return reachedGrant(c.t.Server().Auth().Fetch(what, issuerEndpoint(c.t, "token_endpoint"), header, pad(body)))
}

// reachedGrant counts a request with a made-up code as served if the server got as far as that code.
func reachedGrant(reply message.Reply) message.Reply {
	if oauthError(reply) == "invalid_grant" {
		reply.Outcome, reply.Status, reply.Body = message.Served, 0, ""
	}
	return reply
}

func failsOnlyForItsCode(c oauthClient) {
	if reply := c.padded("a token request with a made-up code",
		func(body string) string { return body }); reply.Outcome != message.Served {
		c.t.Skip("a made-up code got %s and not invalid_grant, so a refusal for size cannot be told from it", reply)
	}
}

func bodyOfSize(c oauthClient, n int) message.Reply {
	// Few enough parameters, each short enough, that only the size of the body can be at fault.
	each := max(min(4*kib, c.t.Limits().Int(limits.AuthMaxParameterBytes)), n/48)
	if c.t.Limits().Has(limits.AuthMaxParameterBytes) {
		each = c.t.Limits().Int(limits.AuthMaxParameterBytes)
	}
	return c.padded("a token request of "+common.Comma(n)+" bytes", func(body string) string {
		var padded strings.Builder
		padded.WriteString(body)
		for i := 0; padded.Len() < n; i++ {
			padded.WriteString("&pad" + strconv.Itoa(i) + "=" + strings.Repeat("x", min(each, n)))
		}
		return padded.String()[:max(n, len(body))]
	})
}

func parametersOfCount(c oauthClient, n int) message.Reply {
	return c.padded("a token request of "+common.Comma(n)+" parameters", func(body string) string {
		var padding strings.Builder
		for i := strings.Count(body, "&") + 1; i < n; i++ {
			padding.WriteString("p" + strconv.FormatInt(int64(i), 36) + "=x&")
		}
		// The grant type goes last, so that a parser that drops the excess in silence is not taken to have read it.
		const needed = "&grant_type=authorization_code"
		return padding.String() + strings.Replace(body, needed, "", 1) + needed
	})
}

func scopesOfCount(c oauthClient, n int) message.Reply {
	scopes := slices.Compact(slices.Sorted(strings.FieldsSeq(c.t.Server().Auth().Access().Scope)))
	for len(scopes) < n {
		scopes = append(scopes, "s"+strconv.FormatInt(int64(len(scopes)), 36))
	}
	return c.authorize("an authorization request for "+common.Comma(n)+" scopes",
		fields{"scope": strings.Join(scopes, " ")}).Reply
}

func getsCode(c oauthClient) { c.approved() }

var formLimits = []formLimit{
	{limit.ServerSize{
		Size: limit.Size{
			Row: limits.AuthMaxBodyBytes, What: "a token request", Floor: kib, Ceiling: 16 * mib,
			Refusal: "gets 413 with invalid_request",
			Fix:     "bound the body before parsing it",
		},
		Refused: refusedWith("invalid_request", http.StatusRequestEntityTooLarge),
	}, bodyOfSize, failsOnlyForItsCode},
	{limit.ServerSize{
		Size: limit.Size{
			Row: limits.AuthMaxParameters, What: "a number of parameters", Floor: 8, Ceiling: 100_000,
			Refusal: "gets 400 with invalid_request",
			Fix:     "count the parameters while parsing",
		},
		Refused: refusedWith("invalid_request", http.StatusBadRequest),
	}, parametersOfCount, failsOnlyForItsCode},
	{limit.ServerSize{
		Size: limit.Size{
			Row: limits.AuthMaxParameterBytes, What: "a parameter", Floor: 128, Ceiling: 16 * mib,
			Refusal: "gets 400 with invalid_request",
			Fix:     "bound each decoded value",
		},
		Refused: refusedWith("invalid_request", http.StatusBadRequest),
	}, func(c oauthClient, n int) message.Reply {
		return c.padded("a token request with a parameter of "+common.Comma(n)+" bytes",
			func(body string) string { return body + "&pad=" + strings.Repeat("x", n) })
	}, failsOnlyForItsCode},
	{limit.ServerSize{
		Size: limit.Size{
			Row: limits.AuthMaxScopes, What: "a number of scopes", Floor: 4, Ceiling: 20_000,
			Refusal: "gets invalid_scope",
			Fix:     "count the scopes before storing them",
		},
		Refused: refusedWith("invalid_scope", append(redirectStatuses, http.StatusBadRequest)...),
	}, scopesOfCount, getsCode},
	{limit.ServerSize{
		Size: limit.Size{
			Row: limits.AuthMaxStateBytes, What: "a state", Floor: 32, Ceiling: 128 * kib,
			Refusal: "gets a redirect with invalid_request",
			Fix:     "bound the state, and leave it out of the error",
		},
		Refused: refusedWith("invalid_request", redirectStatuses...),
	}, func(c oauthClient, n int) message.Reply {
		return c.authorize("an authorization request with a state of "+common.Comma(n)+" bytes",
			fields{"state": strings.Repeat("x", n)}).Reply
	}, getsCode},
}

// storeLimit is the template for a row that bounds the records of an authorization server.
type storeLimit struct {
	row         limits.ID
	records     string
	refusal     limit.NewMatcher
	refusalText string
	// open returns how to add a record, and how to tell that the first one added is still kept.
	open func(t *harness.T) (add func() message.Reply, firstKept func() bool)
}

func (l storeLimit) asCase() harness.Case {
	return harness.Case{ID: limit.CaseID(l.row, "over", ""),
		Title: "A full store of " + l.records + " refuses the next, and keeps those that it has",
		Rows:  rows{l.row}, Fix: "drop expired records first, then refuse; never drop one that is valid",
		Needs: needs{Launched: true, Load: harness.Records}, Run: l.run}
}

func (l storeLimit) run(t *harness.T) {
	if !t.ApplyLimits(limits.Values{}.WithInt(l.row, smallStore)) {
		if !t.Limits().Has(l.row) || t.Limits().Int(l.row) > largestStore {
			t.Skip("needs a store that it can fill: apply small limits from %s, or declare one of up to %d "+
				"with --limits", limits.EnvVar, largestStore)
		}
		t.AuthServer().Relaunch()
	}
	declared := t.Limits().Int(l.row)
	t.Expected("%d %s are taken, and the next %s", declared, l.records, l.refusalText)
	add, firstKept := l.open(t)
	for n := range declared {
		t.Expect(add()).To(BeServed(), "that was number %d of %d", n+1, declared)
	}
	refused := add()
	t.Expect(common.Holds(l.refusal(), refused)).To(BeTrue(), "number %d got %s", declared+1, refused)
	t.Expect(firstKept()).To(BeTrue(), "the first of the %s was dropped", l.records)
	t.Sent("%d %s", declared+1, l.records)
	t.Observe("%s", refused.Brief())
	t.Measured(l.row, int64(declared), int64(declared+1), refused.Brief())
}

var storeLimits = []storeLimit{
	{limits.AuthMaxClients, "clients", refusedWith("temporarily_unavailable", http.StatusServiceUnavailable),
		"gets 503 with temporarily_unavailable",
		func(t *harness.T) (func() message.Reply, func() bool) {
			var made []oauthClient
			wanted := oauthClient{method: secretMethod(t), redirectURI: loopbackURL(t) + "/callback"}
			return func() message.Reply {
					c, reply := tryRegistering(t, wanted)
					made = append(made, c)
					return reply
				}, func() bool {
					return made[0].authorize("an authorization request of the first client",
						nil).Status < http.StatusBadRequest
				}
		}},
	{limits.AuthMaxCodes, "codes", refusedWith("temporarily_unavailable", redirectStatuses...),
		"gets a redirect with temporarily_unavailable",
		func(t *harness.T) (func() message.Reply, func() bool) {
			c := someClient(t)
			made := []authorization{c.approved()}
			added := 0
			return func() message.Reply {
				if added++; added > 1 {
					made = append(made, c.authorize("an authorization request", nil))
				}
				return made[added-1].Reply
			}, func() bool { return givesToken(c.redeem("a token request with the first code", made[0])) }
		}},
	{limits.AuthMaxRefreshTokens, "refresh tokens",
		refusedWith("temporarily_unavailable", http.StatusServiceUnavailable), "gets 503 with temporarily_unavailable",
		func(t *harness.T) (func() message.Reply, func() bool) {
			c := someClient(t)
			made := []message.Reply{c.refreshable()}
			added := 0
			return func() message.Reply {
					if added++; added > 1 {
						made = append(made, c.redeem("a token request", c.approved()))
					}
					return made[added-1]
				}, func() bool {
					return oauthError(c.refresh("a refresh with the first token", made[0])) != "invalid_grant"
				}
		}},
	{limits.AuthMaxJTI, "assertion ids", refusedWith("invalid_client", http.StatusBadRequest, http.StatusUnauthorized),
		"gets invalid_client",
		func(t *harness.T) (func() message.Reply, func() bool) {
			c := newKeyClient(t)
			var made []string
			use := func(what, assertion string) message.Reply {
				form := c.madeUpGrant()
				form["client_assertion"] = assertion
				return reachedGrant(c.token(what, form))
			}
			return func() message.Reply {
				made = append(made, c.assertion(nil))
				return use("a token request with a new assertion", made[len(made)-1])
			}, func() bool { return use("the first assertion again", made[0]).Outcome != message.Served }
		}},
}

func issuerLimitCases() (all []harness.Case) {
	for _, l := range formLimits {
		all = append(all, l.cases()...)
	}
	for _, l := range storeLimits {
		all = append(all, l.asCase())
	}
	return all
}
