package server_test

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// shiftBurst is a Limits that moves the burst of a rate away from what the server confirms.
func shiftBurst(row limits.ID, by int) func(limits.Values) limits.Values {
	return func(v limits.Values) limits.Values {
		rate := v.Rate(row)
		if !rate.Off() {
			rate.Burst += by
		}
		return v.WithRate(row, rate)
	}
}

func withRate(row limits.ID, rate limits.Rate) func(limits.Values) limits.Values {
	return func(v limits.Values) limits.Values { return v.WithRate(row, rate) }
}

func bucketMutants(row limits.ID, slack int, strict, lax string) []mutant {
	prefix := "limits/" + string(row)
	return []mutant{
		{Case: prefix + "/at", Fault: "too strict by one", Says: strict, Limits: shiftBurst(row, -1)},
		{Case: prefix + "/over", Fault: "too lax", Says: lax, Limits: shiftBurst(row, slack)},
		{Case: prefix + "/over", Fault: "not enforced", Says: lax, Limits: withRate(row, limits.Rate{})},
	}
}

// keyedBy makes the server take a request's caller from another place than the peer's address.
func keyedBy(address func(*http.Request) string) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if chosen, err := netip.ParseAddr(address(r)); err == nil {
			r.RemoteAddr = netip.AddrPortFrom(chosen, 1).String()
			*r = *r.WithContext(server.WithAddress(r.Context(), chosen))
		}
	})
}

// chargingRefusals is an Out under which a caller has no token left after a refusal. The case's fifth call is its last.
func chargingRefusals() func(string, string) string {
	calls := 0
	return func(request, line string) string {
		if strings.Contains(request, "tools/call") {
			if calls++; calls > 4 {
				return response(request, `"error":{"code":-31429,"message":"mutant"}`)
			}
		}
		return line
	}
}

var _ = register(slices.Concat(
	bucketMutants(limits.RateLimitsToolCalls, 1, "7 were admitted", "where the burst is 8"),
	bucketMutants(limits.RateLimitsToolCallsTotal, 1, "7 were admitted", "where the burst is 8"),
	bucketMutants(limits.RateLimitsLogMessages, 20, "4 were sent", "where the burst is 5"),
	sizeMutants(limits.CompletionMaxValues, "", wire.Stdio, 50, "49 values", "51 values"),
	[]mutant{
		{Case: "limits/completion_max_values/over", Fault: "no hasMore", Says: "hasMore is absent",
			Out: replaceOut("hasMore", "other")},
		{Case: "limits/max_progress_rate_per_s/at", Fault: "too strict by one", Says: "49 were sent",
			Declare: limits.Reference(), Limits: tamper.Shift(limits.MaxProgressRatePerSecond, -1)},
		{Case: "limits/max_progress_rate_per_s/over", Fault: "too lax", Says: "is declared",
			Declare: limits.Reference(), Limits: tamper.Shift(limits.MaxProgressRatePerSecond, 250)},
		{Case: "limits/max_progress_rate_per_s/over", Fault: "not enforced", Says: "no bound found", Warns: true,
			Limits: tamper.Lift(limits.MaxProgressRatePerSecond)},
		{Case: "limits/rate_limits.log_messages/over", Fault: "no summary", Says: "the summaries count 0",
			Out: withholding("rate_limited")},

		{Case: "limits/rate_limits.tool_calls/over", Fault: "no time to wait", Says: "retryAfterMs is absent",
			Out: replaceOut("retryAfterMs", "other")},
		{Case: "limits/rate_limits.tool_calls/over", Fault: "status 200", Says: "not 429", On: wire.HTTP,
			HTTP: tamper.Restatus(http.StatusTooManyRequests, http.StatusOK)},
		{Case: "limits/rate_limits.tool_calls/refill", Fault: "the wait is too short", Says: "retryAfterMs had passed",
			Limits: withRate(limits.RateLimitsToolCalls, limits.Rate{Count: 1, Period: time.Hour}),
			Out:    substituting("retryAfterMs", `AfterMs":\d+`, `AfterMs":250`)},
		{Case: "limits/rate_limits.tool_calls_total/refund", Fault: "refusals cost a token",
			Says: "only one of the caller's two", Out: chargingRefusals()},
		{Case: "limits/rate_limits.per_tool/over", Fault: "not enforced", Says: "where the burst is 2",
			In: replaceIn("conform_limited", "conform_echo")},
		{Case: "limits/rate_limits.off_by_default/burst", Fault: "on by default", Says: "declared as off",
			Declare: limits.Reference(),
			Limits:  withRate(limits.RateLimitsToolCalls, limits.Rate{Count: 100, Period: time.Minute})},
		{Case: "limits/rate_limits.off_by_default/counters", Fault: "refusals are not counted", Says: "3 were refused",
			Out: replaceOut(`"refusedByCaller":3`, `"refusedByCaller":0`)},

		{Case: "limits/rate_limits.caller/separate", Fault: "one bucket for all", Says: "0 of their calls", On: wire.Unix,
			Limits: withRate(limits.RateLimitsToolCallsTotal, limits.Rate{Count: 2, Period: time.Hour})},
		{Case: "limits/rate_limits.caller/same-address", Fault: "trusts X-Forwarded-For", Says: "a result",
			Sent: "X-Forwarded-For", On: wire.HTTP,
			HTTP: keyedBy(func(r *http.Request) string { return r.Header.Get("X-Forwarded-For") })},
		{Case: "limits/rate_limits.tool_calls_total/over-many-callers", Fault: "counted for each caller",
			Says: "where the burst is 8", On: wire.Unix,
			Limits: func(v limits.Values) limits.Values {
				return v.WithRate(limits.RateLimitsToolCalls,
					v.Rate(limits.RateLimitsToolCallsTotal)).WithRate(limits.RateLimitsToolCallsTotal, limits.Rate{})
			}},
		{Case: "limits/rate_limits.max_callers/at", Fault: "too strict by one", Says: "had used its token",
			On: wire.Unix, Limits: tamper.Shift(limits.RateLimitsMaxCallers, -1)},
		{Case: "limits/rate_limits.max_callers/over", Fault: "too lax by one", Says: "still remembered", On: wire.Unix,
			Limits: tamper.Shift(limits.RateLimitsMaxCallers, 1)},
		{Case: "limits/rate_limits.max_callers/over", Fault: "not enforced", Says: "still remembered", On: wire.Unix,
			Limits: tamper.Lift(limits.RateLimitsMaxCallers)},
	},
)...)
