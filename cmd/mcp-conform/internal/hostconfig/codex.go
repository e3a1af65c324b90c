package hostconfig

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const codexKey = "mcp_servers"

type codexEntry struct {
	switches
	Command           string            `json:"command"`
	Args              []scalar          `json:"args"`
	Env               settings          `json:"env"`
	EnvVars           []forwarded       `json:"env_vars"`
	Cwd               string            `json:"cwd"`
	URL               string            `json:"url"`
	BearerToken       scalar            `json:"bearer_token"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var"`
	HTTPHeaders       settings          `json:"http_headers"`
	EnvHTTPHeaders    map[string]string `json:"env_http_headers"`
	HTTPHeadersHelper scalar            `json:"http_headers_helper"`
	OAuth             jsontext.Value    `json:"oauth"`
	StartupTimeoutSec jsontext.Value    `json:"startup_timeout_sec"`
	StartupTimeoutMs  jsontext.Value    `json:"startup_timeout_ms"`
}

// forwarded is a variable that a server inherits. It is written as its name, or as a table.
type forwarded struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

func (f *forwarded) UnmarshalJSON(raw []byte) error {
	if jsontext.Value(raw).Kind() == '"' {
		return json.Unmarshal(raw, &f.Name)
	}
	type table forwarded
	return json.Unmarshal(raw, (*table)(f))
}

// readCodex puts the values of variables straight into the entry, since Codex expands no text.
func readCodex(x *expansion, raw []byte) (entry, error) {
	var c codexEntry
	err := decode(raw, &c)
	e := entry{switches: c.switches, Command: c.Command, Args: c.Args, Cwd: c.Cwd, URL: c.URL, OAuth: c.OAuth,
		startupTimeout: cmp.Or(x.duration("startup_timeout_sec", c.StartupTimeoutSec, time.Second),
			x.duration("startup_timeout_ms", c.StartupTimeoutMs, time.Millisecond))}
	switch {
	case err != nil:
	case c.BearerToken != "":
		err = errors.New(`"bearer_token" is refused by Codex; name a variable in "bearer_token_env_var"`)
	case c.URL != "":
		e.Headers, err = c.headers(x)
	default:
		e.Env, err = c.environment(x)
	}
	return e, cmp.Or(x.err, err)
}

func (c codexEntry) environment(x *expansion) (settings, error) {
	env := settings{}
	for _, variable := range c.EnvVars {
		if variable.Source != "" && variable.Source != "local" {
			return nil, errors.New(`"env_vars" takes a variable from a source other than this machine`)
		}
		if _, set := os.LookupEnv(variable.Name); set {
			env[variable.Name] = new(scalar(x.counted(x.fromEnvironment(variable.Name))))
		} else {
			x.warn(describeVariable(variable.Name, "env_vars") + " is not set")
		}
	}
	maps.Copy(env, c.Env)
	return env, nil
}

func (c codexEntry) headers(x *expansion) (settings, error) {
	if c.HTTPHeadersHelper != "" {
		x.warn(`"http_headers_helper" is not run; put its headers in "env_http_headers"`)
	}
	headers := settings{}
	for _, name := range c.HTTPHeaders.names() {
		headers[http.CanonicalHeaderKey(name)] = c.HTTPHeaders[name]
	}
	for _, name := range slices.Sorted(maps.Keys(c.EnvHTTPHeaders)) {
		variable := c.EnvHTTPHeaders[name]
		if value := x.counted(x.fromEnvironment(variable)); strings.TrimSpace(value) != "" {
			headers[http.CanonicalHeaderKey(name)] = new(scalar(value))
		} else {
			x.warn(describeVariable(variable, "env_http_headers") + " has no value, so its header is left out")
		}
	}
	if c.BearerTokenEnvVar != "" {
		token := x.counted(x.fromEnvironment(c.BearerTokenEnvVar))
		if token == "" {
			return nil, errors.New(describeVariable(c.BearerTokenEnvVar, "bearer_token_env_var") + " has no value")
		}
		headers["Authorization"] = new(scalar("Bearer " + token))
	}
	return headers, nil
}
