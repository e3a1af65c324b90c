package client_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// overHTTP answers the handshake of either era, and passes the rest on.
func overHTTP(handle func(http.ResponseWriter, *http.Request, protocol.Message)) http.HandlerFunc {
	var sessions atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch message, _ := protocol.Decode(body); {
		case message.Method == "server/discover":
			writeJSON(w, response(message.ID, discovered))
		case message.Method == "initialize":
			w.Header().Set("Mcp-Session-Id", fmt.Sprint("session", sessions.Add(1)))
			writeJSON(w, response(message.ID, initialized))
		case r.Method == http.MethodPost && !message.IsRequest():
			w.WriteHeader(http.StatusAccepted)
		default:
			handle(w, r, message)
		}
	}
}

func writeJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
}

func dialHTTP(
	ctx context.Context, options client.Options, handle func(http.ResponseWriter, *http.Request, protocol.Message),
) *client.Client {
	GinkgoHelper()
	peer := httptest.NewServer(overHTTP(handle))
	DeferCleanup(peer.Close)
	return closing(client.Dial(ctx, peer.URL, options))
}

var _ = Describe("Streamable HTTP", func() {
	const answer = `{"jsonrpc":"2.0","id":2,"result":{}}`

	DescribeTable("reads an event stream as the standard says, and sends the request once",
		func(ctx SpecContext, options client.Options, stream string, want error) {
			var sends atomic.Int32
			c := dialHTTP(ctx, options, func(w http.ResponseWriter, _ *http.Request, _ protocol.Message) {
				sends.Add(1)
				w.Header().Set("Content-Type", "Text/Event-Stream; charset=utf-8")
				for i := range len(stream) {
					_, _ = io.WriteString(w, stream[i:i+1])
					_ = http.NewResponseController(w).Flush()
				}
			})
			Expect(errors.Is(failure(c.Request(ctx, "m", nil)), want)).To(BeTrue())
			Expect(sends.Load()).To(BeEquivalentTo(1))
		},
		Entry("a byte-order mark and CR", client.Options{}, "\uFEFFdata:"+answer+"\r\r", nil),
		Entry("CRLF and several lines", client.Options{},
			": hi\r\n\r\ndata\r\n\r\ndata: {\r\ndata: "+answer[1:]+"\r\n\r\n", nil),
		Entry("another type of event", client.Options{},
			"event: other\ndata: "+response("2", "7")+"\n\ndata: "+answer+"\n\n", nil),
		Entry("something that is not JSON", client.Options{}, "data: oops\n\n", client.ErrInvalidResponse),
		Entry("data at its limit", with(limits.HTTPMaxResponseBytes, 300),
			"data: "+answer+strings.Repeat(" ", 300-len(answer))+"\n\n", nil),
		Entry("data over it", with(limits.HTTPMaxResponseBytes, 300),
			"data: "+answer+strings.Repeat(" ", 301-len(answer))+"\n\n", client.ErrTooLarge),
		Entry("an event at its limit", with(limits.SSEMaxEventBytes, len(answer)+8), "id: ab\ndata: "+answer+"\n\n", nil),
		Entry("an event over it", with(limits.SSEMaxEventBytes, len(answer)+8), "id: abc\ndata: "+answer+"\n\n",
			client.ErrTooLarge),
	)

	It("starts a new session after a 404, and deletes it at the end", func(ctx SpecContext) {
		seen := make(chan string, 10)
		c := dialHTTP(ctx, client.Options{Version: legacy},
			func(w http.ResponseWriter, r *http.Request, message protocol.Message) {
				session := r.Header.Get("Mcp-Session-Id")
				if r.Method != http.MethodGet {
					seen <- r.Method + " " + session
				}
				if session == "session1" {
					w.WriteHeader(http.StatusNotFound)
				}
				writeJSON(w, response(message.ID, `{}`))
			})
		must(c.Request(ctx, "m", nil))
		c.Close()
		Expect([]string{<-seen, <-seen, <-seen}).To(Equal([]string{"POST session1", "POST session2", "DELETE session2"}))
	})

	It("reports a challenge, and follows no redirect to another origin", func(ctx SpecContext) {
		other := httptest.NewServer(http.NotFoundHandler())
		DeferCleanup(other.Close)
		c := dialHTTP(ctx, client.Options{}, func(w http.ResponseWriter, _ *http.Request, message protocol.Message) {
			w.Header().Set("Location", other.URL)
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(must(strconv.Atoi(message.Method)))
		})
		Expect(failure(c.Request(ctx, "307", nil))).To(HaveField("HTTP", 307))
		Expect(failure(c.Request(ctx, "401", nil))).
			To(HaveField("Header", HaveKeyWithValue("Www-Authenticate", []string{"Bearer"})))
	})

	DescribeTable("refuses bad options before it connects", func(ctx SpecContext, address string, options client.Options) {
		options.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("dialed") }
		Expect(failure(client.Dial(ctx, address, options))).To(MatchError(client.ErrInvalidRequest))
	},
		Entry("a URL with a line break", "ws://127.0.0.1/\r\nA: b", client.Options{}),
		Entry("a header with one", "http://127.0.0.1", client.Options{Header: http.Header{"A": {"b\r\nC: d"}}}),
		Entry("a token with a space", "ws://127.0.0.1",
			client.Options{Token: func(context.Context) (string, error) { return "a b", nil }}),
		Entry("17 groups", "https://127.0.0.1",
			client.Options{TLS: &tls.Config{CurvePreferences: make([]tls.CurveID, 17)}}),
	)
})

var _ = Describe("an icon", func() {
	picture := func(width int) []byte {
		var encoded bytes.Buffer
		Expect(png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 1)))).To(Succeed())
		return encoded.Bytes()
	}
	inline := func(declared string, data []byte) string {
		return "data:" + declared + ";base64," + base64.StdEncoding.EncodeToString(data)
	}
	var fetch func(context.Context, string) error
	var origin string

	BeforeEach(func(ctx SpecContext) {
		peer := httptest.NewTLSServer(overHTTP(func(w http.ResponseWriter, r *http.Request, _ protocol.Message) {
			switch hops := strings.Count(r.URL.Path, "/hop"); {
			case r.Header.Get("Authorization") != "" || r.Header.Get("Cookie") != "":
				w.WriteHeader(http.StatusTeapot)
			case r.URL.Path == "/away":
				http.Redirect(w, r, "http://"+r.Host, http.StatusFound)
			case hops > 0:
				http.Redirect(w, r, strings.Repeat("/hop", hops-1)+"/", http.StatusFound)
			default:
				_, _ = w.Write(picture(1))
			}
		}))
		DeferCleanup(peer.Close)
		origin = peer.URL
		c := closing(client.Dial(ctx, origin, client.Options{
			TLS: peer.Client().Transport.(*http.Transport).TLSClientConfig, Header: http.Header{"Cookie": {"a=b"}},
			Token: func(context.Context) (string, error) { return "token", nil },
		}))
		fetch = func(ctx context.Context, source string) error {
			return failure(c.FetchIcon(ctx, protocol.Icon{Src: source}))
		}
	})

	It("is fetched from the server's origin alone, without credentials", func(ctx SpecContext) {
		Expect(fetch(ctx, origin+"/hop/hop/hop")).To(Succeed())
		Expect(fetch(ctx, origin+"/hop/hop/hop/hop")).To(MatchError(client.ErrTooManyRedirects))
		Expect(fetch(ctx, origin+"/away")).To(MatchError(client.ErrIconRefused))
		Expect(fetch(ctx, strings.Replace(origin, "127.0.0.1", "localhost", 1))).To(MatchError(client.ErrIconRefused))
	})

	It("is judged by its bytes", func(ctx SpecContext) {
		padded := append(picture(4096), make([]byte, 1<<20)...)
		Expect(fetch(ctx, inline("image/png", padded[:1<<20]))).To(Succeed())
		Expect(fetch(ctx, inline("image/png", padded[:1<<20+1]))).To(MatchError(client.ErrTooLarge))
		Expect(fetch(ctx, inline("", picture(4097)))).To(MatchError(client.ErrIconDimensions))
		Expect(fetch(ctx, inline("image/jpeg", picture(1)))).To(MatchError(client.ErrIconRefused))
		Expect(fetch(ctx, "data:image/svg+xml,%3Csvg/%3E")).To(MatchError(client.ErrIconRefused))
	})

	DescribeTable("of an optional type has its size read", func(ctx SpecContext, mimeType, data string) {
		c := closing(greeting(nil).connect(ctx, client.Options{IconTypes: []string{mimeType}}))
		Expect(c.FetchIcon(ctx, protocol.Icon{Src: inline(mimeType, []byte(data))})).
			To(And(HaveField("Width", 3), HaveField("Height", 2)))
	},
		Entry("GIF", "image/gif", "GIF89a\x03\x00\x02\x00\x00\x00\x00"),
		Entry("lossy WebP", "image/webp", "RIFF....WEBPVP8 .......\x9d\x01\x2a\x03\x00\x02\x00"),
		Entry("lossless WebP", "image/webp", "RIFF....WEBPVP8L..../\x02\x40\x00\x00"),
		Entry("extended WebP", "image/webp", "RIFF....WEBPVP8X........\x02\x00\x00\x01\x00\x00"),
	)
})
