package hostconfig

import (
	"cmp"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Each host's members are decoded for that host alone, since another may use the same name for something else.

func readCommon(_ *expansion, raw []byte) (e entry, err error) {
	err = decode(raw, &e)
	return e, err
}

func readGemini(x *expansion, raw []byte) (entry, error) {
	var e struct {
		entry
		HTTPURL string         `json:"httpUrl"`
		Timeout jsontext.Value `json:"timeout"`
	}
	err := decode(raw, &e)
	if e.HTTPURL != "" {
		e.URL, e.Type = e.HTTPURL, "http"
	}
	if e.URL != "" && !scalar(e.Type).is("stdio") {
		e.Command = ""
	}
	e.startupTimeout = x.duration("timeout", e.Timeout, time.Millisecond)
	return e.entry, err
}

func readWindsurf(_ *expansion, raw []byte) (entry, error) {
	var e struct {
		entry
		ServerURL string `json:"serverUrl"`
	}
	err := decode(raw, &e)
	e.URL = cmp.Or(e.ServerURL, e.URL)
	return e.entry, err
}

func readOpencode(x *expansion, raw []byte) (entry, error) {
	var o struct {
		switches
		Type        scalar         `json:"type"`
		Command     []scalar       `json:"command"`
		Environment settings       `json:"environment"`
		Env         jsontext.Value `json:"env"`
		Cwd         string         `json:"cwd"`
		URL         string         `json:"url"`
		Headers     settings       `json:"headers"`
		OAuth       jsontext.Value `json:"oauth"`
		Timeout     jsontext.Value `json:"timeout"`
	}
	err := decode(raw, &o)
	e := entry{switches: o.switches, Type: string(o.Type), Env: o.Environment, Cwd: o.Cwd, URL: o.URL,
		Headers: o.Headers, OAuth: o.OAuth, startupTimeout: x.duration("timeout", o.Timeout, time.Millisecond)}
	if o.Type.is("remote") {
		e.Type = ""
	} else if len(o.Command) > 0 {
		e.Command, e.Args = string(o.Command[0]), o.Command[1:]
	}
	if o.Env != nil {
		x.warn(`"env" is ignored; opencode calls it "environment"`)
	}
	return e, err
}

func readZed(_ *expansion, raw []byte) (entry, error) {
	var z struct {
		switches
		Command  jsontext.Value `json:"command"`
		Args     []scalar       `json:"args"`
		Env      settings       `json:"env"`
		URL      string         `json:"url"`
		Headers  settings       `json:"headers"`
		OAuth    jsontext.Value `json:"oauth"`
		Settings jsontext.Value `json:"settings"`
	}
	err := decode(raw, &z)
	e := entry{switches: z.switches, Args: z.Args, Env: z.Env, URL: z.URL, Headers: z.Headers, OAuth: z.OAuth}
	if err != nil {
		return e, err
	}
	if z.Command.Kind() == '{' {
		var old struct {
			Command struct {
				Path string   `json:"path"`
				Args []scalar `json:"args"`
				Env  settings `json:"env"`
			} `json:"command"`
		}
		err = decode(raw, &old)
		e.Command, e.Args, e.Env = old.Command.Path, old.Command.Args, old.Command.Env
	} else {
		var flat struct {
			Command string `json:"command"`
		}
		err = decode(raw, &flat)
		e.Command = flat.Command
	}
	if err == nil && e.Command == "" && e.URL == "" && z.Settings != nil {
		err = errors.New("a Zed extension starts this server, and its command is not in the file; " +
			"test it with `server -- COMMAND`")
	}
	return e, err
}
