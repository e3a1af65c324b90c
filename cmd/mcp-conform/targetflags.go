package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

const maxBundleBytes = 16 << 20

var grpcMethodName = lazy.Regexp(`^/?[\w.]+/\w+$`)

// targetFlags holds the flags that say how to launch and reach a target.
type targetFlags struct {
	headers, env, allowLoad []string
	dir, ca, grpcMethod     string
	insecure                bool
	// template is nil for a command without --config-template.
	template *string
}

func (f *targetFlags) register(command *cobra.Command) {
	f.registerReach(command)
	command.Flags().StringSliceVar(&f.allowLoad, "allow-load", nil,
		"send floods and huge or slow input to `HOST`, which the URL or the command names, or to that server of --config")
}

func (f *targetFlags) registerReach(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.headers, "header", "H", nil,
		"send `'NAME: VALUE'` with each request; ${VAR} in VALUE is read from the environment, and a VALUE of @FILE "+
			"from that file (repeatable)")
	f.registerLaunch(command)
	flags.StringVar(&f.ca, "ca", "", "trust the PEM certificates in `FILE`, in place of the system's")
	flags.BoolVar(&f.insecure, "insecure", false, "accept any TLS certificate")
	flags.StringVar(&f.grpcMethod, "grpc-method", "",
		"call the gRPC tunnel at `/PACKAGE.SERVICE/METHOD` (default "+mcppb.TunnelMethod+")")
}

func (f *targetFlags) registerLaunch(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.env, "env", nil, "add `NAME=VALUE` to the environment of the command (repeatable)")
	flags.StringVar(&f.dir, "cwd", "", "start the command in `DIR`")
}

// place reads the arguments: a URL before --, a command after it, or both.
func (f *targetFlags) place(command *cobra.Command, arguments []string) (target.Spec, error) {
	spec := target.Spec{Env: f.env, Dir: f.dir, AllowLoad: f.allowLoad, GRPCMethod: f.grpcMethod}
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		arguments, spec.Command = arguments[:dash], arguments[dash:]
	}
	if len(arguments) > 1 {
		return spec, fmt.Errorf("want one URL, or a command after --, as in `%s -- node server.js`", command.CommandPath())
	}
	if len(arguments) == 1 {
		spec.URL = arguments[0]
	}
	if spec.URL == "" && !spec.Launched() {
		return spec, errors.New("no target: give a URL, or a command after --")
	}
	return spec, nil
}

// configure checks the flags against the target, and adds what they say.
func (f *targetFlags) configure(spec target.Spec) (target.Spec, error) {
	transport, err := spec.Transport()
	if err != nil {
		return spec, err
	}
	if spec.TLS, err = f.trust(); err != nil {
		return spec, err
	}
	switch {
	case spec.TLS != nil && !spec.Secure():
		return spec, errors.New("--ca and --insecure need a URL with TLS, such as https://")
	case f.grpcMethod != "" && (transport != wire.GRPC || !grpcMethodName().MatchString(f.grpcMethod)):
		return spec, errors.New("--grpc-method needs a grpc:// or grpcs:// URL, and a name such as /package.Service/Method")
	case transport == wire.Unix && len(f.headers) > 0:
		return spec, errors.New("a Unix socket carries no headers, so --header does not apply")
	case !spec.Launched() && (len(f.env) > 0 || f.dir != ""):
		return spec, errors.New("--env and --cwd need a command after --")
	case spec.URL == "" && len(f.headers) > 0:
		return spec, errors.New("--header needs a URL; a stdio server takes its credentials from --env")
	}
	// Errors give the place of a bad entry and not its text, which may be a secret.
	for i, entry := range f.env {
		if name, _, found := strings.Cut(entry, "="); !found || name == "" {
			return spec, fmt.Errorf("--env number %d: want NAME=VALUE", i+1)
		}
	}
	for i, line := range f.headers {
		name, source, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !found || !httpguts.ValidHeaderFieldName(name) {
			return spec, fmt.Errorf("--header number %d: want 'NAME: VALUE'", i+1)
		}
		value, err := secretValue(strings.TrimSpace(source))
		if err != nil {
			return spec, fmt.Errorf("--header %s: %w", name, err)
		}
		spec.Header.Add(name, value)
	}
	if f.template != nil {
		spec.Template, err = readTemplate(*f.template, spec)
	}
	return spec, err
}

// trust returns nil for the system's settings.
func (f *targetFlags) trust() (*tls.Config, error) {
	switch {
	case f.insecure && f.ca != "":
		return nil, errors.New("give either --ca or --insecure")
	case f.insecure:
		return &tls.Config{InsecureSkipVerify: true}, nil
	case f.ca == "":
		return nil, nil
	}
	pem, err := textfile.Read(f.ca, maxBundleBytes)
	if err != nil {
		return nil, fmt.Errorf("--ca: %s: %w", f.ca, err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--ca: %s holds no PEM certificate", f.ca)
	}
	return config, nil
}
