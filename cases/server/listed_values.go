package server

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// nowhere is the plain guess for a value. Taken for a host or a file, it leads to nothing.
	nowhere = "mcp-conform" + invalidTLD
	// invalidTLD never resolves, by RFC 6761.
	invalidTLD = ".invalid"
	// maxSuggested is for how many fields of one form the server is asked for a value.
	maxSuggested    = 8
	howToGiveValues = "give good values by name in a --calls file"
)

// form is a listed prompt or template: something that takes values by name.
type form struct {
	// title is what a finding calls it, and ref what completion/complete does.
	title  string
	ref    object
	fields []field
	// request gives the method and params that ask for it with these values.
	request func(filling) (string, object)
	// mediaType is the one that a template declares.
	mediaType string
	// takes reports whether a value from the user or the server is safe to send.
	takes func(string) bool
}

func (f form) String() string { return f.title }

type field struct {
	name     string
	required bool
	// remote is set if the value may say where the server connects to, and path if it may name a file.
	remote, path bool
	// suffix ends each text that is made up for the field.
	suffix string
}

// origin says where a value comes from. A later one is better vouched for.
type origin int

const (
	guessed origin = iota
	suggested
	given
)

type fieldValue struct {
	text   string
	origin origin
}

// filling holds values by the name of their field.
type filling map[string]fieldValue

// origin is that of the value which is least vouched for.
func (values filling) origin() origin {
	least := given
	for _, value := range values {
		least = min(least, value.origin)
	}
	return least
}

func (values filling) String() string {
	if len(values) == 0 {
		return "no arguments"
	}
	return [...]string{guessed: "guessed values", suggested: "values from the server's own completions",
		given: "the values that you gave"}[values.origin()]
}

func (values filling) texts() object {
	texts := object{}
	for name, value := range values {
		texts[name] = value.text
	}
	return texts
}

// with returns a copy in which those fields have a made-up text.
func (values filling) with(text string, fields ...field) filling {
	changed := maps.Clone(values)
	for _, f := range fields {
		changed[f.name] = fieldValue{text: text + f.suffix}
	}
	return changed
}

func (values filling) without(fields ...field) filling {
	rest := maps.Clone(values)
	for _, f := range fields {
		delete(rest, f.name)
	}
	return rest
}

func (f form) required() []field { return keep(f.fields, func(f field) bool { return f.required }) }

func (f form) optional() []field { return keep(f.fields, func(f field) bool { return !f.required }) }

// local returns the fields that may be given any text.
func (f form) local() []field { return keep(f.fields, func(f field) bool { return !f.remote }) }

// submit asks for the form with these values, which input describes.
func (s *survey) submit(f form, values filling, input string) fetched {
	q := query{item: f.title, input: input}
	q.method, q.params = f.request(values)
	for _, value := range values {
		q.private = q.private || value.origin != guessed
	}
	if uri, ok := q.params["uri"].(string); ok && q.private && !s.t.Server().Profile().IsTestServer() {
		s.t.Secrets().AddURI(uri)
	}
	return s.fetch(q)
}

// fill finds the best value for each field: the user's, then the server's first completion, then a guess.
func (s *survey) fill(f form) filling {
	values := filling{}
	for i, field := range f.fields {
		value := fieldValue{text: field.guess()}
		if text, ok := textOfValue(s.t.Server().Allowance().Values[field.name]); ok && f.takes(text) {
			value = fieldValue{text, given}
		} else if i < maxSuggested && !field.remote {
			if text := s.suggestion(f, field, values); text != "" && f.takes(text) {
				value = fieldValue{text, suggested}
			}
		}
		values[field.name] = value
	}
	return values
}

func textOfValue(value message.JSON) (text string, ok bool) {
	if value.Type() == "string" {
		return value.Text(), true
	}
	return string(value.Raw), value.Exists() && value.Type() != "null"
}

// suggestion returns "" where there is none. What is wrong with completions is the finding of completion/served.
func (s *survey) suggestion(f form, field field, earlier filling) (text string) {
	const method = "completion/complete"
	t := s.t
	profile := t.Server().Profile()
	if !profile.Declares("completions") || profile.Unanswered(method) {
		return ""
	}
	params := completionOf(f.ref, field.name)
	if len(earlier) > 0 && t.Revision() >= message.V20250618 {
		params["context"] = object{"arguments": earlier.texts()}
	}
	got := s.fetch(query{method: method, params: params, item: "the completions of " + f.title,
		private: len(earlier) > 0})
	if got.Outcome == message.Silent {
		profile.NoteUnanswered(method)
		s.halted = false
	}
	return got.Result.Get("completion", "values").At(0).Text()
}

var wordInName = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)

// named reports whether one of the words in the field's name, or its singular, is among these.
func (f field) named(words string) bool {
	wanted := strings.Fields(words)
	return slices.ContainsFunc(wordInName().FindAllString(f.name, -1), func(word string) bool {
		word = strings.ToLower(word)
		return slices.Contains(wanted, word) || slices.Contains(wanted, strings.TrimSuffix(word, "s"))
	})
}

const (
	urlWords  = "url uri link href endpoint website webpage webhook baseurl"
	hostWords = "host hostname domain server address addr ip site origin proxy remote upstream fqdn dsn"
)

var describesAddress = lazy.Regexp(`(?i)\b(urls?|uris?|hosts?|hostnames?|domain names?|ip address)\b|://`)

func newField(name, description string, required bool) field {
	f := field{name: name, required: required}
	f.remote = f.named(urlWords+" "+hostWords+" port") || describesAddress().MatchString(description)
	f.path = f.named("path file filename filepath dir directory folder")
	return f
}

var guesses = []struct{ words, text string }{
	{"email", "someone@" + nowhere},
	{"uuid guid", "00000000-0000-4000-8000-000000000000"},
	{"id number num count limit page index size max min days hours age amount version", "1"},
	{"date day since until", "2025-01-15"},
	{"timestamp datetime time", "2025-01-15T12:00:00Z"},
	{"year", "2025"},
	{"month", "01"},
	{"timezone tz", "UTC"},
	{"locale lang", "en"},
	{"language", "python"},
	{"city", "Paris"},
	{"format", "json"},
	{"is has include enable enabled verbose", "false"},
}

func (f field) guess() string {
	if f.remote && f.named(hostWords) && !f.named(urlWords) || f.path && !f.remote {
		return nowhere
	}
	if f.remote {
		return "https://" + nowhere + "/"
	}
	for _, guess := range guesses {
		// Where a host could stand, only a number goes without the suffix, since ids often stand there.
		if f.named(guess.words) && (f.suffix == "" || guess.text == "1") {
			return guess.text
		}
	}
	return nowhere
}
