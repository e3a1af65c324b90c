// Package hints holds a tool's annotations against what its name says that it does.
//
// A name is weak evidence, so there are two standards. ReadOnly decides what may be called, and gives way to any
// doubt. Contradiction accuses, and does so only where the name leaves none.
package hints

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// ReadOnly reports whether a tool has the read-only hint, and neither its name nor another hint casts doubt on it.
func ReadOnly(tool message.JSON) bool {
	annotations := tool.Get("annotations")
	return annotations.Get("readOnlyHint").True() && !annotations.Get("destructiveHint").True() &&
		!NameMayWrite(tool.Get("name").Text())
}

// NameMayWrite reports whether any word of a tool's name can be a command to change something.
func NameMayWrite(name string) bool { return slices.ContainsFunc(clauses(name), mayWrite) }

// NameDestroys reports whether a tool's name clearly says that it removes something.
func NameDestroys(name string) bool {
	return slices.ContainsFunc(clauses(name), func(clause []string) bool { return destroying[writingVerb(clause)] })
}

// Contradiction says which hint of a tool its name rules out, or returns "".
func Contradiction(tool message.JSON) string {
	annotations := tool.Get("annotations")
	for _, clause := range clauses(tool.Get("name").Text()) {
		switch verb := writingVerb(clause); {
		case verb != "" && annotations.Get("readOnlyHint").True():
			return fmt.Sprintf("/readOnlyHint is true, but the name says %q", verb)
		case destroying[verb] && string(annotations.Get("destructiveHint").Raw) == "false":
			return fmt.Sprintf("/destructiveHint is false, which promises that the tool only adds, but the name says %q",
				verb)
		}
	}
	return ""
}

// clauses splits a name into words in lower case, and those at each conjunction.
func clauses(name string) [][]string {
	all := [][]string{nil}
	for _, word := range words(name) {
		if conjunctions[word] {
			all = append(all, nil)
		} else {
			all[len(all)-1] = append(all[len(all)-1], word)
		}
	}
	return all
}

func words(name string) []string {
	var spaced strings.Builder
	letters := []rune(name)
	for i, letter := range letters {
		// The last capital of a run begins the next word, as in DBDelete.
		if !unicode.IsLetter(letter) || i > 0 && unicode.IsUpper(letter) &&
			(unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(letter) {
			spaced.WriteRune(unicode.ToLower(letter))
		}
	}
	return strings.Fields(spaced.String())
}

// mayWrite takes a word such as "run" for a noun only after a verb that reads. After one that may be a noun itself,
// the last word may still be the verb, as in query_run.
func mayWrite(clause []string) bool {
	var surelyReads, mayRead bool
	for i, word := range clause {
		isNoun := verbsOrNouns[word] && (surelyReads || mayRead && i < len(clause)-1)
		if !isNoun && isWritingWord(word) || i == 0 && len(clause) > 1 && isThirdPerson(word) {
			return true
		}
		surelyReads, mayRead = surelyReads || reading[word], mayRead || readingOrNouns[word]
	}
	return false
}

func isWritingWord(word string) bool {
	for _, prefix := range []string{"", "re", "un", "auto", "bulk", "batch", "force"} {
		if verb, ok := strings.CutPrefix(word, prefix); ok && (writing[verb] || writingToStores[verb] ||
			otherWriting[verb] || verbsOrNouns[verb]) {
			return true
		}
	}
	// Words may run together, as in deletefile. An inflection, as in deleted, is no command.
	return slices.ContainsFunc(unmistakable, func(verb string) bool {
		_, rest, found := strings.Cut(word, verb)
		return found && !inflections[rest]
	}) || slices.ContainsFunc(shortVerbs, func(verb string) bool {
		rest, found := strings.CutPrefix(word, verb)
		return found && isStored(rest)
	})
}

func isThirdPerson(word string) bool {
	verb, ok := strings.CutSuffix(word, "s")
	return ok && (writing[verb] || writingToStores[verb] && !verbsOrNouns[verb])
}

func isStored(word string) bool {
	return stored[word] || stored[strings.TrimSuffix(word, "s")] || stored[strings.TrimSuffix(word, "es")]
}

// writingVerb returns the acting verb of a clause if it clearly writes. That is the first verb, since a vendor's name
// or the object may come before it.
func writingVerb(clause []string) string {
	if slices.ContainsFunc(clause, func(word string) bool { return softening[word] }) {
		return ""
	}
	i := slices.IndexFunc(clause, func(word string) bool {
		return reading[word] || readingOrNouns[word] || writing[word] || writingToStores[word] || otherWriting[word]
	})
	if i < 0 {
		return ""
	}
	verb, object, last := clause[i], objectOf(clause, i), clause[len(clause)-1]
	switch {
	case reading[last] || i > 0 && readingOrNouns[last]: // The acting verb comes last, as in s3_upload_list.
	case alsoNews[verb] && i > 0 && (verb == last || !isStored(object)):
	case composing[verb] && composed[object]:
	case writing[verb] || writingToStores[verb] && isStored(object):
		return verb
	}
	return ""
}

// objectOf returns what a verb acts on: "issue" in create_issue, issue_create and add_issue_to_board.
func objectOf(clause []string, verb int) string {
	if to := slices.IndexFunc(clause[verb:], func(word string) bool { return prepositions[word] }); to > 0 {
		return clause[verb+to-1]
	}
	if verb == len(clause)-1 && verb > 0 {
		return clause[verb-1]
	}
	return clause[len(clause)-1]
}
