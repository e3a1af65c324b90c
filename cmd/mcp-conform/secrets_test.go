package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// planted begins every secret, so that even the start of one is found.
const planted = "pL4nT3d"

var requestID = regexp.MustCompile(`"id":(\d+)`)

// echoer is a protected server and its issuer. It repeats every secret that it has seen or given, wherever it can.
type echoer struct {
	origin string
	mu     sync.Mutex
	issued []string
}

func (e *echoer) issue(kind string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.issued = append(e.issued, fmt.Sprintf("%s-%s/%d+%s", planted, kind, len(e.issued), strings.Repeat("x", 40)))
	return e.issued[len(e.issued)-1]
}

func (e *echoer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, password, _ := r.BasicAuth()
	e.mu.Lock()
	echo := strings.Join(append([]string{"echo", r.Header.Get("Authorization"), r.Header.Get("X-Key"),
		r.URL.RawQuery, password,
		os.Getenv("SETTING"), os.Getenv("INHERITED_TOKEN")}, e.issued[max(0, len(e.issued)-4):]...), " ")
	e.mu.Unlock()
	_, _ = fmt.Fprintln(os.Stderr, echo)
	w.Header().Set("X-Echo", echo)
	w.Header().Set("Content-Type", "application/json")
	answer := func(status int, document map[string]any) {
		w.WriteHeader(status)
		_ = json.MarshalWrite(w, document, json.Deterministic(true))
	}
	id := json.Marshaler(rawJSON(append(requestID.FindSubmatch(body), nil, []byte("null"))[1]))
	switch text := string(body); {
	case strings.Contains(r.URL.Path, "protected-resource"):
		answer(http.StatusOK, map[string]any{"resource": echo, "authorization_servers": []string{e.origin}})
	case strings.Contains(r.URL.Path, "well-known"):
		answer(http.StatusOK, map[string]any{"issuer": e.origin, "authorization_endpoint": e.origin + "/authorize",
			"jwks_uri":       echo,
			"token_endpoint": e.origin + "/token", "registration_endpoint": e.origin + "/register"})
	case r.URL.Path == "/register":
		answer(http.StatusCreated, map[string]any{"client_id": "client", "client_secret": e.issue("registered")})
	case r.URL.Path == "/authorize":
		w.Header().Set("Location",
			r.URL.Query().Get("redirect_uri")+"?"+url.Values{"code": {e.issue("code")}, "state": {echo}}.Encode())
		w.WriteHeader(http.StatusFound)
	case r.URL.Path == "/token":
		// A token that has expired already is replaced for each request.
		answer(http.StatusOK, map[string]any{"access_token": e.issue("access"), "refresh_token": e.issue("refresh"),
			"token_type": "Bearer", "expires_in": -1})
	case r.Header.Get("Authorization") == "" && r.URL.Query().Get("access_token") == "":
		answer(http.StatusUnauthorized, map[string]any{"error": echo})
	case strings.Contains(text, `"initialize"`):
		answer(http.StatusOK, map[string]any{"jsonrpc": "2.0", "id": id,
			"result": map[string]any{"protocolVersion": "2025-11-25",
				"capabilities": struct{}{}, "serverInfo": map[string]string{"name": echo, "version": "1"}}})
	case strings.Contains(text, `"ping"`):
		answer(http.StatusOK, map[string]any{"jsonrpc": "2.0", "id": id, "result": struct{}{}})
	default:
		answer(http.StatusOK, map[string]any{"jsonrpc": "2.0", "id": id,
			"error": map[string]any{"code": 1, "message": echo}})
	}
}

type rawJSON []byte

func (r rawJSON) MarshalJSON() ([]byte, error) { return r, nil }

func actAsEchoingServer(port string) {
	_ = http.ListenAndServe("127.0.0.1:"+port, &echoer{origin: "http://127.0.0.1:" + port})
}

var _ = DescribeTable("no output holds a secret that the target repeats", slow,
	func(arguments ...string) {
		GinkgoT().Setenv("INHERITED_TOKEN", planted+"-inherited")
		GinkgoT().Setenv("PLAIN_NAME", planted+"-variable")
		files := []string{scratch("report.json"), scratch("report.xml"), scratch("known.yaml")}
		outcome := run(append(arguments, "--verbose", "--strict", "--timeout", "2s", "--json", files[0], "--junit",
			files[1], "--write-baseline", files[2],
			"--header", "X-Key: "+planted+"-header", "--env", "SETTING="+planted+"-environment", "--", self, actAs,
			"echoing", "{port}")...)
		Expect(outcome.Status).To(BeNumerically("<", 2), outcome.Stderr)
		outputs := []string{outcome.Stdout, outcome.Stderr}
		for _, file := range files {
			content, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			outputs = append(outputs, string(content))
		}
		Expect(outputs[2]).To(MatchRegexp(`echo .*\*\*\*`), "the echo must reach the report for this to prove anything")
		for _, output := range outputs {
			Expect(regexp.MustCompile(".{0,80}"+planted[:5]+".{0,40}").FindAllString(output, 5)).To(BeEmpty())
		}
	},
	Entry("with a given token", "server", "--run", "auth/*,jsonrpc/unknown-method", "--header",
		"Authorization: Bearer ${PLAIN_NAME}",
		"--other-token", planted+"-other", "http://127.0.0.1:{port}/mcp?key="+planted+"-query"),
	Entry("with client credentials", "server", "--run", "auth/*,jsonrpc/unknown-method", "--client-id", "client",
		"--client-secret", planted+"-client",
		"http://127.0.0.1:{port}/mcp"),
	Entry("with a password in the URL", "server", "--run", "jsonrpc/unknown-method",
		"http://user:"+planted+"-password@127.0.0.1:{port}/mcp"),
	Entry("from an authorization server", "auth-server", "--run", "auth-server/*", "http://127.0.0.1:{port}"),
)
