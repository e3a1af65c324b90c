package client_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

// These clients connect to an ordinary server and make the control call. They carry out no other command,
// report no error and no event, and lose the call under way when the server sends anything else.
var (
	controlOnly = mutant{Fault: "makes only the control call", Commands: onlyRoutineCommands, Outcomes: onlyRoutineOutcomes}

	controlOnlyOnStdio = controlOnlyWith("on stdio", func(m *mutant) { m.In = onlyRoutineLines() })
	controlOnlyOnHTTP  = controlOnlyWith("on HTTP", func(m *mutant) { m.HTTP = onlyRoutineResponses })
	controlOnlyOnGRPC  = controlOnlyWith("on HTTP/2", func(m *mutant) { m.Client = readsFrames(isRoutineFrame) })

	controlOnlyOnWebSocket = controlOnlyWith("on a WebSocket", func(m *mutant) {
		m.Client = tapped(chunks(onlyRoutineWebSocket), untouched)
	})

	_ = register(controlOnly, controlOnlyOnStdio, controlOnlyOnHTTP, controlOnlyOnGRPC, controlOnlyOnWebSocket)
)

func controlOnlyWith(variant string, change func(*mutant)) mutant {
	m := controlOnly
	m.Fault += ", " + variant
	change(&m)
	return m
}

func controlOnlyFor(options contract.Options) mutant {
	if options.Contract == contract.Agent {
		return controlOnlyHost
	}
	switch options.Transport {
	case wire.Stdio:
		return controlOnlyOnStdio
	case wire.HTTP:
		return controlOnlyOnHTTP
	case wire.WebSocket:
		return controlOnlyOnWebSocket
	case wire.GRPC, wire.GRPCTyped:
		return controlOnlyOnGRPC
	}
	return controlOnly
}

func onlyRoutineCommands(line string, back func(string)) string {
	keeping := func(members ...string) string {
		return edit(line, func(command object) {
			maps.DeleteFunc(command, func(name string, _ any) bool { return !slices.Contains(members, name) })
		})
	}
	switch do := get(line, "do").Text(); {
	case do == "ping" || do == "close":
		return line
	case do == "connect":
		return keeping("id", "do", "transport", "revision", "command", "url")
	case do == "request" && get(line, "params", "name").Text() == asserver.ControlTool:
		return keeping("id", "do", "method", "params")
	case do == "icon" || do == "skill": // An empty result would say that the file was taken.
		return ""
	}
	back(`{"id":` + idOf(line) + `,"result":{}}`) // It spares the case a wait.
	return ""
}

var sumText = regexp.MustCompile(`^\d+ \(\w+\)$`)

func onlyRoutineOutcomes(line string, _ func(string)) string {
	result := get(line, "result")
	if get(line, "event").Text() == "ready" || result.Exists() && !result.Get("content").Exists() ||
		sumText.MatchString(result.Get("content").At(0).Get("text").Text()) {
		return line
	}
	return ""
}

// routineBytes is more than any routine response has.
const routineBytes = 600

// routineMembers are all that an ordinary server's answers to discovery and to the control call hold.
var routineMembers = []string{"_meta", "cacheScope", "capabilities", "content", "protocolVersion", "resultType",
	"serverInfo", "supportedVersions", "tools", "ttlMs"}

func isRoutine(message string) bool {
	result := get(message, "result")
	if len(message) > routineBytes || strings.ContainsAny(message, "\r\n") || result.Type() != "object" {
		return false
	}
	routine := !result.Get("content").Exists() || sumText.MatchString(result.Get("content").At(0).Get("text").Text())
	edit(string(result.Raw), func(members object) {
		for name := range members {
			routine = routine && slices.Contains(routineMembers, name)
		}
	})
	return routine
}

func onlyRoutineLines() filter {
	var upset atomic.Bool
	return func(line string, _ func(string)) string {
		if routine := isRoutine(line); upset.Swap(!routine) || !routine {
			return ""
		}
		return line
	}
}

func onlyRoutineResponses(r *http.Request, send sendHTTP) (*http.Response, error) {
	if r.Method != http.MethodPost {
		return nil, errFaulty
	}
	response, err := send(r)
	if err != nil || response.StatusCode == http.StatusAccepted {
		return response, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, routineBytes+1))
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/json" ||
		!isRoutine(string(body)) {
		_ = response.Body.Close()
		return madeUpResponse(r, http.StatusOK, ""), nil
	}
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// onlyRoutineWebSocket passes the upgrade, and a read that is one text frame with a routine response.
func onlyRoutineWebSocket(chunk string) string {
	start := strings.IndexByte(chunk, '{')
	if strings.HasPrefix(chunk, "HTTP/1.1 101") || start >= 0 && isRoutine(chunk[start:]) &&
		chunk == attacks.WSUnmasked(attacks.WSFinal|attacks.WSText, chunk[start:]) {
		return chunk
	}
	return ""
}

func isRoutineFrame(f *h2.Frame) bool {
	switch f.Type {
	case http2.FrameSettings:
		return len(f.Payload)%6 == 0
	case http2.FrameHeaders, http2.FrameData:
		return f.Stream != 0 && len(f.Payload) <= routineBytes && !f.Flags.Has(http2.FlagDataPadded)
	}
	return false
}
