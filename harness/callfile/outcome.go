package callfile

import (
	"fmt"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// These errors say that the request would go ahead for a client that can do more.
const missingCapability, urlElicitationRequired = -32021, -32042

// Kind is what became of a step's request.
type Kind string

// The kinds.
const (
	Succeeded Kind = "succeeded"
	// ToolError is a result with isError, ProtocolError a JSON-RPC error, and Rejected a refusal by the transport.
	ToolError     Kind = "tool-error"
	ProtocolError Kind = "protocol-error"
	Rejected      Kind = "rejected"
	// Deferred is an answer that asks for input, or for a client that can give it, or that hands out a task.
	Deferred Kind = "deferred"
	// Throttled is a refusal of the harness's pace, and not of the request.
	Throttled Kind = "throttled"
	// Unanswered is silence, a lost connection, or a failure of the server's HTTP.
	Unanswered Kind = "unanswered"
)

// Outcome holds nothing of an answer's content, so it can be stored and compared between runs.
type Outcome struct {
	Kind Kind
	// Code is that of a ProtocolError, or the HTTP status of a request that was Rejected.
	Code int
}

func (o Outcome) String() string {
	if o.Code == 0 && o.Kind != ProtocolError {
		return string(o.Kind)
	}
	return fmt.Sprint(o.Kind, " ", o.Code)
}

// OutcomeOf sorts a reply.
func OutcomeOf(reply message.Reply) Outcome {
	switch kind := reply.Result.Get("resultType"); {
	case reply.AsksToWait():
		return Outcome{Kind: Throttled}
	case reply.Code() == missingCapability || reply.Code() == urlElicitationRequired:
		return Outcome{Kind: Deferred}
	case reply.Outcome == message.Errored:
		return Outcome{ProtocolError, reply.Code()}
	case reply.Outcome == message.Rejected && reply.Status < http.StatusInternalServerError:
		return Outcome{Rejected, reply.Status}
	case reply.Outcome != message.Served:
		return Outcome{Kind: Unanswered}
	case kind.Exists() && kind.Text() != "complete":
		return Outcome{Kind: Deferred}
	case reply.ToolFailed():
		return Outcome{Kind: ToolError}
	}
	return Outcome{Kind: Succeeded}
}

// Refused reports whether the server said no.
func (o Outcome) Refused() bool {
	return o.Kind == ToolError || o.Kind == ProtocolError || o.Kind == Rejected
}

// Final reports whether the server has done with the request, so that the next step can build on it.
func (o Outcome) Final() bool { return o.Kind == Succeeded || o.Refused() }
