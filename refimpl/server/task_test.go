package server_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

func listenTo(created message) string {
	return modern(3, "subscriptions/listen", fmt.Sprintf(`"notifications":{"taskIds":[%q]}`, created.Result["taskId"]))
}

func withStatus(status string) OmegaMatcher {
	return HaveField("Params", HaveKeyWithValue("status", status))
}

func TestASubscriberLearnsOfATaskThatEndedBeforeItListened(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.Expect(p.send(listenTo(p.call(toolCall(1, "slow_compute", `{}`))))).To(HaveExactElements(
			HaveField("Method", "notifications/subscriptions/acknowledged"), withStatus("completed")))
	})
}

func TestATaskThatOutlastsItsTTLFails(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.call(listenTo(p.call(toolCall(1, "slow_compute", `{"seconds":3600}`))))
		time.Sleep(10 * time.Minute)
		p.Expect(p.send()).To(HaveExactElements(withStatus("failed")))
	})
}

func TestATaskStopsAskingWhatItNoLongerAwaits(t *testing.T) {
	impatient := func(ctx context.Context, r *server.Request) (protocol.ToolResult, error) {
		briefly, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = r.Ask(briefly, server.Questions{"roots": protocol.RootsParams{}})
		_, err := r.Ask(ctx, server.Questions{"roots": protocol.RootsParams{}})
		return protocol.ToolResult{}, err
	}
	inBubble(t, defaults, func(p *peer) {
		p.Expect(p.server.AddTool(server.Tool{Tool: protocol.Tool{Name: "impatient"},
			Handler: func(ctx context.Context, r *server.Request, _ jsontext.Value) (protocol.ToolResult, error) {
				return r.RunAsTask(ctx, impatient)
			}})).To(Succeed())
		get := taskGet(p.call(toolCall(1, "impatient", `{}`)))
		time.Sleep(2 * time.Second)
		p.Expect(p.call(get).Result["inputRequests"]).To(And(HaveLen(1), HaveKey("roots#2")))
		time.Sleep(10 * time.Minute) // Lets the task expire.
	})
}

func TestACancelledCallCancelsTheTaskThatItHasDelegated(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.call(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"sampling":{},` +
			`"tasks":{"cancel":{},"requests":{"sampling":{"createMessage":{}}}}},"clientInfo":{"name":"c","version":"1"}}}`)
		p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		asked := p.call(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"conform_delegate"}}`)
		p.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"task":{"taskId":"T","status":"working"}}}`, asked.ID))
		p.Expect(p.call(cancellation(7))).To(And(HaveField("Method", "tasks/cancel"), HaveField("Params", HaveKeyWithValue("taskId", "T"))))
		time.Sleep(time.Minute) // Lets the wait for the answer end.
	})
}
