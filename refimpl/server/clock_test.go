package server_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var defaults limits.Values

func TestReadingPausesWhileSlotsAreTaken(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.MaxInFlightRequests, 2), func(p *peer) {
		p.Expect(p.send(toolCall(1, "conform_sleep", `{"ms":1000}`), toolCall(2, "conform_sleep", `{"ms":2000}`),
			toolCall(3, "conform_echo", `{}`))).To(BeEmpty())
		time.Sleep(time.Second)
		p.Expect(p.send()).To(HaveExactElements(HaveField("ID", 1), HaveField("ID", 3)))
	})
}

func TestCancellationPassesFullSlotsAndSilencesTheRequest(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.MaxInFlightRequests, 1), func(p *peer) {
		p.send(toolCall(1, "conform_sleep", `{"ms":1000,"tag":"t"}`))
		p.Expect(p.send(cancellation(1))).To(BeEmpty())
		p.Expect(p.call(toolCall(1, "conform_status", `{"tag":"t"}`)).Result["structuredContent"]).
			To(HaveKeyWithValue("state", "cancelled"))
	})
}

func TestEndOfInputGivesRunningRequestsTheGracePeriod(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.send(toolCall(1, "conform_sleep", `{"ms":1999}`), toolCall(2, "conform_sleep", `{"ms":2001}`))
		p.endInput()
		time.Sleep(2 * time.Second)
		p.Expect(p.send()).To(HaveExactElements(HaveField("ID", 1)))
		p.Expect(p.served).To(HaveLen(1))
		time.Sleep(time.Second)
		p.Expect(p.send()).To(BeEmpty())
	})
}

func TestSubscriptionsTakeNoSlotAndFreeTheirPlaceAtOnce(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.MaxInFlightRequests, 1).WithInt(limits.MaxListenSubscriptions, 2), func(p *peer) {
		listen := func(id int) string {
			return modern(id, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["a:b"]}`)
		}
		acknowledged := HaveField("Method", "notifications/subscriptions/acknowledged")
		p.Expect(p.send(listen(1), listen(2), listen(3))).
			To(HaveExactElements(acknowledged, acknowledged, HaveField("Error.Code", -32603)))
		p.Expect(p.send(cancellation(1), listen(4))).To(HaveExactElements(acknowledged))
		p.server.ResourceUpdated("a:other")
		p.server.ResourceUpdated("a:b")
		from := func(id int) OmegaMatcher {
			return HaveField("Params",
				HaveKeyWithValue("_meta", HaveKeyWithValue("io.modelcontextprotocol/subscriptionId", float64(id))))
		}
		p.Expect(p.send()).To(ConsistOf(from(2), from(4)))
	})
}

func TestAStalledSubscriberHoldsLittleAndMissesNoTopic(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.call(modern(1, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["a:often","a:once"]}`))
		for range 10_000 {
			p.server.ResourceUpdated("a:often")
		}
		p.server.ResourceUpdated("a:once")
		var written []message
		for more := p.send(); len(more) > 0; more = p.send() {
			written = append(written, more...)
		}
		p.Expect(len(written)).To(BeNumerically("<", cap(p.out)+100))
		p.Expect(written[len(written)-1].Params).To(HaveKeyWithValue("uri", "a:once"))
	})
}

func TestProgressIsLimitedInEachSecond(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.MaxProgressRatePerSecond, 3), func(p *peer) {
		p.Expect(p.server.AddTool(server.Tool{Tool: protocol.Tool{Name: "steps"},
			Handler: func(_ context.Context, r *server.Request, _ jsontext.Value) (protocol.ToolResult, error) {
				for step := range 8 {
					r.Progress(float64(step), 0, "")
					r.Progress(float64(step), 0, "no further")
					time.Sleep(200 * time.Millisecond)
				}
				return protocol.ToolResult{}, nil
			}})).To(Succeed())
		p.in <- []byte(toolCall(1, "steps", `{}`))
		time.Sleep(1500 * time.Millisecond)
		var sent []any
		for _, notification := range p.send() {
			sent = append(sent, notification.Params["progress"])
		}
		p.Expect(sent).To(Equal([]any{0.0, 1.0, 2.0, 5.0, 6.0, 7.0}))
	})
}

func TestDroppedLogsAreSummedUpBeforeTheNext(t *testing.T) {
	inBubble(t, defaults.WithRate(limits.RateLimitsLogMessages, limits.Rate{Count: 2, Period: time.Second, Burst: 2}),
		func(p *peer) {
			p.Expect(p.send(toolCall(1, "conform_log", `{"count":5}`))).To(HaveLen(2 + 1))
			time.Sleep(time.Second)
			written := p.send(toolCall(2, "conform_log", `{"count":1}`))
			p.Expect(written).To(HaveLen(3))
			p.Expect(written[0].Params).To(Equal(map[string]any{
				"level": "warning", "logger": "rate_limit",
				"data": map[string]any{"reason": "rate_limited", "dropped": 3.0},
			}))
		})
}

func TestRequestStateExpires(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		retry := modern(2, "tools/call",
			fmt.Sprintf(`"name":"conform_ask","requestState":%q,"inputResponses":{"confirm":{"action":"decline"}}`,
				p.call(toolCall(1, "conform_ask", `{}`)).Result["requestState"]))
		time.Sleep(599 * time.Second)
		p.Expect(p.call(retry).Result).To(HaveKeyWithValue("resultType", "complete"))
		time.Sleep(2 * time.Second)
		p.Expect(p.call(retry).Error.Code).To(Equal(-32602))
	})
}

func TestATaskIsAnnouncedAndKeptForItsTTL(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		created := p.call(toolCall(1, "slow_compute", `{"seconds":5}`)).Result
		get := modern(3, "tasks/get", fmt.Sprintf(`"taskId":%q`, created["taskId"]))
		acknowledged := p.call(modern(2, "subscriptions/listen",
			fmt.Sprintf(`"notifications":{"taskIds":[%q,"unknown"]}`, created["taskId"])))
		p.Expect(acknowledged.Params["notifications"]).To(HaveKeyWithValue("taskIds", []any{created["taskId"]}))

		time.Sleep(time.Duration(created["ttlMs"].(float64)-1) * time.Millisecond)
		p.Expect(p.send()).To(HaveExactElements(HaveField("Params", HaveKeyWithValue("status", "completed"))))
		p.Expect(p.call(get).Result).To(HaveKey("result"))
		time.Sleep(time.Millisecond)
		synctest.Wait()
		p.Expect(p.call(get).Error.Code).To(Equal(-32602))
	})
}

func TestAnUnansweredQuestionIsGivenUp(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.initialize("2025-11-25")
		asked := p.call(
			`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"test_sampling","arguments":{"prompt":"p"}}}`)
		p.Expect(asked.Method).To(Equal("sampling/createMessage"))
		time.Sleep(10 * time.Minute)
		p.Expect(p.send()).To(HaveExactElements(
			HaveField("Params", HaveKeyWithValue("requestId", float64(asked.ID))),
			HaveField("Result", HaveKeyWithValue("isError", true)),
		))
	})
}

func TestEachEraKeepsItsOwnShapesOnOneConnection(t *testing.T) {
	inBubble(t, defaults, func(p *peer) {
		p.initialize("2024-11-05")
		old := p.call(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_audio_content"}}`).Result
		p.Expect(old).To(HaveKeyWithValue("content", HaveExactElements(HaveKeyWithValue("type", "text"))))
		p.Expect(old).NotTo(HaveKey("resultType"))
		p.Expect(p.call(toolCall(2, "test_audio_content", `{}`)).Result["content"]).
			To(HaveExactElements(HaveKeyWithValue("type", "audio")))
		p.Expect(p.call(`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"a:b"}}`).Error.Code).
			To(Equal(-32002))
		p.Expect(p.call(modern(4, "resources/read", `"uri":"a:b"`)).Error.Code).To(Equal(-32602))
	})
}
