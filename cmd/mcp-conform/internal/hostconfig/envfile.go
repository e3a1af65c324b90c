package hostconfig

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const quotes = "\"'`"

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	escapes    = strings.NewReplacer(`\n`, "\n", `\r`, "\r")
)

// parseEnv gives the values that VS Code would, so nothing is expanded. It goes further in two ways: a quoted value
// may span lines, and a line that VS Code would drop is an error, since the server would lack a variable.
func parseEnv(text string) (map[string]string, error) {
	text = lineBreaks.Replace(text)
	variables := map[string]string{}
	for rest := text; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		if line = trim(line); line != "" && line[0] != '#' {
			name, value, next, err := assignment(rest)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
			}
			variables[name], after = value, next
		}
		rest = after
	}
	return variables, nil
}

// assignment reads the variable with which a text begins, and returns the lines after it.
func assignment(text string) (name, value, rest string, err error) {
	line, _, _ := strings.Cut(text, "\n")
	separator := strings.IndexAny(line, "=:")
	words := strings.Fields(trim(line[:max(separator, 0)]))
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.ContainsAny(words[0], quotes+"#") {
		return "", "", "", errors.New("want NAME=VALUE, or a comment that begins with #")
	}
	name = words[0]
	value, rest, err = readValue(text[separator+1:])
	if err == nil && (strings.ContainsRune(name+value, 0) || !utf8.ValidString(name) || !utf8.ValidString(value)) {
		err = errors.New("it is not text; save the file as UTF-8")
	}
	return name, value, rest, err
}

func readValue(text string) (value, rest string, err error) {
	line, rest, _ := strings.Cut(text, "\n")
	value = withoutComment(line)
	if value == "" || !isQuote(value[0]) || enclosed(value) || closingQuote(value) > 0 {
		return unquote(value), rest, nil
	}
	text = text[strings.IndexByte(text, value[0]):]
	end := closingQuote(text)
	line, rest, _ = strings.Cut(text[end+1:], "\n")
	// Text after the quote shows that it opens the value of a later line.
	if end < 0 || withoutComment(line) != "" {
		return "", "", errors.New("the quote that opens the value is not closed")
	}
	return unquote(text[:end+1]), rest, nil
}

// withoutComment cuts at the first # outside quotes, even in the middle of a word.
func withoutComment(line string) string {
	for i := 0; i < len(line); i++ {
		if line[i] == '#' {
			return trim(line[:i])
		}
		if isQuote(line[i]) {
			length := closingQuote(line[i:])
			if length < 0 {
				break
			}
			i += length
		}
	}
	return trim(line)
}

// closingQuote finds the partner of the quote with which a text begins, or returns -1.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] && text[i-1] != '\\' {
			return i
		}
	}
	return -1
}

func unquote(value string) string {
	switch {
	case !enclosed(value):
		return value
	case value[0] == '"':
		return escapes.Replace(value[1 : len(value)-1])
	}
	return value[1 : len(value)-1]
}

func enclosed(value string) bool {
	return len(value) > 1 && isQuote(value[0]) && value[len(value)-1] == value[0]
}

func isQuote(c byte) bool { return strings.IndexByte(quotes, c) >= 0 }

// trim also takes the byte-order mark that is left where two files were joined.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}
