package asclient

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func describeSent(r *Request, m wire.Message) string {
	text := message.DescribePayload(m.Body.Label, m.Body.Text)
	if r.endpoint.URL == nil || len(r.Header) == 0 || r.Raw {
		return text
	}
	var fields []string
	for _, field := range r.Header {
		// The user's own header lines are left out, as even a short value may be a secret.
		if !slices.Contains(r.endpoint.Header, field) {
			fields = append(fields, field.Name+": "+message.Excerpt(field.Value, message.Short))
		}
	}
	return fmt.Sprintf("%s [%s] %s", cmp.Or(r.Verb, "POST"),
		message.Excerpt(strings.Join(fields, "; "), message.Long), text)
}

// logEvent leaves a message to receiveFrame, which first has to know whether it may be shown.
func (s *Session) logEvent(x *Exchange, event wire.Event) {
	log, cause := s.t.Log, message.Excerpt(cmp.Or(event.Refusal, event.Reason), message.Short)
	switch {
	case event.Kind == wire.Head:
		if line := log.Add(verdict.Received, message.DescribeHead(event.Status, event.Header)); x != nil {
			x.logLine = line
		}
	case event.Kind == wire.Idle && event.Type != "":
		data := message.Excerpt(event.Data, message.Short)
		if s.server.askedForContent.Load() && data != "" {
			data = message.Withheld(len(event.Data))
		}
		log.Add(verdict.Received, "("+message.Excerpt(event.Type, message.Short)+") "+data)
	case event.Kind == wire.Closed:
		log.Add(verdict.Note, strings.TrimSpace("the connection closed "+cause))
	case (event.Kind == wire.Written || event.Kind == wire.End) && cause != "":
		log.Add(verdict.Note, cause)
	}
}
