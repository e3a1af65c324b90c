package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// onFakeClock runs a test in which time passes only while every goroutine waits. Ginkgo's own goroutines rule it out there.
func onFakeClock(
	t *testing.T, name string, peer *script, options client.Options, test func(context.Context, *WithT, *client.Client),
) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			c, err := peer.connect(t.Context(), options)
			g.Expect(err).NotTo(HaveOccurred())
			defer c.Close()
			test(t.Context(), g, c)
		})
	})
}

func TestTimeouts(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{0: time.Minute, time.Second: time.Second,
		time.Hour: 10 * time.Minute} {
		silent := greeting(func(*turn) {})
		onFakeClock(t, "request "+asked.String(), silent, client.Options{},
			func(ctx context.Context, g *WithT, c *client.Client) {
				began := time.Now()
				g.Expect(failure(c.CallTool(ctx, "t", nil, client.WithTimeout(asked)))).To(MatchError(client.ErrTimeout))
				g.Expect(time.Since(began)).To(Equal(want))
				synctest.Wait()
				g.Expect(silent.got("notifications/cancelled")).To(HaveLen(1))
			})
	}
	onFakeClock(t, "acknowledgement", greeting(func(*turn) {}), client.Options{},
		func(ctx context.Context, g *WithT, c *client.Client) {
			began := time.Now()
			g.Expect(failure(c.Listen(ctx, protocol.Filter{}, nil))).To(MatchError(client.ErrTimeout))
			g.Expect(time.Since(began)).To(Equal(10 * time.Second))
		})
	mute := &script{handle: func(t *turn) {
		if t.Method == "initialize" {
			t.reply(initialized)
		}
	}}
	onFakeClock(t, "probe", mute, client.Options{}, func(_ context.Context, g *WithT, c *client.Client) {
		g.Expect(c.Server().Version).To(Equal(legacy))
		g.Expect(mute.got("notifications/cancelled")).To(BeEmpty())
	})
}

func TestProgressRate(t *testing.T) {
	flood := greeting(func(t *turn) {
		for i := range 400 {
			if i == 200 {
				time.Sleep(time.Second)
			}
			t.notify("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, t.ID, i))
		}
		t.reply(noContent)
	})
	onFakeClock(t, "flood", flood, client.Options{}, func(ctx context.Context, g *WithT, c *client.Client) {
		delivered := 0
		g.Expect(failure(c.CallTool(ctx, "t", nil,
			client.WithProgress(func(protocol.ProgressParams) { delivered++ })))).To(Succeed())
		g.Expect(delivered).To(Equal(100))
	})
}

func TestLostStreams(t *testing.T) {
	for version, sends := range map[protocol.Version]int{modern: 4, legacy: 1} {
		peer := greeting(func(t *turn) { _ = t.conn.Close() })
		onFakeClock(t, string(version), peer, client.Options{Version: version},
			func(ctx context.Context, g *WithT, c *client.Client) {
				g.Expect(failure(c.CallTool(ctx, "t", nil))).To(MatchError(client.ErrConnectionLost))
				g.Expect(peer.got("tools/call")).To(HaveLen(sends))
			})
	}

	var streams atomic.Int32
	flaky := greeting(func(t *turn) {
		meta := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + string(t.ID) + `}`
		t.notify("notifications/subscriptions/acknowledged", `{"notifications":{"toolsListChanged":true},`+meta+`}`)
		t.notify("notifications/prompts/list_changed", `{`+meta+`}`)
		t.notify("notifications/tools/list_changed", `{`+meta+`}`)
		time.Sleep(time.Hour)
		if streams.Add(1) < 6 {
			_ = t.conn.Close()
		} else {
			t.reply(`{}`)
		}
	})
	onFakeClock(t, "listen", flaky, client.Options{}, func(ctx context.Context, g *WithT, c *client.Client) {
		var heard []string
		subscription, err := c.Listen(ctx, protocol.Filter{ToolsListChanged: true},
			func(n client.Notification) { heard = append(heard, n.Method) })
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(subscription.Wait()).To(Succeed())
		g.Expect(heard).To(And(HaveLen(6), HaveEach("notifications/tools/list_changed")))
	})
}

func TestCache(t *testing.T) {
	for scope, fetches := range map[string]int{"public": 1, "private": 2} {
		peer := greeting(func(t *turn) {
			if t.Method == "tools/call" {
				t.notify("notifications/tools/list_changed", `{}`)
			}
			t.reply(`{"content":[],"tools":[],"ttlMs":1000,"cacheScope":"` + scope + `"}`)
		})
		token := "first"
		options := client.Options{Token: func(context.Context) (string, error) { return token, nil }}
		onFakeClock(t, scope, peer, options, func(ctx context.Context, g *WithT, c *client.Client) {
			list := func() int {
				g.Expect(c.ListTools(ctx)).To(BeEmpty())
				return len(peer.got("tools/list"))
			}
			g.Expect([]int{list(), list()}).To(Equal([]int{1, 1}))
			token = "second"
			g.Expect(list()).To(Equal(fetches))
			time.Sleep(999 * time.Millisecond)
			g.Expect(list()).To(Equal(fetches))
			time.Sleep(time.Millisecond)
			g.Expect(list()).To(Equal(fetches + 1))
			g.Expect(failure(c.CallTool(ctx, "t", nil))).To(Succeed())
			g.Expect(list()).To(Equal(fetches + 2))
		})
	}
}

func TestTaskPolling(t *testing.T) {
	const task = `"taskId":"a","pollIntervalMs":7000,"status":"input_required","inputRequests":{"k":{"method":"roots/list"}}}`
	peer := greeting(func(t *turn) {
		t.reply(map[string]string{"tools/call": `{"resultType":"task",` + task, "tasks/get": `{` + task,
			"tasks/update": `{}`, "tasks/cancel": `{}`}[t.Method])
	})
	onFakeClock(t, "endless", peer, answering(client.Options{Tasks: true}),
		func(ctx context.Context, g *WithT, c *client.Client) {
			g.Expect(failure(c.CallTool(ctx, "t", nil))).To(MatchError(client.ErrTimeout))
			g.Expect(peer.got("tasks/get")).To(HaveLen(600 / 7))
			g.Expect(peer.got("tasks/update")).To(HaveLen(1))
			g.Expect(peer.got("tasks/cancel")).To(HaveLen(1))
		})
}

// inMemory serves HTTP requests without a network.
type inMemory http.HandlerFunc

func (serve inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	serve(recorder, r)
	return recorder.Result(), nil
}

func TestEventStreamBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := NewWithT(t), time.Now()
		gets := make(chan string, 100)
		handler := overHTTP(func(w http.ResponseWriter, r *http.Request, _ protocol.Message) {
			w.Header().Set("Content-Type", "text/event-stream")
			switch r.Method {
			case http.MethodPost:
				_, _ = io.WriteString(w, "id: seven\nretry: 250\ndata:\n\nid: "+strings.Repeat("x", 257)+"\n\nid: cut")
			case http.MethodGet:
				gets <- fmt.Sprint(time.Since(began), r.Header.Values("Last-Event-ID"))
			}
		})
		wrap := func(http.RoundTripper) http.RoundTripper { return inMemory(handler) }
		c, err := client.Dial(t.Context(), "http://127.0.0.1/mcp", client.Options{Version: legacy, WrapHTTP: wrap})
		g.Expect(err).NotTo(HaveOccurred())
		defer c.Close()
		time.Sleep(time.Minute)
		g.Expect(failure(c.CallTool(t.Context(), "t", nil))).To(MatchError(client.ErrConnectionLost))
		var all []string
		for len(gets) > 0 {
			all = append(all, <-gets)
		}
		g.Expect(all).To(Equal([]string{"0s []", "100ms []", "300ms []", "700ms []", "1m0.25s [seven]",
			"1m0.5s [seven]", "1m0.9s [seven]"}))
	})
}
