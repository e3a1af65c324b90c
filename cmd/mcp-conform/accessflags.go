package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const secretSources = "; ${VAR} is read from the environment, and @FILE from that file"

// secretFlags take a credential, or the place where one is.
var secretFlags = []string{"client-secret", "other-token"}

// accessFlags holds the flags that say how to get past authorization.
type accessFlags struct {
	given auth.Access
	login bool
}

// registerClient adds the flags that both a protected server and an authorization server take.
func (f *accessFlags) registerClient(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.given.ClientID, "client-id", "", "be the registered OAuth client `ID`")
	flags.StringVar(&f.given.ClientSecret, "client-secret", "", "the `SECRET` of --client-id"+secretSources)
	flags.StringVar(&f.given.RedirectURI, "redirect-uri", "", "the loopback `URL` that --client-id has registered")
	flags.StringVar(&f.given.Scope, "scope", "", "ask for these `SCOPES`, with spaces between them")
	flags.StringSliceVar(&f.given.AllowOrigins, "allow-origin", nil,
		"follow the target's URLs to `ORIGIN`, whose port may be * (repeatable)")
}

func (f *accessFlags) register(command *cobra.Command) {
	f.registerClient(command)
	flags := command.Flags()
	flags.BoolVar(&f.login, "login", false, "get a token by a login in your browser")
	flags.StringVar(&f.given.Issuer, "issuer", "",
		"get tokens from the issuer at `URL` (default: the one that the server names)")
	flags.StringVar(&f.given.ActAsIssuer, "act-as-issuer", "",
		"sign tokens as the issuer at `URL`, which the server is set up to trust")
	flags.StringVar(&f.given.OtherToken, "other-token", "", "the `TOKEN` of a second user"+secretSources)
}

// client reads the secrets, and checks the flags of registerClient.
func (f *accessFlags) client() (access auth.Access, err error) {
	access = f.given
	for i, value := range []*string{&access.ClientSecret, &access.OtherToken} {
		if *value == "" {
			continue
		}
		if *value, err = secretValue(*value); err != nil {
			return access, fmt.Errorf("--%s: %w", secretFlags[i], err)
		}
	}
	access.OtherToken = strings.TrimPrefix(access.OtherToken, "Bearer ")
	for _, origin := range access.AllowOrigins {
		parsed, err := url.Parse(strings.TrimSuffix(origin, ":*"))
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return access, fmt.Errorf("--allow-origin %q: want an origin such as https://auth.example.com", origin)
		}
	}
	if parsed, err := url.Parse(access.Resource); access.Resource != "" &&
		(err != nil || !parsed.IsAbs() || parsed.Fragment != "") {
		return access, fmt.Errorf("--resource %q: want the URL of an MCP server, without a fragment", access.Resource)
	}
	if access.ClientSecret != "" && access.ClientID == "" {
		return access, errors.New("--client-secret needs --client-id")
	}
	return access, nil
}

func (f *accessFlags) access(spec target.Spec) (auth.Access, error) {
	access, err := f.client()
	if err != nil {
		return access, err
	}
	if f.login {
		access.Login = func(address string) { _, _ = fmt.Fprintln(os.Stderr, "To log in, open", reports.Inert(address)) }
	}
	asksIssuer := f.login || access.ClientID != ""
	sources := len(slices.DeleteFunc([]bool{asksIssuer, access.ActAsIssuer != "",
		spec.Header.Get("Authorization") != ""}, func(set bool) bool { return !set }))
	switch transport, _ := spec.Transport(); {
	case sources > 1:
		return access, errors.New(
			"give one source of tokens: an Authorization header, --client-id or --login, or --act-as-issuer")
	case sources > 0 && (transport == wire.Stdio || transport == wire.Unix):
		return access, errors.New("stdio and Unix sockets carry no token; such a server takes its credentials from --env")
	case access.ClientID != "" && access.ClientSecret == "" && !f.login:
		return access, errors.New("--client-id needs --client-secret or --login")
	case access.Issuer != "" && !asksIssuer:
		return access, errors.New("--issuer needs --client-id or --login; to be the issuer, pass --act-as-issuer")
	}
	return access, nil
}
