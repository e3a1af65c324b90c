package message

import (
	"net/http"
	"strconv"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// RateLimited is the error code that has been proposed for MCP.
const RateLimited = -31429

// saysRateLimit is how servers word the error where they pick a code of their own, or reuse that of an internal error.
var saysRateLimit = lazy.Regexp(`(?i)rate.?limit|too many requests($|[.,;:!])`)

// Throttled reports a refusal that says it is about the harness's pace, not about its input.
func (r Reply) Throttled() bool {
	code := r.Code()
	if r.Limited || r.Status == http.StatusTooManyRequests || code == RateLimited || code == http.StatusTooManyRequests {
		return true
	}
	return r.Error.Exists() && (code == InternalError || isOwnCode(code)) &&
		saysRateLimit().MatchString(Excerpt(r.Error.Get("message").Text(), Short))
}

// AsksToWait also reports a server that is unavailable for now, which is how nginx words a rate limit.
func (r Reply) AsksToWait() bool { return r.Throttled() || r.Status == http.StatusServiceUnavailable }

// isOwnCode reports an error code that neither JSON-RPC nor MCP defines.
func isOwnCode(code int) bool {
	const firstStandard, lastStandard = -32700, -32600
	return (code < firstStandard || code > lastStandard) && code != ResourceNotFound &&
		(code > HeaderMismatch || code < UnsupportedVersion)
}

// MayBeThrottled reports a refusal that does not say so, but that a rate limit could have caused.
// MCP gives that no code, so servers pick their own.
func (r Reply) MayBeThrottled() bool {
	const resourceExhausted = 8
	return r.TransportCode == resourceExhausted ||
		r.Outcome == Errored && !r.Throttled() && r.Status < http.StatusBadRequest && isOwnCode(r.Code())
}

// RetryAfter returns how long the refusal asks the harness to wait, or 0 if it does not say.
// The header has the two forms of https://www.rfc-editor.org/rfc/rfc9110#section-10.2.3.
func (r Reply) RetryAfter() time.Duration {
	const longest = 365 * 24 * time.Hour
	value, seconds := r.Header.Get("Retry-After"), r.Error.Get("data", "retryAfterMs").Number()/1000
	if until, err := http.ParseTime(value); err == nil {
		// The server's own clock makes up for any difference from this one.
		now, err := http.ParseTime(r.Header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		seconds = until.Sub(now).Seconds()
	} else if given, err := strconv.ParseFloat(value, 64); err == nil && given >= 0 {
		seconds = given
	}
	return time.Duration(max(0, min(seconds, longest.Seconds())) * float64(time.Second))
}
