package hostconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

const maxPathBytes = 32 << 10

// entry is the form that most hosts share, and that those of the others are put into.
type entry struct {
	switches
	Type          string         `json:"type"`
	Command       string         `json:"command"`
	Args          []scalar       `json:"args"`
	Env           settings       `json:"env"`
	EnvFile       string         `json:"envFile"`
	Cwd           string         `json:"cwd"`
	URL           string         `json:"url"`
	Headers       settings       `json:"headers"`
	HeadersHelper scalar         `json:"headersHelper"`
	OAuth         jsontext.Value `json:"oauth"`

	startupTimeout time.Duration
}

// scalar is text that may be written as a number or a boolean. Null is empty.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if kind := jsontext.Value(raw).Kind(); kind == '0' || kind == 't' || kind == 'f' {
		*s = scalar(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(s))
}

// settings are named values, which may be null.
type settings map[string]*scalar

func (s settings) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return s[name] == nil })
}

func (s scalar) is(word string) bool { return strings.EqualFold(strings.TrimSpace(string(s)), word) }

// duration returns zero for a member that is absent or of no use.
func (x *expansion) duration(member string, raw jsontext.Value, unit time.Duration) time.Duration {
	var text scalar
	if raw == nil || raw.Kind() == 'n' {
		return 0
	}
	_ = text.UnmarshalJSON(raw) // Any other kind is no number either.
	number, _ := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if length := number * float64(unit); length >= float64(time.Millisecond) && length <= float64(24*time.Hour) {
		return time.Duration(length)
	}
	x.warn(fmt.Sprintf("%q is ignored; want a number that comes to between 1 ms and a day", member))
	return 0
}

func (s *scope) server(listed hosted) Server {
	x := &expansion{scope: s, host: listed.host, doubtful: listed.doubtful}
	e, err := listed.host.read(x, listed.raw)
	references := fileReferences(listed.raw, listed.host)
	server := Server{Name: listed.name, Disabled: e.off(), StartupTimeout: e.startupTimeout,
		Files: s.filesOf(listed, references), Problem: err}
	if len(references) > maxValueFiles {
		server.Problem = fmt.Errorf("it refers to files more than %d times", maxValueFiles)
	}
	if server.Problem == nil {
		server.Spec, server.Problem = e.spec(x)
		server.Warnings = x.warnings
	}
	server.Spec.Secrets = x.secrets
	return server
}

// filesOf reads the entry apart from decode, which stops at the first flaw.
func (s scope) filesOf(listed hosted, references []string) (paths []string) {
	var e struct {
		EnvFile string `json:"envFile"`
	}
	// The entry's Problem says what is wrong.
	_ = json.Unmarshal(listed.raw, &e, lenient, json.MatchCaseInsensitiveNames(true))
	// A path is known even after the config has spent its share.
	s.spent, s.valueFiles = maxSpentBytes-maxPathBytes, map[string]valueFile{}
	add := func(folder, written string) {
		x := expansion{scope: &s, host: listed.host}
		if path := x.inFolder(folder, written); written != "" && x.err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	add(s.workspace, e.EnvFile)
	for _, written := range references {
		add(s.folder, written)
	}
	return paths
}

func (e entry) spec(x *expansion) (spec target.Spec, err error) {
	e.Command, e.URL = strings.TrimSpace(e.Command), strings.TrimSpace(e.URL)
	kind := strings.ToLower(strings.TrimSpace(e.Type))
	if kind == "local" {
		kind = "stdio"
	}
	switch {
	case e.Command != "" && (kind == "stdio" || kind == "" && e.URL == ""):
		spec, err = e.launched(x)
	case e.URL != "" && kind != "stdio" && (kind != "" || e.Command == ""):
		spec, err = e.remote(x, kind)
	default:
		err = errors.New(`want either a "command" or a "url", and a "type" that agrees with it`)
	}
	if x.err != nil {
		return spec, x.err
	}
	return spec, err
}
