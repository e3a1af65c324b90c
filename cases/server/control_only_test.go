package server_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// These servers complete discovery, with the lists, and serve the control request. They ignore all else, refuse
// nothing and enforce no limit. Each filters the reference at the lowest layer that its transport lays open.
var (
	controlOnly = mutant{Fault: "serves only the control request", Limits: withoutGuards,
		In: dropOn(func(line string) bool { return !isRoutine(line) }), Out: onlyResults, HTTP: onlyRoutineRequests}
	controlOnlyOnUnix = controlOnlyWith("on a socket", func(m *mutant) { m.Listen = listenForRoutineLines })
	controlOnlyOnGRPC = controlOnlyWith("on HTTP/2", func(m *mutant) { m.Serve = naiveHTTP2{}.serve })

	controlOnlyOnWebSocket = controlOnlyWith("on a WebSocket", func(m *mutant) {
		m.Listen = dropFrames(func(f clientFrame) bool {
			return f.first != attacks.WSFinal|attacks.WSText || !isRoutine(f.payload)
		})
	})
	controlOnlyWithTasks = controlOnlyWith("declaring the tasks of 2025-11-25", func(m *mutant) {
		m.Out = func(request, line string) string { return onlyResults(request, soundCoreTasks.Out(request, line)) }
		m.HTTP = func(next http.Handler) http.Handler { return onlyRoutineRequests(declaringCoreTasks(next)) }
	})
	controlOnlyWithDump = controlOnlyWith("listing a dump", func(m *mutant) { m.Server = sparing.Server })

	_ = register(controlOnly, controlOnlyOnUnix, controlOnlyOnGRPC, controlOnlyOnWebSocket,
		controlOnlyWithTasks, controlOnlyWithDump)
)

func controlOnlyWith(variant string, change func(*mutant)) mutant {
	m := controlOnly
	m.Fault += ", " + variant
	change(&m)
	return m
}

// controlOnly returns the one that offers what the mutant's twin does, where that runs.
func (m mutant) controlOnly(c harness.Case) mutant {
	switch transport, _ := m.place(c); {
	case m.Twin == &soundCoreTasks || m.Twin == &boundCoreTasks || m.CoreTasks:
		return controlOnlyWithTasks
	case m.Twin == &sparing:
		return controlOnlyWithDump
	case m.secure(c):
		return controlOnly
	case transport == wire.Unix:
		return controlOnlyOnUnix
	case transport == wire.WebSocket:
		return controlOnlyOnWebSocket
	case transport == wire.GRPC:
		return controlOnlyOnGRPC
	}
	return controlOnly
}

// withoutGuards lifts the limits that act before a message is seen.
func withoutGuards(v limits.Values) limits.Values {
	for _, row := range []limits.ID{limits.PageSize, limits.HTTPMaxHeadBytes, limits.HTTPMaxConnections,
		limits.HTTPHeadTimeout, limits.HTTPIdleTimeout, limits.UnixSocketMaxConnections, limits.WebSocketMaxConnections,
		limits.WebSocketPingInterval, limits.WebSocketIdleTimeout, limits.WebSocketHandshakeTimeout,
		limits.TLSMaxHandshakeBytes, limits.TLSMaxChain, limits.TLSMaxCompatRecords, limits.TLSMaxRecordsPerKey} {
		v = tamper.Lift(row)(v)
	}
	return v
}

// routineBytes is more than any routine request has.
const routineBytes = 1000

// isRoutine reports a request of discovery or a control request, with nothing unusual about it.
func isRoutine(line string) bool {
	if len(line) > routineBytes || strings.ContainsAny(line, " \t\r\\") {
		return false
	}
	var sent struct {
		Version string                    `json:"jsonrpc"`
		ID      uint16                    `json:"id"`
		Method  string                    `json:"method"`
		Params  map[string]jsontext.Value `json:"params"`
	}
	if json.Unmarshal([]byte(line), &sent, json.RejectUnknownMembers(true)) != nil || sent.Version != "2.0" {
		return false
	}
	switch sent.Method {
	case "notifications/initialized":
		return true
	case "initialize":
		return message.Revision(parsed(line).Get("params", "protocolVersion").Text()).Known()
	case "server/discover", "ping", "tools/list", "prompts/list", "resources/list":
		var meta doc
		return sent.ID > 0 && (len(sent.Params) == 0 || len(sent.Params) == 1 &&
			json.Unmarshal(sent.Params["_meta"], &meta) == nil && len(meta) == 3 && meta[message.MetaClientInfo] != nil)
	}
	return false
}

func onlyResults(_, line string) string {
	if !parsed(line).Get("result").Exists() {
		return ""
	}
	return line
}

type filteredConn struct {
	net.Conn
	input io.Reader
}

func (c filteredConn) Read(buffer []byte) (int, error) { return c.input.Read(buffer) }

func listenForRoutineLines(address string) (net.Listener, error) {
	listener, err := listenCarelessly(0o666)(address)
	return wrappingListener{listener, func(socket net.Conn) net.Conn {
		routine, feed := io.Pipe()
		go func() {
			for lines := bufio.NewScanner(socket); lines.Scan(); {
				if isRoutine(lines.Text()) {
					_, _ = io.WriteString(feed, lines.Text()+"\n")
				}
			}
			_ = feed.Close()
		}()
		return filteredConn{socket, routine}
	}}, err
}

// onlyRoutineRequests meets all else with 202, which is how HTTP stays silent.
func onlyRoutineRequests(next http.Handler) http.Handler {
	// Discovery needs the challenge to a request with no token.
	neverRefusing := tamper.Corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
		if response.Code >= http.StatusBadRequest && (response.Code != http.StatusUnauthorized || !isAnonymous(r)) {
			response.Code = http.StatusAccepted
			response.Body.Reset()
		}
	})(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		short := r.ContentLength > 0 && r.ContentLength <= routineBytes
		switch call := strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"); {
		case asksForMetadata(r), call && isRoutineCall(r), opensChannel(r) && hasRoutineHead(r):
			next.ServeHTTP(w, r)
		case r.Method == http.MethodPost && short && hasRoutineHead(r) && isRoutine(tamper.Peek(r)):
			neverRefusing.ServeHTTP(w, r)
		case call:
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		default:
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusAccepted)
		}
	})
}

// opensChannel reports an upgrade, or the request for the stream of HTTP+SSE.
func opensChannel(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get(message.HeaderVersion) == ""
}

var routineFields = map[string]string{
	"Content-Type": `application/json`, "Accept": `(application/json, )?text/event-stream`, "Content-Length": `\d+`,
	"Authorization": `Bearer .*`, "Mcp-Protocol-Version": `.*`, "Mcp-Method": `.*`, "Mcp-Session-Id": `.*`,
	"User-Agent": `.*`, "Connection": `.*`, "Upgrade": `websocket`, "Sec-Websocket-Version": `13`,
	"Sec-Websocket-Key": `.{22}==`, "Sec-Websocket-Protocol": `mcp`,
}

func hasRoutineHead(r *http.Request) bool {
	for name, values := range r.Header {
		if matched, _ := regexp.MatchString("^"+routineFields[name]+"$", strings.Join(values, "\n")); !matched {
			return false
		}
	}
	return strings.HasPrefix(r.Host, "127.0.0.1:") && !r.URL.Query().Has("access_token")
}

// plainSizes holds the size of the first call of each list on the typed service, which is a plain one.
var plainSizes sync.Map

func isRoutineCall(r *http.Request) bool {
	body := tamper.Peek(r)
	if r.URL.Path == mcppb.TunnelMethod {
		_, members, _ := strings.Cut(body, `{"jsonrpc"`)
		return isRoutine(`{"jsonrpc"` + members)
	}
	plain, _ := plainSizes.LoadOrStore(r.URL.Path, len(body))
	return len(body) == plain && slices.Contains([]string{"ListTools", "ListPrompts", "ListResources"},
		path.Base(r.URL.Path))
}
