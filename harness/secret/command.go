package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	flagForm   = lazy.Regexp(`^--?[A-Za-z][\w.-]*$`)
	assignment = lazy.Regexp(`^(-{0,2}[A-Za-z_][\w.-]*)=`)
	envName    = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)
	headerForm = lazy.Regexp(`^([A-Za-z][\w-]*): ?`)
	urlForm    = lazy.Regexp(`(?s)^([A-Za-z][\w+.:-]*://)(.*)$`)
	// afterUser gives the hosts with their ports, the path, and what follows.
	afterUser  = lazy.Regexp(`^((?:(?:[\w.{}-]*|\[[\w:.]+\])(?::(?:\d+|\{port\}))?,?)*)(/[^?#\s]*)?([?#]\S*)?$`)
	listItem   = lazy.Regexp(`[^\s,;&|<>]+`)
	queryItem  = lazy.Regexp(`[^?&#]+`)
	pathItem   = lazy.Regexp(`[^/]+`)
	authScheme = lazy.Regexp(`(?i)^(Bearer|Basic|Token) +`)
	// passwordFlags are the short flags that commonly take a credential.
	passwordFlags = []string{"-p", "-P", "-k", "-u"}
	// joinedPassword is MySQL's -pPASSWORD, unless it is one of the flagsWithP.
	joinedPassword = lazy.Regexp(`^-p[^-=][^=]{3,}$`)
	flagsWithP     = lazy.Regexp(
		`^-(p\d{1,5}|(package|parallel|pass(word)?|paths?|pidfile|plugins?|policy|poll|pool|` +
			`ports?|pprof|prefix|pretty|print|private|prod|production|profile|project|prompts?|protocol|provider|proxy|` +
			`public)([-_.].*)?)$`)
	// programForm is a name or a path, with no room for an assignment or for further words.
	programForm = lazy.Regexp(`^[a-z][a-z0-9._-]*$|^([A-Za-z]:)?[\w.~-]*[/\\][\w.~/\\-]*$`)
	pathStart   = lazy.Regexp(`^([/\\~.]|[A-Za-z]:)`)
	localHost   = lazy.Regexp(`^(localhost|[\d.]+|\[[\w:.]+\]):(\d+|\{port\})/`)
)

// Part is a stretch of an argument.
type Part struct {
	Text   string
	Hidden bool
	// Name is that of the flag, variable or header whose value is hidden, if it has one.
	Name string
	// credential is set where the name or the place says that the value is one.
	credential bool
}

// Word is an argument, split into what may be shown and what may not.
type Word []Part

// Shown returns a word that holds no secret.
func Shown(text string) Word { return Word{{Text: text}} }

// Credential returns a word that is hidden whole, unless it only names the variable that holds it.
func Credential(name, text string) Word {
	if strings.TrimSpace(placeholder().ReplaceAllString(text, "")) == "" {
		return Shown(text)
	}
	return Word{{Text: text, Hidden: true, Name: name, credential: true}}
}

func unknown(name, text string) Word { return Word{{Text: text, Hidden: true, Name: name}} }

// Masked returns the word with Mask in the place of each hidden part.
func (w Word) Masked() string {
	var text strings.Builder
	for _, part := range w {
		if part.Hidden {
			part.Text = Mask
		}
		text.WriteString(part.Text)
	}
	return text.String()
}

// WithoutCredentials returns the word with Mask in the place of only what is sure to be a credential.
// It tells targets apart, and must not be shown.
func (w Word) WithoutCredentials() string {
	w = slices.Clone(w)
	for i := range w {
		w[i].Hidden = w[i].credential
	}
	return w.Masked()
}

func (w Word) hides() bool {
	return slices.ContainsFunc(w, func(part Part) bool { return part.Hidden })
}

// Judge tells what is known to be harmless in the arguments and settings of one target.
type Judge struct {
	// Dir is where the target's relative paths start.
	Dir string
	// Env holds the entries that the target gets besides those of the harness.
	Env []string
}

// Command splits each word of a command.
func (j Judge) Command(command []string) (words []Word) {
	packages := target.PackageWords(command)
	for i, argument := range command {
		switch {
		case i == 0:
			words = append(words, j.program(argument))
		case slices.Contains(packages, i):
			words = append(words, j.withoutKnown(Shown(argument)))
		default:
			words = append(words, j.withoutKnown(j.argument(command[i-1], argument)))
		}
	}
	return words
}

// program judges the first word, which by mistake may be an assignment or a whole line. Errors repeat it unquoted,
// where only a credential is looked for.
func (j Judge) program(text string) Word {
	if programForm().MatchString(text) || isProgram(text) {
		return Shown(text)
	}
	word := j.withoutKnown(j.argument("", text))
	for i := range word {
		word[i].credential = word[i].Hidden
	}
	return word
}

// withoutKnown hides what looks plain, but holds the value of a variable that is named as a credential.
func (j Judge) withoutKnown(word Word) Word {
	for _, entry := range slices.Concat(os.Environ(), j.Env) {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) < minInWord || !strings.Contains(word.Masked(), value) || !isSensitive(name) ||
			!j.Setting(entry).hides() {
			continue
		}
		var parts Word
		for _, part := range word {
			if part.Hidden {
				parts = append(parts, part)
				continue
			}
			for i, between := range strings.Split(part.Text, value) {
				if i > 0 {
					parts = append(parts, Credential(name, value)...)
				}
				parts = append(parts, Shown(between)...)
			}
		}
		word = parts
	}
	return word
}

// argument judges a text that follows a flag, or any other word.
func (j Judge) argument(previous, text string) Word {
	flag := ""
	if flagForm().MatchString(previous) && !strings.HasPrefix(text, "--") {
		flag = previous
	}
	isHeader := flag == "-H" || strings.Contains(strings.ToLower(flag), "header")
	switch header := headerForm().FindStringSubmatch(text); {
	case text == "" || j.isPath(text):
		return Shown(text)
	case urlForm().MatchString(text) && !isSensitive(flag):
		return j.URL(text)
	case header != nil && (isHeader || strings.HasSuffix(header[0], " ") || isSensitive(header[1])):
		return j.Header(text)
	case isSensitive(flag) || isHeader:
		return credentialOrSwitch(flag, text)
	case slices.Contains(passwordFlags, flag) && !isNumber(text) && !strings.ContainsAny(text, "./{") && !isCommon(text):
		return Credential(flag, text)
	case joinedPassword().MatchString(text) && !flagsWithP().MatchString(text):
		return append(Shown("-p"), Credential("password", text[len("-p"):])...)
	case strings.HasPrefix(text, "-") && assignment().MatchString(text):
		name, value, _ := strings.Cut(text, "=")
		return append(Shown(name+"="), j.argument(name, value)...)
	case listItem().FindString(text) != text:
		return j.list(flag, text)
	}
	return j.item(flag, text)
}

// credentialOrSwitch lets through what shows that the flag is only a switch, as in --no-auth stdio.
func credentialOrSwitch(name, text string) Word {
	if isCommon(text) && !credentialStem().MatchString(strings.ToLower(name)) || text == "0" || text == "1" {
		return Shown(text)
	}
	return Credential(name, text)
}

// item judges a text that holds no space or other delimiter.
func (j Judge) item(flag, text string) Word {
	name, value, assigns := strings.Cut(text, "=")
	switch assigns = assigns && assignment().MatchString(text) && strings.Trim(value, "=") != ""; {
	case assigns && (envName().MatchString(name) || isSensitive(name)) && (isName(name) || isSensitive(name)):
		return j.Setting(text)
	case assigns && isName(name):
		return append(Shown(name+"="), j.argument("--"+name, value)...)
	case isLogin(text):
		return j.login(text)
	case j.isPlain(text), flagForm().MatchString(text) && isName(text), j.isVariable(text), isProgram(text):
		return Shown(text)
	}
	return unknown(flag, text)
}

func (j Judge) login(text string) Word {
	if match := login().FindStringSubmatch(text); j.isPlain(match[2]) {
		return append(Credential("login", match[1]), Shown("@"+match[2])...)
	}
	return Credential("login", text)
}

// isName reports whether a text is made of words, in any letter case, as the name of a flag or a variable is.
func isName(text string) bool {
	return !looksRandom(strings.ToLower(text)) &&
		!slices.ContainsFunc(wordsOf(text), func(word string) bool { return !isWord(word) }) &&
		(strings.HasPrefix(text, "--") || shifts(text) <= 1)
}

// isVariable reports whether a text is the name of a variable that is set, as after docker's -e.
func (j Judge) isVariable(text string) bool {
	_, set := os.LookupEnv(text)
	return set || slices.ContainsFunc(j.Env, func(entry string) bool { return strings.HasPrefix(entry, text+"=") })
}

// list judges several items in one argument, as in a shell's script or a connection string. Since a secret may hold
// delimiters too, a value with a name is hidden to the end, and one with none hides the whole.
func (j Judge) list(flag, text string) Word {
	previous, packages := "", target.PackageWords(listItem().FindAllString(text, -1))
	for i, at := range listItem().FindAllStringIndex(text, -1) {
		item := text[at[0]:at[1]]
		word := j.argument(previous, item)
		if slices.Contains(packages, i) {
			word = Shown(item)
		} else if authScheme().MatchString(previous + " ") {
			word = Credential(previous, item)
		}
		if previous = item; !word.hides() {
			continue
		}
		first := slices.IndexFunc(word, func(part Part) bool { return part.Hidden })
		if first == 0 && word[0].Name == "" {
			return unknown(flag, text)
		}
		shown, rest := text[:at[0]]+word[:first].Masked(), word[first]
		rest.Text = text[len(shown):]
		return append(Shown(shown), rest)
	}
	return Shown(text)
}

// Setting splits an environment entry, NAME=VALUE.
func (j Judge) Setting(entry string) Word {
	name, value, _ := strings.Cut(entry, "=")
	if publicNames().MatchString(name) {
		return Shown(entry)
	}
	return append(Shown(name+"="), j.setting(name, value)...)
}

// setting is stricter than argument: variables are where secrets belong, so a plain word there may be one.
func (j Judge) setting(name, value string) Word {
	paths := filepath.SplitList(value)
	switch bare := placeholder().ReplaceAllString(value, ""); {
	case bare == "":
		return Shown(value)
	case isSensitive(name) && (!filepath.IsAbs(value) || !j.isPath(value)):
		return credentialOrSwitch(name, value)
	case urlForm().MatchString(value):
		return j.URL(value)
	case isLogin(value) && !j.isPath(value):
		return j.login(value)
	case len(bare) < minLength, isCommon(value), isSetting(name) && !j.argument("", value).hides(),
		(bare != value || j.isSpeltAsPath(value)) && j.isPlain(value),
		!slices.ContainsFunc(paths, func(path string) bool { return !j.isListedPath(name, path) }):
		return Shown(value)
	}
	return unknown(name, value)
}

// isSpeltAsPath takes two words around a slash for a path only if it exists.
func (j Judge) isSpeltAsPath(text string) bool {
	return strings.ContainsAny(text, `/\`) && (pathStart().MatchString(text) || j.isPath(text))
}

// isListedPath judges an entry of a list of paths. Only the name of the list can vouch for a relative one.
func (j Judge) isListedPath(name, path string) bool {
	return (filepath.IsAbs(path) || strings.HasSuffix(name, "PATH")) && j.isPlain(path)
}

// Header splits a header line, NAME: VALUE.
func (j Judge) Header(line string) Word {
	name, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	value = value[len(authScheme().FindString(value)):]
	start := strings.LastIndex(line, value)
	if name = strings.TrimSpace(name); slices.Contains([]string{"accept", "content-type", "user-agent"},
		strings.ToLower(name)) {
		return Shown(line)
	}
	return slices.Concat(Shown(line[:start]), Credential(name, value), Shown(line[start+len(value):]))
}

// URL splits a URL. Its scheme and host are shown, and so are the plain words of its path.
func (j Judge) URL(text string) Word {
	match := urlForm().FindStringSubmatch(text)
	switch {
	case text == "":
		return nil
	case match == nil && j.isPlain(text):
		return Shown(text)
	case match == nil:
		return unknown("url", text)
	}
	word, rest := Shown(match[1]), match[2]
	// A password may hold any character, so the last @ ends the user. Even USER:123/ABC@HOST begins like a host.
	if at := strings.LastIndex(rest, "@"); at > 0 {
		host := afterUser().FindStringSubmatch(rest)
		switch {
		case host != nil && (!strings.Contains(host[1], ":") || localHost().MatchString(rest)):
		case host != nil && (strings.Contains(rest[:at], "=") || !j.isPlain(pathItem().FindString(rest[at+1:]))):
			// Either side of the @ may be the secret.
			return append(word, Credential("url", rest)...)
		default:
			word, rest = slices.Concat(word, Credential("url user", rest[:at]), Shown("@")), rest[at+1:]
		}
	}
	if match = afterUser().FindStringSubmatch(rest); match == nil {
		return unknown("url", text)
	}
	word = append(word, Shown(match[1])...)
	if path := match[2]; match[1] == "" && j.isPlain(path) {
		word = append(word, Shown(path)...)
	} else {
		word = append(word, split(path, pathItem(), func(item string) Word {
			if j.isPlain(item) {
				return Shown(item)
			}
			return unknown("url path", item)
		})...)
	}
	return j.withoutKnown(append(word, split(match[3], queryItem(), func(item string) Word {
		if name, value, assigns := strings.Cut(item, "="); assigns && strings.Trim(value, "=") != "" && isName(name) {
			return append(Shown(name+"="), j.setting(name, value)...)
		}
		return unknown("url query", item)
	})...))
}

// split judges each item of a text, and shows what stands between them.
func split(text string, item *regexp.Regexp, judge func(string) Word) (word Word) {
	done := 0
	for _, at := range item.FindAllStringIndex(text, -1) {
		word, done = slices.Concat(word, Shown(text[done:at[0]]), judge(text[at[0]:at[1]])), at[1]
	}
	return append(word, Shown(text[done:])...)
}
