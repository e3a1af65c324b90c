package secret

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	// credentialWords name a value that is secret, unless one of the settingWords ends the name.
	credentialWords = strings.Fields(`auth authorization bearer cookie credential credentials creds key keys license otp
		pass passphrase pat pin private pw pwd salt session sig signature`)
	credentialStem = lazy.Regexp(`token([^si]|$)|secret|passw|apikey`)
	// settingWords end the name of a value that says how or where to run.
	settingWords = strings.Fields(`addr address count debug dir directory enabled endpoint env environment file format
		home host hostname lang level limit locale method mode ms path port profile region root seconds size sock socket
		timeout transport ttl type uri url version`)
	// commonValues are what settings are commonly set to.
	commonValues = strings.Fields(`all app auto client debug default dev development disabled enabled error false grpc
		http https info json latest local localhost main mcp none null off prod production quiet readonly server silent sse
		staging stdio streamable-http streamablehttp test text trace true unix utf-8 utf8 verbose warn warning websocket yes`)
	// publicNames are variables that systems, package managers and CI servers set, and that hold no secret.
	// Each is spelt out, since a name that only begins like one of them may be anybody's.
	publicNames = lazy.Regexp(`(?i)^(_|OLDPWD|PATH|PATHEXT|HOME|USER|USERNAME|LOGNAME|HOSTNAME|SHELL|SHLVL|` +
		`TERM|TERMINFO|TERM_PROGRAM(_VERSION)?|COLORTERM|LS_COLORS|COLUMNS|LINES|LANG|LANGUAGE|TZ|TMPDIR|TEMP|TMP|` +
		`LC_(ALL|ADDRESS|COLLATE|CTYPE|IDENTIFICATION|MEASUREMENT|MESSAGES|MONETARY|NAME|NUMERIC|PAPER|TELEPHONE|TIME)|` +
		`XDG_((CACHE|CONFIG|DATA|STATE)_HOME|(CONFIG|DATA)_DIRS|RUNTIME_DIR|CURRENT_DESKTOP|MENU_PREFIX|SEAT|` +
		`SESSION_(CLASS|DESKTOP|ID|TYPE))|EDITOR|PAGER|OS|PROCESSOR_(ARCHITECTURE|IDENTIFIER|LEVEL|REVISION)|` +
		`RUNNER_(OS|ARCH|NAME)|GITHUB_(ACTION|ACTOR|EVENT_NAME|JOB|(BASE_|HEAD_)?REF(_NAME|_TYPE)?|REPOSITORY(_OWNER)?|` +
		`RUN_NUMBER|WORKFLOW)|CI_(COMMIT|JOB|PROJECT)_(NAME|REF_NAME|BRANCH|STAGE|TITLE)|npm_(command|lifecycle_event|` +
		`package_name)|MCP_CONFORM_LIMITS)$`)
	// Words are often run together in the name of a variable, as in PYTHONPATH and DBPW.
	settingEnd    = lazy.Regexp(`(path|home|dir)$`)
	credentialEnd = lazy.Regexp(`pwd?$`)

	// placeholder is filled in by the harness or by the command, and is no value yet.
	placeholder = lazy.Regexp(`\{(port|dir|config|upstream-url|upstream-command|url|tool|arguments)\}|\$\{\w+\}`)
	nameWord    = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
	segment     = lazy.Regexp(`[A-Za-z0-9]+`)
	separators  = lazy.Regexp(`^[-_.:@/\\~*^\[\]]*$`)
	// wordForm is a word, words in camel case, an acronym, or a short name such as v2.
	wordForm      = lazy.Regexp(`^([A-Z]?[a-z]+([A-Z][a-z]{2,})*|[A-Z]{1,4}|[a-z]{1,2}\d{1,2}|[a-z]\d[a-z]|x\d+)$`)
	digraph       = lazy.Regexp(`[cgpst]h|ck|ng|sql|[mh]q|ql|mcp`)
	unspoken      = lazy.Regexp(`[^aeiouy]{5}|q[^u]|j[^aeious]|[fghjkmqvwxz][jqxz]|[jqvxz][bfgjkqvw]`)
	numbered      = lazy.Regexp(`^([a-z]+)\d{1,2}$`)
	scopedPackage = lazy.Regexp(`^@[a-z][a-z0-9-]*/[a-z][a-z0-9._-]*(@[a-z0-9.^~-]+)?$`)
	quantity      = lazy.Regexp(`^(\d{1,4}x\d{1,4}|(X(m[nsx]|ss))?\d{1,4}([kmgKMG]i?[bB]?|ms|[sh]))$`)
	// login is Oracle's USER/PASSWORD@HOST, unless a version stands in the place of the host.
	login     = lazy.Regexp(`^(\w[\w.$-]*/\S*[^/\s])@([^@\s]+)$`)
	version   = lazy.Regexp(`^([v^~]?\d+(\.\d+){0,2}(-[\w.]+)?|latest|next|main|master)$`)
	plainDate = lazy.Regexp(`\b20\d\d[-.]\d\d?[-.]\d\d?\b`)
)

const (
	// maxWordLength leaves room for modelcontextprotocol.
	maxWordLength = 20
	// maxLoneWordLength applies outside the name of a package or a path, where letters in a row may be a key.
	maxLoneWordLength = 14
	// maxDigits is that of a port.
	maxDigits = 5
)

func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " ")))
}

// isSetting reports whether a name is that of a value which says how or where to run.
func isSetting(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return slices.Contains(settingWords, last) || settingEnd().MatchString(last) && !credentialStem().MatchString(last)
}

// isSensitive reports whether a name is that of a credential.
func isSensitive(name string) bool {
	return !isSetting(name) && slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return slices.Contains(credentialWords, word) || credentialStem().MatchString(word) || credentialEnd().MatchString(word)
	})
}

func isCommon(value string) bool { return slices.Contains(commonValues, strings.ToLower(value)) }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// isOrdinary reports whether a text could be a word or a number in any sentence.
func isOrdinary(text string) bool {
	return isNumber(text) && len(text) <= maxDigits || text == strings.ToLower(text) && isWord(text)
}

func isWord(text string) bool {
	return wordForm().MatchString(text) && !slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return len(word) > maxWordLength || len(word) > 4 && unspoken().MatchString(digraph().ReplaceAllString(word, "t"))
	})
}

// isPath reports whether a file or directory is there.
func (j Judge) isPath(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(j.Dir, path)
	}
	_, err := os.Stat(path)
	return err == nil
}

func isLogin(text string) bool {
	match := login().FindStringSubmatch(text)
	return match != nil && !version().MatchString(match[2])
}

// isProse reports whether at least half of a text is words with spaces between them.
func isProse(text string) bool {
	fields, words := strings.Fields(text), 0
	for _, field := range fields {
		if isWord(strings.Trim(field, `.,:;!?()"'`)) {
			words++
		}
	}
	return len(fields) > 1 && 2*words >= len(fields)
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// isPlain reports whether a text is a path, an address, or made of words and small numbers as the name of a package is.
func (j Judge) isPlain(text string) bool {
	text = plainDate().ReplaceAllString(placeholder().ReplaceAllString(text, "1"), "1")
	if _, err := netip.ParseAddrPort(text); err == nil || j.isPath(text) {
		return true
	}
	if scopedPackage().MatchString(text) {
		return true
	}
	if isLogin(text) {
		return false
	}
	// Of a file that is yet to be made, only the name is in doubt.
	if folder, name := filepath.Split(text); len(folder) > 1 && j.isPath(folder) {
		text = name
	}
	// What follows a colon is a port or a tag, or else a password.
	for _, rest := range strings.Split(text, ":")[1:] {
		if first := segment().FindString(rest); first != "" && !isNumber(strings.TrimPrefix(first, "v")) &&
			!isCommon(first) && rest[0] != '/' {
			return false
		}
	}
	segments, large := segment().FindAllString(text, -1), 0
	for _, part := range segments {
		if match := numbered().FindStringSubmatch(part); match != nil && len(segments) > 1 {
			part = match[1]
		}
		switch {
		case isNumber(part) && len(part) <= maxDigits:
			large += len(part) / 4
		case quantity().MatchString(part):
		case !isWord(part), len(part) > maxLoneWordLength && part == strings.ToLower(part) && !strings.Contains(text, "/"):
			return false
		}
	}
	// A text that calls itself a secret is taken at its word, unless it names a file or a package.
	saysSo := !strings.ContainsAny(text, "./") && credentialStem().MatchString(strings.ToLower(text))
	return large <= 1 && !saysSo && separators().MatchString(segment().ReplaceAllString(text, ""))
}
