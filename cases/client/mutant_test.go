package client_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/client/driver"
	"github.com/mcp-conform/mcp-conform/refimpl/client/official"
)

// filter sees each line that passes in one direction and returns what goes on; "" drops it.
// Through back it may write to where the line came from.
type filter func(line string, back func(string)) string

// mutant is the reference client with one fault, and the finding that one case must make of it.
type mutant struct {
	// Case is an id without its "client/".
	Case string
	// Fault tells mutants of one case apart.
	Fault string
	// Says is part of what the finding must observe, so that the case fails for the stated reason.
	Says string
	// Sent is part of what the finding must say was sent. It pins an outcome that any input could have.
	Sent string
	// Warns is set if the finding is a warn, not a fail.
	Warns bool
	// On and At default to the first transport and the newest revision that the case admits.
	On wire.Transport
	At message.Revision
	// Official runs the client under the official contract, where only Limits has an effect.
	Official bool
	// Declare holds limits that the client applies and the harness is told of. Without any, limits are measured.
	Declare limits.Values
	// Options changes how the harness runs.
	Options func(*harness.Options)

	// Limits changes the values that the client applies, behind the back of what it declares.
	Limits func(limits.Values) limits.Values
	// Client changes the options that each connection starts from.
	Client func(*client.Options)
	// Commands and Outcomes filter the lines to and from the driver.
	Commands, Outcomes filter
	// Out and In filter the lines to and from a stdio server.
	Out, In filter
	// ToModel and FromModel filter the bodies between a host and its model.
	ToModel, FromModel filter
	// Shim takes the place of a stdio server's command, which it gets to run. It sees the client's signals.
	Shim func(server *exec.Cmd)
	// HTTP carries each request of the client.
	HTTP func(r *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error)
}

func (m mutant) name() string { return m.Case + ": " + m.Fault }

var (
	// mutants must each be caught by their case. Clients with no Case are for other specs.
	mutants []mutant
	// pristine has no fault.
	pristine = mutant{Fault: "none"}
	// unmutated has none either, but hides its limits as a mutant does.
	unmutated = mutant{Fault: "none, as a twin"}
	_         = register(pristine, unmutated)
)

func register(more ...mutant) bool {
	mutants = append(mutants, more...)
	return true
}

func mutantOf(argument string) mutant {
	part, err := gate.ParsePart(argument)
	must(err)
	m := mutants[slices.IndexFunc(mutants, func(m mutant) bool { return m.name() == part.Name })]
	m.Declare = part.Declare
	return m
}

func must(err error) {
	if err != nil {
		_, _ = fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func self(arguments ...string) []string {
	binary, err := os.Executable()
	must(err)
	return append([]string{binary}, arguments...)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// playing is the command that has this binary play one of the client's parts.
func (m mutant) playing(part string) []string {
	return self(part, gate.Part{Name: m.name(), Declare: m.Declare}.Argument())
}

// drive takes the arguments of `mcp-conform ref client`, of a recipe, or of a command that makes one call.
func (m mutant) drive(arguments []string) {
	options := client.Options{Limits: m.Declare}
	if m.Limits != nil {
		options.Limits = m.Limits(options.Limits)
	}
	if len(arguments) == 1 {
		must(official.Run(context.Background(), arguments[0], options.Limits))
		os.Exit(0)
	}
	if m.HTTP != nil {
		options.WrapHTTP = func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) { return m.HTTP(r, next.RoundTrip) })
		}
	}
	if m.Client != nil {
		m.Client(&options)
	}
	if len(arguments) > 0 {
		if arguments[0] == callOnce {
			m.callOnce(arguments[1], arguments[2], arguments[3], options)
		} else {
			m.host(arguments[len(arguments)-1], options)
		}
		os.Exit(0)
	}
	commands, toDriver := io.Pipe()
	fromDriver, answers := io.Pipe()
	noteChecks, outcomes := m.sparingChecks()
	go between(fromDriver, toDriver, chain(noteChecks, m.Commands, m.insertShim), chain(m.hideLimits, outcomes))
	must(driver.Serve(context.Background(), commands, answers, options))
	os.Exit(0)
}

// sparingChecks keeps Outcomes from the errors with which a run checks the driver, since it stands for a fault of the
// client. Only a mutant that says something of no case is a faulty driver.
func (m mutant) sparingChecks() (commands, outcomes filter) {
	if m.Case == "" && m.Says != "" {
		return nil, m.Outcomes
	}
	spared, previous := map[string]bool{}, ""
	commands = func(line string, _ func(string)) string {
		if strings.Contains(previous, "no-such-command") || toNowhere.MatchString(line) {
			spared[idOf(line)] = true
		}
		previous = line
		return line
	}
	return commands, func(line string, back func(string)) string {
		if len(line) < 1<<10 && (spared[idOf(line)] || strings.Contains(line, `"not connected"`)) {
			return line
		}
		return chain(m.Outcomes)(line, back)
	}
}

var toNowhere = regexp.MustCompile(`127\.0\.0\.1:0/|no-such-server`)

// hideLimits leaves the harness with what Declare tells it.
func (m mutant) hideLimits(line string, _ func(string)) string {
	if get(line, "event").Text() != "ready" || m.name() == pristine.name() {
		return line
	}
	return strings.Replace(edit(line, func(ready object) { delete(ready, "limits") }), `"limits",`, "", 1)
}

func (m mutant) shimmed() bool { return m.In != nil || m.Out != nil || m.Shim != nil }

func (m mutant) insertShim(line string, _ func(string)) string {
	if !get(line, "command").Exists() || !m.shimmed() {
		return line
	}
	return edit(line, func(connect object) {
		command := m.playing(playShim)
		for _, word := range connect["command"].([]any) {
			command = append(command, word.(string))
		}
		connect["command"] = command
	})
}

// shim stands between the client and its stdio server.
func (m mutant) shim(command []string) {
	server := exec.Command(command[0], command[1:]...)
	if m.Shim != nil {
		server.Stdin, server.Stdout = os.Stdin, os.Stdout
		m.Shim(server)
		os.Exit(0)
	}
	toServer, err := server.StdinPipe()
	must(err)
	fromServer, err := server.StdoutPipe()
	must(err)
	must(server.Start())
	between(fromServer, toServer, m.Out, m.In)
	os.Exit(0)
}

// between passes lines between this process's standard streams and an inner peer, until the peer's output ends.
func between(fromInner io.Reader, toInner io.WriteCloser, inward, outward filter) {
	writer := func(w io.Writer) func(string) {
		var mu sync.Mutex
		return func(line string) {
			mu.Lock()
			defer mu.Unlock()
			_, _ = io.WriteString(w, line+"\n")
		}
	}
	in, out := writer(toInner), writer(os.Stdout)
	// The two filters of a mutant may share state.
	var filtering sync.Mutex
	pass := func(from io.Reader, through filter, on, back func(string)) {
		for lines := bufio.NewReader(from); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			filtering.Lock()
			line = chain(through)(strings.TrimSuffix(line, "\n"), back)
			filtering.Unlock()
			if line != "" {
				on(line)
			}
		}
	}
	go func() {
		pass(os.Stdin, inward, in, out)
		_ = toInner.Close()
	}()
	pass(fromInner, outward, out, in)
}

func chain(filters ...filter) filter {
	return func(line string, back func(string)) string {
		for _, f := range filters {
			if f != nil && line != "" {
				line = f(line, back)
			}
		}
		return line
	}
}

type object = map[string]any

func get(line string, path ...string) message.JSON {
	return message.JSON{Raw: []byte(line)}.Get(path...)
}

func edit(line string, change func(object)) string {
	var value object
	must(json.Unmarshal([]byte(line), &value))
	change(value)
	text, err := json.Marshal(value, json.Deterministic(true))
	must(err)
	return string(text)
}

// replace rewrites what matches a regular expression.
func replace(pattern, replacement string) filter {
	return func(line string, _ func(string)) string {
		return regexp.MustCompile(pattern).ReplaceAllString(line, replacement)
	}
}

// when applies a filter to the lines that hold a text.
func when(text string, f filter) filter {
	return func(line string, back func(string)) string {
		if strings.Contains(line, text) {
			return f(line, back)
		}
		return line
	}
}

func drop(string, func(string)) string { return "" }

func crash(string, func(string)) string {
	os.Exit(3)
	return ""
}

// failInstead turns a response into an error, as a client that cannot take it would report.
func failInstead(line string, _ func(string)) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"cannot read it"}}`, get(line, "id").Raw)
}
