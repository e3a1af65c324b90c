package message

import (
	"fmt"
	"time"
)

// CommandState says how far a command to a client has come.
type CommandState int

// The states.
const (
	Pending CommandState = iota
	Succeeded
	Failed
	// ProcessEnded means that the client's process is gone.
	ProcessEnded
	// Unsupported means that the client cannot do what it was told.
	Unsupported
)

// ClientOutcome is what a client told its application of one command.
type ClientOutcome struct {
	State CommandState
	// Result is absent where it was discarded or cannot be seen.
	Result JSON
	// Message describes a failure, and Code is that of the server's JSON-RPC error if the client passed one on.
	Message string
	Code    int
	// Elapsed runs from the command to its end.
	Elapsed time.Duration
	// Unseen marks an outcome of which only success or failure is known.
	Unseen bool
	// InHost marks one that knows only whether the server has responded.
	InHost bool
	// ToModel marks one that an agent host has told its model.
	ToModel bool
	// Wanted is the text of the right result, where the command was a plain call of a tool.
	Wanted string
	// LogLine is the number of the line that tells of it in the wire log, or 0.
	LogLine int
}

// Concluded reports whether the command has come to any end.
func (r ClientOutcome) Concluded() bool { return r.State != Pending }

// Succeeded reports whether the application got a result.
func (r ClientOutcome) Succeeded() bool { return r.State == Succeeded }

// Failed reports whether the application got an error. A crash is not that.
func (r ClientOutcome) Failed() bool { return r.State == Failed }

// Delivered reports whether the command succeeded and, if it is a plain call of a tool, with the result that belongs to it.
func (r ClientOutcome) Delivered() bool {
	return r.Succeeded() && (r.Wanted == "" || r.Unseen || r.Text() == r.Wanted)
}

// Text returns the text of the first content block of a tool's result.
func (r ClientOutcome) Text() string { return r.Result.Get("content").At(0).Get("text").Text() }

// Brief gives the outcome with no text from the client, so that it compares across clients.
func (r ClientOutcome) Brief() string {
	switch {
	case r.InHost && r.State == Pending:
		return "the host did not come back for the result"
	case r.InHost:
		return "the host was sent the result"
	case r.State == ProcessEnded:
		return r.Message
	case r.ToModel && r.State == Pending:
		return "the model was told nothing"
	case r.ToModel && r.Succeeded():
		return "the model got the result"
	case r.ToModel:
		return "the model did not get the result"
	case r.State == Pending:
		return "the application was told nothing"
	case r.Delivered():
		return "the application got the result"
	case r.Succeeded():
		return "the application got another result"
	}
	return "the application got an error"
}

// String adds what the client said to Brief.
func (r ClientOutcome) String() string {
	switch {
	case r.State == Pending:
		return fmt.Sprintf("%s within %s", r.Brief(), r.Elapsed.Round(100*time.Millisecond))
	case r.Succeeded() && !r.Delivered():
		return fmt.Sprintf("%s (%s)", r.Brief(), Excerpt(r.Result.Raw, Short))
	case r.Failed():
		return fmt.Sprintf("%s (%s)", r.Brief(), Excerpt(r.Message, Short))
	}
	return r.Brief()
}
