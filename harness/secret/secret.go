// Package secret keeps what is confidential out of everything that the harness writes. It shows what is known to be
// harmless and hides the rest: in a command line, and wherever a target repeats what it was given or what it holds.
// It reads the environment, and asks the file system whether a path exists.
package secret

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Mask stands in the place of what is hidden.
const Mask = "***"

const (
	// Of one text of content, so much is remembered from each end, and so much of all content.
	contentEndBytes = 32 << 10
	maxContentBytes = 1 << 20
)

var (
	urlUser      = lazy.Regexp(`://([^/\s:@]*):([^\s]+)@`)
	basicPair    = lazy.Regexp(`^[[:print:]]*:[[:print:]]+$`)
	tokenBetween = lazy.Regexp(`[^\s,;:=&?#/@"'(){}\[\]<>]+`)
)

// Set is the secrets of one run. The zero Set is empty.
type Set struct {
	mu           sync.RWMutex
	index        index
	contentBytes int
	// labelled finds, after its name, a credential that is too short to be looked for alone.
	labelled []*regexp.Regexp
	// inherited holds what is in the harness's own environment and is not named as a credential.
	inherited *Set
	// ambientWords are the credentials in that environment which are common words, and which the target is not given.
	ambientWords map[string]bool
	// uris are those of real resources.
	uris index
	// toolNames are those that the target lists.
	toolNames map[string]bool
}

// Of collects all that a target is given and that is not known to be harmless: in its URL, headers, command,
// template and environment. The harness's own environment counts even where the target does not inherit it.
func Of(spec target.Spec) *Set {
	s, judge := &Set{inherited: &Set{}, ambientWords: map[string]bool{}}, Judge{Dir: spec.Dir, Env: spec.Env}
	for _, value := range spec.Secrets {
		s.addHidden(judge, Part{Text: value, Hidden: true, credential: true})
	}
	words := append(judge.Command(spec.Command), judge.URL(spec.URL))
	words = append(words, judge.template(spec.Template.Text)...)
	for _, field := range spec.Header {
		words = append(words, judge.Header(field.Name+": "+field.Value))
	}
	for _, entry := range spec.Env {
		words = append(words, judge.Setting(entry))
	}
	for _, entry := range os.Environ() {
		for _, part := range judge.Setting(entry) {
			if part.credential {
				s.addHidden(judge, part)
				s.ambientWords[part.Text] = commonWords().MatchString(part.Text) && !slices.Contains(spec.Secrets, part.Text)
			} else {
				s.inherited.addHidden(judge, part)
			}
		}
	}
	for _, part := range slices.Concat(words...) {
		if s.addHidden(judge, part); part.Hidden {
			delete(s.ambientWords, part.Text)
		}
	}
	for _, text := range slices.Concat([]string{spec.URL}, spec.Command, spec.Env) {
		// Basic authorization joins the two parts, either of which may be too short to be found alone.
		if match := urlUser().FindStringSubmatch(text); match != nil {
			s.Add(match[1] + ":" + match[2])
		}
	}
	return s
}

// Add registers a credential.
func (s *Set) Add(value string) { s.add(value, anywhere) }

func (s *Set) add(value string, where scope) { s.addWithLines(value, where, false) }

func (s *Set) addWithLines(value string, where scope, content bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.add(value, where, content)
	if unescaped, err := url.QueryUnescape(value); err == nil {
		s.index.add(unescaped, where, content)
	}
	// Output is kept and shown by the line.
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
		if line = strings.TrimSpace(line); line != value && (!content || len(line) >= window) {
			s.index.add(line, inQuotes, content)
		}
	}
}

// addHidden registers a value, and the parts of it that a target may print alone.
func (s *Set) addHidden(judge Judge, part Part) {
	if !part.Hidden {
		return
	}
	if !part.credential && isOrdinary(part.Text) {
		s.add(part.Text, inQuotes)
		return
	}
	if part.credential && len(part.Text) < minLength && part.Name != "" && utf8.ValidString(part.Name+" "+part.Text) {
		name, value := regexp.QuoteMeta(part.Name), regexp.QuoteMeta(part.Text)
		s.labelled = append(s.labelled, regexp.MustCompile(`(?i)`+name+`(?: is |\W{1,6})(`+value+`)(?:\W|$)`))
	}
	document := jsontext.Value(part.Text)
	isDocument := document.IsValid() && strings.ContainsAny(part.Text, "{[")
	// Prose, such as the message of a commit, shares its words with any log.
	prose := !part.credential && !isDocument && isProse(part.Text)
	if s.addWithLines(part.Text, anywhere, prose); isDocument {
		eachScalar(document, func(name, value string) {
			for _, inner := range judge.setting(name, value) {
				s.addHidden(judge, inner)
			}
		})
		return
	}
	previous := ""
	for _, at := range tokenBetween().FindAllStringIndex(part.Text, -1) {
		token := part.Text[at[0]:at[1]]
		assigned := strings.ContainsAny(part.Text[max(0, at[0]-3):at[0]], "=:") || strings.HasPrefix(previous, "-")
		switch {
		case token == part.Text:
		case assigned && isSensitive(previous):
			s.Add(token)
		case prose && (!looksRandom(token) || !strings.ContainsAny(token, "0123456789")):
		case !isOrdinary(strings.TrimLeft(token, "$-")) && !judge.isPlain(token):
			s.Add(token)
		case part.credential && !authScheme().MatchString(token+" "):
			s.add(token, inQuotes)
		}
		previous = token
	}
	// What is given in Base64, as for Basic authorization, may be printed decoded.
	if decoded, err := base64.StdEncoding.DecodeString(part.Text); err == nil && basicPair().Match(decoded) {
		s.addHidden(judge, Part{Text: string(decoded), Hidden: true, credential: true})
	}
}

// AddContent registers each text in a JSON value that a target holds for its user, since its log may repeat them.
func (s *Set) AddContent(document jsontext.Value) {
	eachScalar(document, func(name, value string) {
		if len(value) < window ||
			slices.Contains([]string{"type", "mimeType", "resultType", "role", "uri", "cacheScope"}, name) {
			return
		}
		if len(value) > 2*contentEndBytes {
			value = value[:contentEndBytes] + "\n" + value[len(value)-contentEndBytes:]
		}
		s.mu.Lock()
		room := s.contentBytes < maxContentBytes && !s.index.has(value)
		if room {
			s.contentBytes += len(value)
		}
		s.mu.Unlock()
		if room {
			s.addWithLines(value, inQuotes, true)
		}
	})
}

// AddURI registers the URI of a real resource, which may say as much as its content.
func (s *Set) AddURI(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uris.add(uri[:min(len(uri), contentEndBytes)], anywhere, true)
}

// eachScalar visits the strings and numbers of a JSON value, each with the name of the nearest member.
func eachScalar(document jsontext.Value, visit func(name, value string)) {
	decoder := jsontext.NewDecoder(strings.NewReader(string(document)),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	name := ""
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		container, length := decoder.StackIndex(decoder.StackDepth())
		switch kind := token.Kind(); {
		case kind == '"' && container == '{' && length%2 == 1:
			name = token.String()
		case kind == '"' || kind == '0':
			visit(name, token.String())
		}
	}
}
