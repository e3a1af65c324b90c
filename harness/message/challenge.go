package message

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const tokenText = "[\\w!#$%&'*+.^`|~-]+"

var (
	// challengePart is a parameter, or else a bare word, which begins a challenge: RFC 9110, section 11.6.1.
	// An unquoted value may hold more than a token, as servers write URLs that way.
	challengePart = lazy.Regexp(`(` + tokenText + `)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)
	quotedPair    = lazy.Regexp(`\\(.)`)
)

// Challenge is ChallengeOf for Bearer, or else for DPoP, which is all that a server with only bound tokens sends.
func (r Reply) Challenge() map[string]string {
	if parameters := r.ChallengeOf("Bearer"); parameters != nil {
		return parameters
	}
	return r.ChallengeOf("DPoP")
}

// ChallengeOf returns the parameters of a scheme's challenge by their names in lower case, or nil if there is none.
func (r Reply) ChallengeOf(scheme string) (parameters map[string]string) {
	const field = "WWW-Authenticate"
	lines := slices.Concat(r.Header.Values(field), r.Trailer.Values(field))
	for _, part := range challengePart().FindAllStringSubmatch(strings.Join(lines, ", "), -1) {
		switch name, isScheme := strings.ToLower(part[1]), part[0] == part[1]; {
		case isScheme && parameters != nil:
			return parameters
		case isScheme && strings.EqualFold(name, scheme):
			parameters = map[string]string{}
		case parameters != nil:
			parameters[name] = quotedPair().ReplaceAllString(part[2], "$1") + part[3]
		}
	}
	return parameters
}
