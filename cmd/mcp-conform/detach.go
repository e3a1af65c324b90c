package main

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	// quotedWord is one word of what shellLine writes, and quoting is each stretch of it that quotes.
	quotedWord = lazy.Regexp(`(?:'[^']*'|\\.|\S)+`)
	quoting    = lazy.Regexp(`'[^']*'|"[^"]*"|\\.`)
	// localPath has two names at least, so that /mcp is not taken for one.
	localPath    = lazy.Regexp(`^(|[^/\\]*[= ]|unix://)((?:/[^/]+/|~/|[A-Za-z]:[/\\]).+)$`)
	usedVariable = lazy.Regexp(`\$\{(\w+)(?::\?)?\}`)
	installed    = lazy.Regexp(`.*node_modules/((?:@[\w.-]+/)?\w[\w.-]*)/`)
	scriptFile   = lazy.Regexp(`^[./~]|\.([cm]?[jt]s|py|go|jar|csproj)$`)
)

// detach rewrites the name and the rerun lines of a target for a reader who has none of the sender's files.
func detach(t *reports.Target) {
	for i := range t.Results {
		result := &t.Results[i]
		if result.Verdict == reports.Pass || result.Verdict == reports.Skip || result.Reproduce == "" {
			// A pass needs no line, but the first one tells the package of a target that has no finding.
			if i == 0 {
				t.Package = packageIn(detachLine(result, t.Setup).target)
			}
			result.Reproduce = ""
			continue
		}
		line := detachLine(result, t.Setup)
		result.Reproduce, result.Supply, t.Package = line.String(), line.supply(), packageIn(line.target)
	}
	if !t.Named {
		t.Name = quotedWord().ReplaceAllStringFunc(t.Name, func(word string) string {
			if match := localPath().FindStringSubmatch(unquote(word)); match != nil {
				return match[1] + pathEnd(match[2])
			}
			return word
		})
	}
	t.Setup = reports.Setup{}
}

// detachedLine is a rerun line that is being rewritten. Its words are quoted for a shell.
type detachedLine struct {
	result *reports.Result
	setup  reports.Setup
	// input is what the line pipes into the command.
	input string
	// target has the URL and the command as the sender had them.
	words, target []string
	notes         []string
	// explained holds the variables that a note tells of.
	explained map[string]bool
}

func detachLine(result *reports.Result, setup reports.Setup) *detachedLine {
	l := &detachedLine{result: result, setup: setup, explained: map[string]bool{}}
	words := quotedWord().FindAllString(result.Reproduce, -1)
	if at := slices.Index(words, "--config"); at >= 0 && !slices.Contains(words[:at], "--") {
		words = l.withEntry(words[:at])
	}
	for len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		l.words, words = append(l.words, words[0]), words[1:]
	}
	for len(words) > 0 && words[0] != "--" && strings.HasPrefix(unquote(words[0]), "--") {
		name, value, joined := strings.Cut(unquote(words[0]), "=")
		size := min(2, len(words))
		if joined {
			size = 1
		} else {
			value = unquote(words[size-1])
		}
		l.words, words = append(l.words, l.flag(name, value, words[:size])...), words[size:]
	}
	l.target = words
	l.addTarget()
	return l
}

// withEntry puts the config's entry in the place of the config. The flags before it may name other entries.
func (l *detachedLine) withEntry(before []string) (words []string) {
	entry := quotedWord().FindAllString(l.setup.Arguments[:min(len(l.setup.Arguments), maxInlineBytes)], -1)
	withoutTLS := l.result.Transport == "stdio" ||
		entry != nil && !target.Spec{URL: unquote(entry[len(entry)-1])}.Secure()
	for i := 0; i < len(before); i++ {
		switch name, _, _ := strings.Cut(unquote(before[i]), "="); {
		case name == "--allow-load" || name == "--allow-origin":
			i++
		case name == "--inherit-env", withoutTLS && (name == "--ca" || name == "--insecure"):
		default:
			words = append(words, before[i])
		}
	}
	switch {
	case l.setup.Arguments != "" && len(l.setup.Arguments) <= maxInlineBytes:
		if l.setup.EnvFile {
			l.notes = append(l.notes, "The sender's environment came from a file and is left out; add yours with --env.")
		}
		return append(words, entry...)
	case l.result.Transport == "stdio":
		return append(words, "--", "sh", "-c", l.variable("SERVER_COMMAND", "the command that starts the server"))
	}
	return append(words, l.variable("SERVER_URL", "the server's URL, and add any --header that it needs"))
}

// flag returns the words that take the place of those given.
func (l *detachedLine) flag(name, value string, given []string) []string {
	id := l.result.Case
	header, source, _ := strings.Cut(value, ":")
	switch {
	case name == "--cwd", name == "--baseline":
		return nil
	case name == "--limits" && value != "reference":
		return l.limits()
	case name == "--hosts":
		if l.result.Kind != reports.Budget && len(l.result.Figures) == 0 && !strings.HasPrefix(id, "portability/") {
			return nil
		}
		return []string{name, l.variable("HOSTS_FILE",
			"a file with the ceilings that the finding names, or drop --hosts to use the built-in ones")}
	case name == "--ca":
		return []string{name, l.variable("CA_FILE", "the PEM file of the authority that signed the server's certificate")}
	case name == "--replay":
		return []string{name, l.variable("REPLAY_FILE", "the input that the fuzzer saved, which the sender has")}
	case name == "--calls" && strings.HasPrefix(id, "calls/"):
		return []string{name, l.variable("CALLS_FILE", "a file with this step, which the sender wrote")}
	case name == "--calls":
		l.notes = append(l.notes, "The sender allowed calls in a file; if the case is skipped, allow them with --call.")
		return nil
	case name == "--skip" && !strings.HasPrefix(id, "calls/"):
		return nil
	case name == "--header" && strings.HasPrefix(strings.TrimSpace(source), "@"):
		return []string{name, shellWord(header+": ") + reference(upperName(header))}
	case slices.Contains(secretFlags, name[len("--"):]) && strings.HasPrefix(value, "@"):
		return []string{name, reference(upperName(name))}
	case name == "--env" && len(given) == 2:
		return []string{name, l.withoutPath(given[1])}
	}
	return given
}

func (l *detachedLine) limits() []string {
	// A case that watches traffic is rerun with the cases that made it, and those may have rows.
	ran := slices.Index(l.words, "--run")
	if ran >= 0 && len(l.result.Rows) == 0 && l.words[min(ran+1, len(l.words)-1)] == l.result.Case {
		return nil
	}
	if l.setup.Limits == "" || len(l.setup.Limits) > maxInlineBytes {
		return []string{"--limits", l.variable("LIMITS_FILE", "a file that declares the limit which the finding names")}
	}
	l.input = l.setup.Limits
	return []string{"--limits", "/dev/stdin"}
}

func (l *detachedLine) addTarget() {
	dash := slices.Index(l.target, "--")
	for i, word := range l.target {
		if match := localPath().FindStringSubmatch(unquote(word)); dash >= 0 && i == dash+1 && match != nil && match[1] == "" {
			word = shellWord(path.Base(slashed(match[2])))
		}
		l.words = append(l.words, l.withoutPath(word))
	}
	switch {
	case dash < 0 && slices.ContainsFunc(l.target, isLoopback):
		l.notes = append(l.notes, "Start the server at that address first.")
	case dash < 0 || l.explained["SERVER_COMMAND"]:
	case launched(l.target) == "" || slices.ContainsFunc(l.target, func(word string) bool { return strings.Contains(word, "./") }):
		l.notes = append(l.notes, "Put your own command after -- if it differs from the sender's.")
	}
}

func isLoopback(address string) bool {
	spec := target.Spec{URL: unquote(address)}
	return strings.Contains(address, "://") && !strings.Contains(address, "${") && len(spec.RemoteHosts()) == 0
}

// withoutPath puts a variable in the place of an absolute path, which is the sender's own and may name them.
func (l *detachedLine) withoutPath(word string) string {
	match := localPath().FindStringSubmatch(unquote(word))
	// The path of the URL is no file.
	if match == nil || slices.ContainsFunc(l.target[:min(1, len(l.target))], func(address string) bool {
		return strings.HasPrefix(unquote(address), "http") && strings.HasSuffix(unquote(address), match[2])
	}) {
		return word
	}
	name := "LOCAL_PATH"
	if l.explained[name] {
		name += "_" + strconv.Itoa(len(l.explained)+1)
	}
	meaning := "a path on your machine"
	if end := pathEnd(match[2]); end != "…" {
		meaning = "your path to " + strings.TrimPrefix(end, "…/")
	}
	if match[1] == "" {
		return l.variable(name, meaning)
	}
	return shellWord(match[1]) + l.variable(name, meaning)
}

// pathEnd keeps what says which file it is. A folder's name may be that of a person.
func pathEnd(local string) string {
	local = slashed(local)
	if at := strings.LastIndex(local, "/node_modules/"); at >= 0 {
		return "…" + local[at:]
	}
	if folder := path.Base(path.Dir(local)); folder == "bin" || path.Ext(local) != "" &&
		folder != "home" && folder != "Users" {
		return "…/" + path.Base(local)
	}
	return "…"
}

func slashed(local string) string { return strings.ReplaceAll(local, `\`, "/") }

func (l *detachedLine) variable(name, meaning string) string {
	l.explained[name], l.notes = true, append(l.notes, "Set "+name+" to "+meaning+".")
	return reference(name)
}

func (l *detachedLine) String() string {
	if l.input != "" {
		return "echo " + shellWord(l.input) + " | " + strings.Join(l.words, " ")
	}
	return strings.Join(l.words, " ")
}

func (l *detachedLine) supply() string {
	var hidden []string
	for _, match := range usedVariable().FindAllStringSubmatch(l.String(), -1) {
		if name := match[1]; !l.explained[name] {
			l.explained[name], hidden = true, append(hidden, name)
		}
	}
	notes := l.notes
	if hidden != nil {
		notes = append(slices.Clip(notes), "The sender's values are hidden; set your own in "+strings.Join(hidden, ", ")+".")
	}
	return strings.Join(notes, " ")
}

func unquote(word string) string {
	return quoting().ReplaceAllStringFunc(word, func(quoted string) string {
		if quoted[0] == '\\' {
			return quoted[1:]
		}
		return quoted[1 : len(quoted)-1]
	})
}

// launched returns the package that a launcher such as npx fetches for these quoted words.
func launched(words []string) string {
	command := make([]string, len(words))
	for i, word := range words {
		command[i] = unquote(word)
	}
	for _, at := range target.PackageWords(command) {
		// In `npx tsx server.ts` the package only runs the server.
		runsScript := at+1 < len(command) && path.Ext(command[at+1]) != "" && scriptFile().MatchString(path.Base(command[at+1]))
		if command[at-1] != "--with" && !scriptFile().MatchString(command[at]) && !runsScript {
			return command[at]
		}
	}
	return ""
}

// packageIn also knows the package in whose folder a script is installed.
func packageIn(words []string) string {
	var folder string
	if at := slices.Index(words, "--") + 2; at >= 2 && at < len(words) {
		if match := installed().FindStringSubmatch(slashed(unquote(words[at]))); match != nil {
			folder = match[1]
		}
	}
	return cmp.Or(launched(words), folder)
}
