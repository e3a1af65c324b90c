package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	shellSafe    = lazy.Regexp(`^[\w@%+=:,./-]+$`)
	variableName = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_]*$`)
	notInName    = lazy.Regexp(`[^A-Za-z0-9]+`)
)

// shellLine writes words for a POSIX shell, with a variable in the place of each hidden part.
// The shell refuses to run the line while one of them is not set.
func shellLine(words []secret.Word) string {
	names, line := variables{}, make([]string, len(words))
	for i, word := range words {
		literal := ""
		for _, part := range asVariables(word) {
			// Reports spell control characters as escapes, which a pasted line would not turn back.
			if !part.Hidden && reports.Inert(part.Text) == part.Text {
				literal += part.Text
				continue
			}
			if literal != "" {
				line[i] += shellWord(literal)
			}
			line[i], literal = line[i]+reference(names.nameOf(part)), ""
		}
		if literal != "" || line[i] == "" {
			line[i] += shellWord(literal)
		}
	}
	return strings.Join(line, " ")
}

func reference(variable string) string { return `"${` + variable + `:?}"` }

func upperName(name string) string {
	return strings.ToUpper(strings.Trim(notInName().ReplaceAllString(name, "_"), "_"))
}

func shellWord(text string) string {
	if shellSafe().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// asVariables hides more of a word where a variable holds just that, as the user's shell is likely to have filled it in.
func asVariables(word secret.Word) secret.Word {
	first := slices.IndexFunc(word, func(part secret.Part) bool { return part.Hidden })
	for start := 0; start <= first; start++ {
		var rest strings.Builder
		for _, part := range word[start:] {
			rest.WriteString(part.Text)
		}
		if holderOf(rest.String(), "") != "" {
			return append(word[:start:start], secret.Part{Text: rest.String(), Hidden: true, Name: word[first].Name})
		}
	}
	return word
}

// holderOf returns a variable of this process that has the value, the preferred one if it does.
func holderOf(value, preferred string) string {
	if os.Getenv(preferred) == value && variableName().MatchString(preferred) {
		return preferred
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if name, held, _ := strings.Cut(entry, "="); held == value && variableName().MatchString(name) {
			return name
		}
	}
	return ""
}

// variables holds the value that each name stands for in one line.
type variables map[string]string

func (v variables) nameOf(part secret.Part) string {
	wanted := part.Name
	if !variableName().MatchString(wanted) || strings.ToUpper(wanted) != wanted {
		wanted = upperName(wanted)
	}
	if holder := holderOf(part.Text, wanted); holder != "" {
		return holder
	}
	if !variableName().MatchString(wanted) || len(wanted) == 1 {
		wanted = ""
	}
	wanted = cmp.Or(wanted, "MCP_ARGUMENT")
	for n, name := 2, wanted; ; n, name = n+1, fmt.Sprintf("%s_%d", wanted, n) {
		_, set := os.LookupEnv(name)
		if value, taken := v[name]; !set && (!taken || value == part.Text) {
			v[name] = part.Text
			return name
		}
	}
}
