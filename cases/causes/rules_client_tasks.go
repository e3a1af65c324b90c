package causes

// clientTaskRules are for the tasks of 2025-11-25, with the client on either side.
var clientTaskRules = []rule{
	{Severity: high, Layer: protocol, Cases: "client/legacy-tasks/result",
		Title: "A tool that requires a task cannot be used"},
	{Severity: high, Layer: protocol, Cases: "client/legacy-tasks/not-offered",
		Title: "A task is asked for where none is offered, so servers refuse the call"},
	{Severity: medium, Layer: protocol, Cases: "client/legacy-tasks/input",
		Title: "A task's question is not fetched, or its answer is not tied to the task"},
	{Severity: low, Layer: protocol, Cases: "client/legacy-tasks/cancel",
		Title: "A task is cancelled in the wrong way, so it keeps running"},
	{Severity: low, Layer: protocol, Cases: "client/legacy-tasks/receiver/undeclared",
		Title: "A question with task metadata is not answered as any other"},
	{Severity: medium, Layer: protocol, Cases: "client/legacy-tasks/receiver/created",
		Title: "A new task of the client is undeclared or malformed, so servers cannot follow it"},
	{Severity: high, Layer: protocol, Cases: "client/legacy-tasks/receiver/result",
		Title: "tasks/result does not bring the task's answer when it has ended"},
	{Severity: medium, Layer: protocol, Cases: "client/legacy-tasks/receiver/cancel",
		Title: "A task of the client does not stay cancelled"},
	{Severity: low, Layer: protocol, Cases: "client/legacy-tasks/receiver/unknown-id",
		Title: "An unknown task or cursor does not get -32602"},
	{Severity: low, Layer: protocol, Cases: "client/legacy-tasks/receiver/listed",
		Title: "A task of the client is missing from its list"},
	{Severity: low, Layer: protocol, Cases: "client/legacy-tasks/receiver/progress",
		Title: "The progress of a task cannot be tied to it"},
}
