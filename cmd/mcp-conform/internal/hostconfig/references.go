package hostconfig

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// bracedPattern leaves alone what no host expands, such as a shell's ${1} or ${name%.txt}. A default that is never
	// closed matches too, or each search would read it to its end again.
	bracedPattern = `\$\{(?:(?:env|input|command|config|workspaceFolder):)?(?:/|[A-Za-z_][\w.-]*)(?:\}|:-[^}]*\}?)`
	barePattern   = `\$[A-Za-z_]\w*`
	envPattern    = `\{env:[^{}]+\}`
)

var (
	braced       = lazy.Regexp(bracedPattern)
	bare         = lazy.Regexp(barePattern)
	bracedOrBare = lazy.Regexp(bracedPattern + `|` + barePattern)
	// bracedOrFile takes no shell's ${file:0:3} or ${file:=x} for a path.
	bracedOrFile  = lazy.Regexp(bracedPattern + `|\$\{file:[\pL_~./\\][^{}]*\}`)
	withoutDollar = lazy.Regexp(envPattern + `|\{file:(?:` + envPattern + `|[^{}])+\}`)
)

// reference is a variable in the text of an entry, in the syntax of any host.
type reference struct {
	text, source, name string
	fallback           string
	hasFallback        bool
	// bare is set for $NAME, which may as well be meant for a shell or be a part of a password.
	bare bool
}

func parseReference(text string) (r reference, ok bool) {
	r.text = text
	inner, braces := strings.CutPrefix(strings.TrimPrefix(text, "$"), "{")
	inner, closed := strings.CutSuffix(inner, "}")
	if path, isFile := strings.CutPrefix(inner, "file:"); isFile && !strings.HasPrefix(path, "-") {
		r.source, r.name = "file", path
		return r, true
	}
	r.bare = !braces
	r.name, r.fallback, r.hasFallback = strings.Cut(inner, ":-")
	if source, name, found := strings.Cut(r.name, ":"); found {
		r.source, r.name = source, name
	}
	return r, braces == closed
}

// plainName does not match a token, which people paste where the name of its variable belongs.
var plainName = lazy.Regexp(`^[A-Z]{1,12}\d?(_[A-Z\d]{1,16}){0,8}$`)

func describeVariable(name, member string) string {
	if plainName().MatchString(name) {
		return fmt.Sprintf("the environment variable %s of %.80q", name, member)
	}
	return fmt.Sprintf("an environment variable that %.80q names", member)
}
