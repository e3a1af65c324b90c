package oauth

import (
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

// Challenge is what a server's WWW-Authenticate fields ask of a token.
type Challenge struct {
	MetadataURL string
	Scopes      []string
	// StepUp is set if the token is good, but lacks a scope.
	StepUp bool
	// Nonce is set if all that the server wants is a proof with its nonce.
	Nonce bool
}

// element matches the next scheme, with its token68 if it has one, or the next parameter (RFC 9110, section 11.6.1).
// An unquoted value may hold more than a token does, since servers send bare URLs.
var element = sync.OnceValue(func() *regexp.Regexp {
	const token = "[!#$%&'*+.^_`|~0-9A-Za-z-]+"
	const parameter = `(` + token + `)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^\s,"=][^\s,"]*))`
	return regexp.MustCompile(`^[\s,]*(?:` + parameter + `|(` + token + `)(?: +[\w.~+/-]+=*[ \t]*(?:,|$))?)`)
})

var quotedPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(.)`) })

// ParseChallenge reads the Bearer challenge. For a client whose tokens are bound, the DPoP challenge goes before it.
func ParseChallenge(header http.Header, bound bool) Challenge {
	parameters := parametersOf("Bearer", header)
	if bound {
		maps.Copy(parameters, parametersOf(dpop.Name, header))
	}
	return Challenge{MetadataURL: parameters["resource_metadata"], Scopes: strings.Fields(parameters["scope"]),
		StepUp: parameters["error"] == "insufficient_scope", Nonce: bound && parameters["error"] == wantsNonce}
}

// parametersOf reads the first challenge of a scheme, among those of any others.
func parametersOf(wanted string, header http.Header) map[string]string {
	parameters := map[string]string{}
	within := false
	for rest := strings.Join(header.Values("WWW-Authenticate"), ","); ; {
		match := element().FindStringSubmatch(rest)
		if match == nil || within && match[4] != "" {
			break
		}
		rest = rest[len(match[0]):]
		if name, quoted, bare, scheme := match[1], match[2], match[3], match[4]; scheme != "" {
			within = strings.EqualFold(scheme, wanted)
		} else if within {
			parameters[strings.ToLower(name)] = quotedPair().ReplaceAllString(quoted, "$1") + bare
		}
	}
	return parameters
}
