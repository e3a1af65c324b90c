package message

import (
	"regexp"
	"slices"
	"strings"
)

const tokenText = "[\\w!#$%&'*+.^`|~-]+"

var (
	// challengePart is a parameter, or else a bare word, which begins a challenge: RFC 9110, section 11.6.1.
	// An unquoted value may hold more than a token, as servers write URLs that way.
	challengePart = regexp.MustCompile(`(` + tokenText + `)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)
	quotedPair    = regexp.MustCompile(`\\(.)`)
)

// Challenge returns the parameters of the reply's Bearer challenge by their names in lower case, or nil if it has none.
func (r Reply) Challenge() map[string]string {
	const name = "WWW-Authenticate"
	return parseChallenge(slices.Concat(r.Header.Values(name), r.Trailer.Values(name)))
}

// parseChallenge returns the parameters of the Bearer challenge in WWW-Authenticate lines, or nil if there is none.
// Their names are in lower case.
func parseChallenge(lines []string) (parameters map[string]string) {
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(lines, ", "), -1) {
		switch name, isScheme := strings.ToLower(part[1]), part[0] == part[1]; {
		case isScheme && parameters != nil:
			return parameters
		case isScheme && name == "bearer":
			parameters = map[string]string{}
		case parameters != nil:
			parameters[name] = quotedPair.ReplaceAllString(part[2], "$1") + part[3]
		}
	}
	return parameters
}
