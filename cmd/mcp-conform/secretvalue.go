package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const maxHeaderValueBytes = 64 << 10

var variableReference = lazy.Regexp(`\$\{(\w+)\}`)

// secretValue resolves @FILE or ${VAR} to a value that a header can carry.
func secretValue(source string) (value string, err error) {
	if path, fromFile := strings.CutPrefix(source, "@"); fromFile {
		text, err := textfile.Read(path, 2*maxHeaderValueBytes)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		value = string(text)
	} else {
		value = variableReference().ReplaceAllStringFunc(source, func(reference string) string {
			name := reference[2 : len(reference)-1]
			if os.Getenv(name) == "" {
				err = fmt.Errorf("the environment variable %s is empty or not set", name)
			}
			return strings.TrimSpace(os.Getenv(name))
		})
	}
	switch value = strings.TrimSpace(value); {
	case err != nil:
		return "", err
	case value == "":
		return "", errors.New("the value is empty")
	case len(value) > maxHeaderValueBytes:
		return "", errors.New("the value is longer than 64 KiB")
	case !httpguts.ValidHeaderFieldValue(value):
		return "", errors.New("the value must be one line, with no control character")
	}
	return value, nil
}
