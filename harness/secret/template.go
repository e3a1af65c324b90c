package secret

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// A config may be in any of the common formats, so it is not parsed.
var (
	templateWord    = lazy.Regexp(`[^\s"',\[\]{}]*[^\s"',\[\]{}:=]`)
	templateSetting = lazy.Regexp(`([\w.-]+)["']?[ \t]*[:=][ \t]*("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'{\[/][^\r\n,}]*)`)
)

// template judges each word of a config as that of a command, and each value as that of a variable.
func (j Judge) template(text string) []Word {
	words := j.Command(templateWord().FindAllString(text, -1))
	for _, match := range templateSetting().FindAllStringSubmatch(text, -1) {
		name, value := match[1], strings.TrimSpace(match[2])
		words = append(words, j.Setting(name+"="+strings.Trim(value, `"'`)))
		if decoded, err := jsontext.AppendUnquote(nil, value); err == nil {
			words = append(words, j.Setting(name+"="+string(decoded)))
		}
	}
	return words
}
