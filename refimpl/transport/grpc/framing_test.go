package grpc_test

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/internal/mcppb"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/testserver"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/grpc"
)

// These requests are ones that grpc-go would not send, or would answer itself.
var _ = Describe("Handler", func() {
	post := func(body []byte, name, value string) *httptest.ResponseRecorder {
		srv := server.New(server.Options{})
		Expect(fixtures.Install(srv)).To(Succeed())
		request := httptest.NewRequest(http.MethodPost, mcppb.TunnelMethod, bytes.NewReader(body))
		request.Header = http.Header{
			"Content-Type": {"application/grpc"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"},
			"Mcp-Name": {"conform_sleep"},
		}
		request.Header.Set(name, value)
		recorder := httptest.NewRecorder()
		grpc.Handler(srv).ServeHTTP(recorder, request)
		return recorder
	}
	statusOf := func(recorder *httptest.ResponseRecorder) string { return recorder.Result().Trailer.Get("Grpc-Status") }

	DescribeTable("judges the framing", func(body, want string) {
		Expect(statusOf(post([]byte(body), "Te", "trailers"))).To(Equal(want))
	},
		Entry("no message", "", "3"),
		Entry("a cut message", "\x00\x00\x00\x00\x09\x0a", "3"),
		Entry("no field", "\x00\x00\x00\x00\x00", "3"),
		Entry("the field twice", "\x00\x00\x00\x00\x04\x0a\x00\x0a\x00", "3"),
		Entry("a compressed message", "\x01\x00\x00\x00\x00", "12"),
		Entry("a huge prefix alone", "\x00\xff\xff\xff\xff", "8"),
	)

	DescribeTable("judges the metadata", func(name, value, want string) {
		message, err := proto.Marshal(
			&mcppb.JsonRpcMessage{Jsonrpc: []byte(testserver.Call(1, "conform_sleep", `{"ms":50}`))})
		Expect(err).NotTo(HaveOccurred())
		body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
		Expect(statusOf(post(body, name, value))).To(Equal(want))
	},
		Entry(nil, "Grpc-Encoding", "gzip", "12"),
		Entry(nil, "Grpc-Timeout", "1n", "4"),
		Entry(nil, "Grpc-Timeout", "99999999H", "0"),
		Entry(nil, "Grpc-Timeout", "123456789S", "3"),
		Entry(nil, "Grpc-Timeout", "-1S", "3"),
	)

	It("refuses another content type", func() {
		Expect(post(nil, "Content-Type", "application/json")).To(HaveHTTPStatus(http.StatusUnsupportedMediaType))
	})
})
