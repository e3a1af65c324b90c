package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var withBatches = needs{Transports: common.OnJSON, Since: message.V20250326, Until: message.V20250326}

var batchCases = []harness.Case{
	{
		ID:     "batches/requests",
		Title:  "Each request of a batch gets its own response",
		Clause: clauseAt(must, "basic/index#batching", "At 2025-03-26, every implementation can receive a batch."),
		Fix:    "take an array of messages, or do not offer this revision",
		Needs:  withBatches,
		Run: func(t *harness.T) {
			s := t.Open()
			missing, reply := sendBatch(t, s, (*asclient.Exchange).Await, s.Control(), s.Control())
			t.Expect(missing).To(BeEmpty(), "no response to the id %s; the batch got %s", missing, reply)
			t.Observe("a response to each")
		},
	},
	{
		ID:    "batches/mixed",
		Title: "An error or a notification in a batch does not cost its other requests their answers",
		Clause: clauseAt(must, jsonRPC+"#batch",
			"Each request of a batch is answered by itself, and a notification is not."),
		Fix:   "handle each element as a message of its own",
		Needs: withBatches,
		Run: func(t *harness.T) {
			s := t.Open()
			if missing, _ := sendBatch(t, s, (*asclient.Exchange).Settle, s.Control(), s.Control()); missing != "" {
				t.Skip("the server takes no batch; see batches/requests")
			}
			unknownCancellation := s.Notification("notifications/cancelled", object{"requestId": absentName})
			missing, reply := sendBatch(t, s, (*asclient.Exchange).Await, s.Control(), unknownCancellation,
				s.Request(absentName, nil), s.Control())
			t.Expect(missing).To(BeEmpty(), "no response to the id %s; the batch got %s", missing, reply)
			t.Expect(reply).To(BeAnswered())
			t.Observe("a response to each request")
		},
	},
}

// sendBatch returns the id of a request that got no response, if there is one. The first message is a request.
func sendBatch(
	t *harness.T, s *asclient.Session, await func(*asclient.Exchange) message.Reply, messages ...*asclient.Request,
) (missing string, first message.Reply) {
	var texts, ids []string
	for _, r := range messages {
		if texts = append(texts, r.JSON()); r.ID() != "" {
			ids = append(ids, r.ID())
		}
	}
	batch := messages[0].Replace(wire.Text("[" + strings.Join(texts, ",") + "]"))
	batch.BatchIDs, batch.Suspect = ids[1:], true
	x := s.Start(batch)
	first, wait := await(x), t.Timeout()
	if first.ID.Type() != "number" {
		wait = 0
	}
	x.WaitFor(wait, func(trace asclient.Trace) bool {
		missing = ""
		for _, id := range slices.Backward(ids) {
			if !slices.ContainsFunc(trace.Responses, func(m message.Message) bool { return m.ID.Canonical() == id }) {
				missing = id
			}
		}
		return missing == ""
	})
	return missing, first
}
