// Package lazy puts off work that would otherwise slow every start of the program, of which a run has hundreds.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern returns its regular expression.
type Pattern func() *regexp.Regexp

var patterns []Pattern

// Regexp compiles a pattern on its first use. It is for package-level variables only.
func Regexp(pattern string) Pattern {
	compile := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	patterns = append(patterns, compile)
	return compile
}

// CompileAll panics on a faulty pattern, so that a test finds it before a user does.
func CompileAll() {
	for _, compile := range patterns {
		compile()
	}
}
