package toolinput

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// effect is what a call of a tool may do, as far as its hints and its name tell.
type effect int

// The effects, from the mildest. All but the first may write.
const (
	readOnly effect = iota
	// reading has no hint, and a name that says that it only reads.
	reading
	// adding is any tool of which nothing else is known.
	adding
	changing
	// running takes a program, so none of its arguments is safe to change.
	running
)

var (
	word = lazy.Regexp(`[A-Z]+[a-z]+|[A-Z]+|[a-z]+`)

	readingVerbs = strings.Fields(`calc calculate compare compute count describe echo find get inspect list lookup parse
		read search show sleep summarize translate validate view wait`)
	addingVerbs = strings.Fields(`add append book checkout clone copy create download export generate import insert log
		make mark new open order post publish put record register save send set start store submit upload write`)
	changingVerbs = strings.Fields(`apply archive ban buy cancel charge clean cleanup clear close commit del delete deploy
		destroy disable drop edit empty erase expire flush force kill merge migrate modify move mv overwrite patch pay prune
		purge push refund remove rename replace reset restart restore revert revoke rm rmdir sell set shutdown stop sync
		terminate transfer trash truncate uninstall unlink update upsert wipe`)
	runningVerbs = strings.Fields(`bash cmd command eval evaluate exec execute invoke powershell run script sh shell spawn
		sql ssh terminal`)
	logWords = strings.Fields(`build console crash diagnostic error exception failure lint log stacktrace test trace`)
)

// wordsOf splits a name in any style into words in lower case.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word().FindAllString(name, -1), " ")))
}

// hasAny also finds the plural of a word.
func hasAny(words, sought []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(sought, word) || slices.Contains(sought, strings.TrimSuffix(word, "s"))
	})
}

func effectOf(tool message.JSON) effect {
	words, annotations := wordsOf(tool.Get("name").Text()), tool.Get("annotations")
	switch {
	case hints.ReadOnly(tool):
		return readOnly
	case hasAny(words, runningVerbs):
		return running
	case hasAny(words, changingVerbs) || annotations.Get("destructiveHint").True():
		return changing
	// The verb may follow the name of a product.
	case hasAny(words[:min(len(words), 2)], readingVerbs) && !hasAny(words, addingVerbs) &&
		!hints.NameMayWrite(tool.Get("name").Text()) && !annotations.Get("readOnlyHint").Exists():
		return reading
	}
	return adding
}
