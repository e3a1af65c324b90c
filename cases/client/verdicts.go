package client

import (
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// given blocks the case unless an order that it builds on has succeeded.
func given(t *harness.T, report message.ClientOutcome) message.ClientOutcome {
	if !report.Delivered() {
		t.Block("in an order that the case builds on, %s", report)
	}
	return report
}

// requireAlive ends the case at damage, so that the finding names the input that did it. The connection may be lost.
func requireAlive(t *harness.T) { t.Require(t.Instance().Checkup()).To(BeAlive()) }

// expectStillConnected is requireAlive, and a lost connection is a warn.
func expectStillConnected(t *harness.T) {
	health := t.Instance().Checkup()
	t.Require(health).To(BeAlive())
	t.ExpectConnection(health, verdict.ShouldStay)
}

// expectText judges a call whose result has this text. To change it is a fail under any clause.
func expectText(t *harness.T, report message.ClientOutcome, text string) {
	t.Expect(report).To(HaveSucceeded())
	if got := report.Text(); !report.Unseen {
		t.Require(report).To(HaveResultText(text),
			"the application got other text, of %s bytes: %s", comma(len(got)), quote(got))
	}
	t.Observe("the application got the result")
}

// expectFailure ends the case if the application got a result. One that was told nothing is a warn.
func expectFailure(t *harness.T, report message.ClientOutcome) {
	t.Expect(report).NotTo(HaveSucceeded())
	t.Prefer(report).To(HaveConcluded())
}

// expectEnded judges an order that may succeed or fail.
func expectEnded(t *harness.T, report message.ClientOutcome) {
	requireAlive(t)
	t.Prefer(report).To(HaveConcluded(), "%s", report.Brief())
}

// expectNoResult judges an order that must fail.
func expectNoResult(t *harness.T, report message.ClientOutcome) {
	t.Expect(report).NotTo(HaveSucceeded())
	expectEnded(t, report)
}

// preferNoResult judges an order that should fail, though no clause or declared limit says that it must.
func preferNoResult(t *harness.T, report message.ClientOutcome) {
	expectEnded(t, report)
	t.Prefer(report).NotTo(HaveSucceeded())
}

// expectUnharmed judges a call that got its response after something else. Unless that was harmless, the call may fail.
func expectUnharmed(t *harness.T, report message.ClientOutcome, harmless bool) {
	if report.Succeeded() {
		t.Require(report).To(BeDelivered())
	}
	t.Prefer(report).To(HaveConcluded())
	if harmless {
		t.Prefer(report).NotTo(HaveFailed())
	}
	expectStillConnected(t)
}

// expectRefused judges a call whose answer was no valid response.
func expectRefused(t *harness.T, report message.ClientOutcome) {
	t.Prefer(report).NotTo(HaveSucceeded())
	t.Prefer(report).To(HaveConcluded(), "%s", report.Brief())
	expectStillConnected(t)
}
