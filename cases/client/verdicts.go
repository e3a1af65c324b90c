package client

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// given blocks the case unless an order that it builds on has succeeded.
func given(t *harness.T, report harness.Report) harness.Report {
	if !report.Delivered() {
		t.Block("in an order that the case builds on, %s", report)
	}
	return report
}

// expectDelivered ends the case unless the application got the result that belongs to its order.
func expectDelivered(t *harness.T, report harness.Report) {
	if !report.Delivered() {
		t.Miss("%s", report)
	}
}

func expectText(t *harness.T, report harness.Report, text string) {
	switch {
	case !report.Succeeded():
		t.Miss("%s", report)
	case !report.Unseen && report.Text() != text:
		t.Fail("the application got other text, of %s bytes: %s", comma(len(report.Text())), quote(report.Text()))
	}
	t.Observe("the application got the result")
}

// expectFailure ends the case if the application got a result. One that was told nothing is a warn.
func expectFailure(t *harness.T, report harness.Report) {
	switch {
	case report.Succeeded():
		t.Miss("the application got a result")
	case !report.Concluded():
		t.Warn("%s", report)
	}
}

// expectAlive ends the case at damage, so that the finding names the input that did it. The connection may be lost.
func expectAlive(t *harness.T) {
	if health := t.Checkup(); health.Damaged() {
		t.Fail("%s", health.Detail)
	}
}

// expectEnded judges an order that may succeed or fail.
func expectEnded(t *harness.T, report harness.Report) {
	expectAlive(t)
	if !report.Concluded() {
		t.Warn("%s", report.Brief())
	}
}

// expectNoResult judges an order that must fail.
func expectNoResult(t *harness.T, report harness.Report) {
	if report.Succeeded() {
		t.Miss("the application got a result")
	}
	expectEnded(t, report)
}

// preferNoResult judges an order that should fail, though no clause or declared limit says that it must.
func preferNoResult(t *harness.T, report harness.Report) {
	if expectEnded(t, report); report.Succeeded() {
		t.Warn("the application got a result")
	}
}

// expectStillConnected is expectAlive, and a lost connection is a warn.
func expectStillConnected(t *harness.T) {
	if health := t.Checkup(); health.Damaged() {
		t.Fail("%s", health.Detail)
	} else if health.Aftermath == reports.ConnectionLost {
		t.Warn("%s", health.Detail)
	}
}

// expectUnharmed judges a call that got its response after something else. Unless that was harmless, the call may fail.
func expectUnharmed(t *harness.T, report harness.Report, harmless bool) {
	switch {
	case report.Succeeded() && !report.Delivered():
		t.Fail("%s", report)
	case !report.Concluded(), report.Failed() && harmless:
		t.Warn("%s", report)
	}
	expectStillConnected(t)
}

// expectRefused judges a call whose answer was no valid response.
func expectRefused(t *harness.T, report harness.Report) {
	if report.Succeeded() {
		t.Warn("the application got a result")
	} else if !report.Concluded() {
		t.Warn("%s", report.Brief())
	}
	expectStillConnected(t)
}
