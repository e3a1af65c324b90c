package client

import (
	"fmt"
	"math"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const progressMethod = "notifications/progress"

var (
	withProgress = object{"progress": true}
	progressPage = clause{Where: "basic/patterns/progress", LegacyWhere: "basic/utilities/progress"}
)

var progressCases = []harness.Case{
	{
		ID:    "progress/tokens",
		Title: "Requests that are under way together have progress tokens of their own",
		Clause: cite(progressPage, must,
			"A progress token is a string or an integer, and unique among the active requests."),
		Fix:   "take progress tokens from a counter",
		Needs: needs{Client: features("progress")},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("commands for two calls with progress")
			_, first := hold(t, s, withProgress)
			second := holdAnother(t, s, withProgress)
			s.Serve(first)
			s.Serve(second)
			token := progressToken(t, first)
			t.Expect(progressToken(t, second).Canonical()).NotTo(Equal(token.Canonical()), "in both, %s", token)
			t.Observe("each had its own")
		},
	},
	{
		ID:    "progress/delivered",
		Title: "Progress reaches the call whose token it has, and no other",
		Fix:   "look the token up among the active requests, and drop progress that has none",
		Needs: needs{Client: features("progress")},
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, withProgress)
			t.Sent("progress 9 under an unknown token, and then 0.5 and 1 under that of the call")
			in.Notify(progressMethod, object{"progressToken": "unknown", "progress": 9})
			in.Notify(progressMethod,
				object{"progressToken": progressToken(t, in), "progress": 0.5, "total": 2, "message": "half"})
			// A client that limits the rate may drop the second of two that come together.
			s.Await(func() bool { return len(command.Events("progress")) > 0 })
			in.Notify(progressMethod, object{"progressToken": progressToken(t, in), "progress": 1})
			s.Serve(in)
			t.Expect(command.Await()).To(BeDelivered())
			got := progressOf(command)
			t.Require(got).To(Or(Equal([]float64{0.5, 1}), Equal([]float64{0.5})),
				"the application was told of the progress %v", got)
		},
	},
	{
		ID:    "limits/max_progress_rate_per_s/over",
		Title: "A flood of progress is thinned out, and the result still arrives",
		Rows:  rows{limits.MaxProgressRatePerSecond},
		Fix:   "pass on only so many progress notifications a second for each request",
		Needs: needs{Once: true, Load: harness.Flood, Client: features("progress")},
		Run:   floodProgress,
	},
	{
		ID:    "progress/reported",
		Title: "The client's own progress has the server's token as it was given, rises, and stops with the answer",
		Clause: &clause{Level: must, Where: "basic/utilities/progress#behavior-requirements",
			Text: "Progress names the token of a request that is still open, and its value rises with each report."},
		Fix:      "copy the progressToken of the server's request, with its type, and report nothing without one or after the answer",
		Needs:    needs{Until: legacy, Since: message.V20250618, Client: features("elicitation", "input-progress")},
		Provokes: monitor.Progress,
		Run: func(t *harness.T) {
			eachInput(t, []any{"7", 0}, func(token any) {
				s := t.Driver().ConnectedWith(message.With(confirming, object{"inputProgress": true}))
				t.Sent("a form with the progress token %s", encode(token))
				ask(t, s, elicitMethod, message.With(confirmation, object{"_meta": object{"progressToken": token}}))
				s.Idle(t.Quiet() / 2)
				expectReports(t, s, token)
			})
			t.Observe("each report had the token, and came before the answer")
		},
	},
}

func progressToken(t *harness.T, in *inbound) message.JSON {
	token := in.Params.Get("_meta", "progressToken")
	if !token.Exists() {
		t.Block("the call had no progress token, though the driver was told to ask for progress")
	}
	return token
}

func progressOf(command *contract.Command) (values []float64) {
	for _, event := range command.Events("progress") {
		values = append(values, event.Get("params", "progress").Number())
	}
	return values
}

func floodProgress(t *harness.T) {
	const row = limits.MaxProgressRatePerSecond
	s := t.Client()
	command, in := hold(t, s, withProgress)
	token, began := progressToken(t, in), time.Now()
	t.Sent("%s progress notifications with no pause, and then the result", common.Comma(harness.MaxRequests))
	for i := range harness.MaxRequests {
		in.Send(wire.Text(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"progressToken":%s,"progress":%d}}`,
			progressMethod, token.Raw, i+1)))
	}
	s.Serve(in)
	if !expectOutlasted(t, awaitRounds(s, command)) {
		return
	}
	// Events may trail the result.
	for told := -1; told < len(command.Events("progress")); s.Idle(t.Quiet() / 4) {
		told = len(command.Events("progress"))
	}
	told, rate := len(command.Events("progress")), t.Limits().Int(row)
	// A token bucket starts full, so the first second may have twice the rate.
	most := rate * (int(math.Ceil(time.Since(began).Seconds())) + 1)
	if t.Limits().Has(row) {
		t.Require(told).To(BeNumerically("<=", most),
			"%s were delivered, where the declared rate allows %s", common.Comma(told), common.Comma(most))
		t.Require(told).To(BeNumerically(">=", min(rate, harness.MaxRequests)),
			"only %s were delivered, where the declared rate is %s", common.Comma(told), common.Comma(rate))
	}
	switch {
	case told == 0:
		t.Skip("the client delivers no progress at all here; see client/progress/delivered")
	case !t.Limits().Has(row) && told >= harness.MaxRequests:
		t.Measured(row, int64(told), 0, "")
		t.NoBound("all were delivered")
	}
	t.Observe("the excess was dropped, and the application got the result")
}

// needProgress skips the case unless the client has reported progress.
func needProgress(t *harness.T, s *contract.Client) []*inbound {
	if s.WaitFor(t.Quiet(), func() bool { return len(s.Seen("notifications/progress")) > 0 }) {
		return s.Seen("notifications/progress")
	}
	t.Skip("the client reported no progress, which is optional")
	return nil
}

func expectReports(t *harness.T, s *contract.Client, token any) {
	reports, all := needProgress(t, s), s.Seen()
	answered := slices.IndexFunc(all, (*inbound).IsResponse)
	for i, report := range reports {
		t.Expect(report.Params.Get("progressToken")).To(BeJSON(token))
		// Messages that each take a request of their own may overtake each other.
		if report.Link.Shared {
			t.Expect(answered < 0 || slices.Index(all, report) < answered).To(BeTrue(), "a report came after the answer")
			t.Expect(i == 0 || report.Params.Get("progress").Number() > reports[i-1].Params.Get("progress").Number()).
				To(BeTrue(), "%s, which is no more than in the report before", report.Params.Get("progress"))
		}
	}
}
