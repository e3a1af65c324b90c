package monitor

import (
	"html"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Of a longer text only the two ends are searched.
const searchedBytes = 64 << 10

const (
	// fileText is the name of a file with its folders, which may hold spaces where its end is plain to see.
	fileText   = `[^\s"'()<>]+(?: [^\s"'()<>:]+){0,3}?`
	sourceText = `\.(?:[cm]?[jt]sx?|py|go|java|kt|cs|rb|php|rs)`
)

// runtimes hold the form of a frame, whose group is its file or function. A place in a source file alone is no frame,
// since compilers and linters report those.
var runtimes = []struct {
	name  string
	frame lazy.Pattern
}{
	{"Python", lazy.Regexp(`File "([^"<\n]+\.pyx?)",\s+line \d+,\s+in\s`)},
	{"Go", lazy.Regexp(`(?m)\)\n\s*(` + fileText + `\.go):\d+(?: \+0x[0-9a-f]+|$)|\n\t(\S+\.go):\d+(?:\n| \+0x)`)},
	{"Java", lazy.Regexp(`[\w$]\.[\w$<>]+\(([\w$]+\.(?:java|kt|scala|groovy)):\d+\)|` +
		`"fileName":\s*"([\w$]+\.(?:java|kt))",\s*"lineNumber":`)},
	{".NET", lazy.Regexp(`\bat [\w.<>|+` + "`" + `\[\],]+\([^()\n]*\) in (` + fileText + `):line \d+|` +
		`\n {3}at (\w+(?:\.[\w<>|+` + "`" + `\[\],]+){2,})\([^()\n]*\)`)},
	{"Ruby", lazy.Regexp(`([^\s"'()<>]+\.rb):\d+:in\s+['` + "`]")},
	{"PHP", lazy.Regexp(`#\d+ (` + fileText + `\.php)\(\d+\): |\bin (` + fileText + `\.php) on line \d+|` +
		`"file":\s*"([^"\n]+\.php)",\s*"line":\s*\d+,\s*"(?:function|trace)"`)},
	{"Rust", lazy.Regexp(`(?:panicked at (?:'[^\n]*', )?|\d+: [^\n]*::[^\n]*\n\s+at )(` + fileText + `\.rs):\d+`)},
	{"Node.js", lazy.Regexp(`\bat [^\n()]{1,200} \((node:[\w/]+|[^\n()]+` + sourceText + `)(?:\?[^\s():]*)?:\d+:\d+\)|` +
		`(?m:^)\s+at (?:async )?((?:node:|file:|/|[A-Za-z]:\\)[^\n()]+(?:` + sourceText + `|/[a-z_]+)):\d+:\d+`)},
}

var (
	// clue is in any text that the other patterns find something in, and is far cheaper to look for.
	clue         = lazy.Regexp(sourceText + `|node[:_]|-packages|\.cargo|\.m2|gems|pkg|\.scala|\.groovy|   at `)
	jsonEscape   = lazy.Regexp(`\\(?:u[0-9a-fA-F]{4}|["\\/nrt])`)
	lineBreakTag = lazy.Regexp(`(?i)<(?:br|/p|/li|/div|/tr|/h\d)\s*/?>`)
	otherTag     = lazy.Regexp(`(?i)</?(?:a|b|i|em|strong|span|code|pre|p|li|div|cite|td|tr|h\d)(?:\s[^<>]*)?>`)
	absolutePath = lazy.Regexp(`(?:^|[\s"'(\[=,]|file://)((?:/|[A-Za-z]:\\)[^\s"'()<>:,\]]+)`)
	installed    = lazy.Regexp(
		`./(?:node_modules|site-packages|dist-packages|go/pkg/mod|\.cargo/registry|\.m2/repository|gems/[\d.]+/gems)/.`)
	sourceFile = lazy.Regexp(sourceText + `$`)
)

// Failure is what a server has said about a request that it did not serve.
type Failure struct {
	// Text is JSON, HTML or plain text.
	Text []byte
	// Where words the answer for a finding, with nothing that the server has written.
	Where string
	// Asked returns the request. What that names, the server has not given away.
	Asked func() string
	// Scripts returns the absolute paths among the words of the server's command.
	Scripts func() []string
}

// Failure reports a stack trace, or a path of the server's own code. It names only the kind.
func (t Tap) Failure(f Failure) {
	if t.monitor == nil {
		return
	}
	if kind := f.internals(); kind != "" {
		text := f.Where + " holds " + kind
		t.Report(Internals, text, text)
	}
}

func (f Failure) internals() string {
	text := string(f.Text[:min(len(f.Text), searchedBytes)])
	if len(f.Text) > searchedBytes {
		text += string(f.Text[max(searchedBytes, len(f.Text)-searchedBytes):])
	}
	if !clue().MatchString(text) {
		return ""
	}
	// Undoing escapes spoils a Windows path that had none, so each layer is searched.
	layers := []string{withoutMarkup(text)}
	for range 2 {
		if text = unescaped(text); withoutMarkup(text) != layers[len(layers)-1] {
			layers = append(layers, withoutMarkup(text))
		}
	}
	asked := f.Asked()
	if decoded, err := url.PathUnescape(asked); err == nil {
		asked += decoded
	}
	asked = slashed(asked)
	for _, runtime := range runtimes {
		for _, layer := range layers {
			if len(unasked(runtime.frame, layer, asked)) > 0 {
				return "a " + runtime.name + " stack trace"
			}
		}
	}
	for _, layer := range layers {
		if slices.ContainsFunc(unasked(absolutePath, layer, asked), f.isOwn) {
			return "a path of the server's own code"
		}
	}
	return ""
}

// unasked returns the files that a pattern finds, other than those which the request names by their name or folder.
func unasked(pattern lazy.Pattern, text, asked string) (files []string) {
	const most = 200
	for _, found := range pattern().FindAllStringSubmatch(text, most) {
		file := strings.TrimRight(strings.TrimPrefix(slashed(strings.Join(found[1:], "")), "file://"), "./")
		named := strings.Contains(asked, path.Base(file))
		for folder := path.Dir(file); !named && strings.Count(folder, "/") > 1; folder = path.Dir(folder) {
			named = strings.Contains(asked, folder+`"`) || strings.Contains(asked, folder+`/"`)
		}
		if !named {
			files = append(files, file)
		}
	}
	return files
}

// isOwn takes no other path for the server's, since a server may well speak of the user's files.
func (f Failure) isOwn(file string) bool {
	if !sourceFile().MatchString(file) {
		return installed().MatchString(file) && path.Ext(file) != ""
	}
	return installed().MatchString(file) || slices.ContainsFunc(f.Scripts(), func(script string) bool {
		script = slashed(script)
		return sourceFile().MatchString(script) && strings.HasPrefix(file, path.Dir(script)+"/")
	})
}

var backslashes = lazy.Regexp(`\\+`)

func slashed(text string) string { return backslashes().ReplaceAllString(text, "/") }

func unescaped(text string) string {
	return jsonEscape().ReplaceAllStringFunc(text, func(escape string) string {
		if plain, err := strconv.Unquote(`"` + escape + `"`); err == nil {
			return plain
		}
		return escape[1:]
	})
}

func withoutMarkup(text string) string {
	text = otherTag().ReplaceAllString(lineBreakTag().ReplaceAllString(text, "\n"), "")
	return strings.NewReplacer("\u00a0", " ", "\r", "").Replace(html.UnescapeString(text))
}
