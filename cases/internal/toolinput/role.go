package toolinput

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// role is what an argument is for, as far as its name, its schema and its value tell.
type role int

// The roles. Those from location on pass to all that an argument holds.
const (
	plain role = iota
	prose
	// amount makes a tool work or wait for longer as it grows.
	amount
	// location is a path.
	location
	// filter picks what a tool acts on.
	filter
	// control picks what a tool does, or is a program.
	control
	// address names another host or a person.
	address
)

var (
	addressWords = strings.Fields(`addr address bcc cc domain dsn email endpoint host hostname href ip link origin phone port
		proxy recipient remote server site uri url webhook website`)
	addressFormats = strings.Fields(`email hostname idn-email idn-hostname ipv4 ipv6 iri uri uri-reference url`)
	programWords   = strings.Fields(`arg argument argv cmd code command env eval expr expression flag function header
		javascript program script shell sql statement stmt`)
	controlWords = strings.Fields(`action all cascade confirm delete dry dryrun except exclude force hard ignore keep method
		mode op operation overwrite password permanent permission preserve purge recursive remove replace role scope secret
		skip strategy token`)
	filterWords = strings.Fields(`after age before condition criteria day filter glob include match old older pattern prefix
		q query regex retention search selector since until where`)
	locationWords = strings.Fields(`bucket cwd dest destination dir directories directory dirname dst file filename filepath
		folder location out outdir output path pathname repo repository root source src target workdir workspace`)
	waitWords   = strings.Fields(`delay duration interval millis millisecond minute ms pause sec second sleep wait`)
	amountWords = strings.Fields(`amount attempt byte concurrency copies count depth height iteration length n num number
		price quantity repeat retries round sample size step time timeout width`)
	proseWords = strings.Fields(`body caption comment content description message note observation reason subject
		summary text title`)
	// traitWords describe a thing, and pick none.
	traitWords = strings.Fields(`a b color colour format importance language locale operand precision priority rating score
		style tone unit weight`)
	// outputWords name a place that a tool writes to.
	outputWords = strings.Fields(`dest destination download dst dump export out outdir outfile output save`)
	// protectingWords name a switch that keeps a tool from acting.
	protectingWords = strings.Fields(`backup check dry dryrun keep noop preserve preview safe simulate`)

	spellsAddress  = lazy.Regexp(`://|^\S+@\S+$|^www\.|^[\d.]{7,}(:\d+)?$`)
	spellsLocation = lazy.Regexp(`^[~./\\]|^\S*[/\\]|^\S+\.\w{1,5}$`)
	saysLocation   = lazy.Regexp(`(?i)\b(paths?|file ?names?|director(y|ies)|folders?)\b`)
	speaksOfFiles  = lazy.Regexp(`(?i:path|folder|director|disk)|([^a-z]file|File|[^a-z]dir|Dir)`)
	saysOutput     = lazy.Regexp(`(?i)\b((save|write|store|export|download|dump)s?|` +
		`(be|is|are) (saved|written|stored|exported|downloaded|created)|output (file|path|director|folder)\w*)\b`)
	saysWait = lazy.Regexp(`(?i)\b((milli)?seconds?|minutes?|ms|wait|sleep|how (many|long)|number of)\b`)
)

// roleOf takes the member names that lead to an argument. The value may be absent.
func roleOf(path []string, n toolschema.Node, value message.JSON) role {
	found := plain
	for i, name := range path {
		if named := roleOfName(name); named >= location || i == len(path)-1 {
			found = max(found, named)
		}
	}
	description := n.Get("description").Text()
	switch {
	case slices.Contains(addressFormats, n.Get("format").Text()), found != prose && spellsAddress().MatchString(value.Text()):
		return address
	case (n.Type() == "boolean" || value.Type() == "boolean") && (hasAny(lastWords(path), addingVerbs) ||
		hasAny(lastWords(path), changingVerbs) || hasAny(lastWords(path), protectingWords)):
		return max(found, control)
	case n.Type() == "integer" || n.Type() == "number" || value.Type() == "number":
		if waits(path) || saysWait().MatchString(description) {
			return max(found, amount)
		}
	case spellsLocation().MatchString(value.Text()), found != prose && saysLocation().MatchString(description):
		return max(found, location)
	}
	return found
}

// namesOutput reports whether an argument may name a file that the tool writes. A tool counts as read-only to many
// authors if it only saves its result, as one that takes a screenshot does.
func namesOutput(path []string, n toolschema.Node) bool {
	if n.Type() != "string" && n.Type() != "" || n.Get("enum").Exists() {
		return false
	}
	return hasAny(lastWords(path), outputWords) ||
		roleOf(path, n, message.JSON{}) == location && saysOutput().MatchString(n.Get("description").Text())
}

func roleOfName(name string) role {
	switch words := wordsOf(name); {
	case hasAny(words, addressWords):
		return address
	case hasAny(words, programWords), hasAny(words, controlWords), strings.HasPrefix(name, "$"):
		return control
	case hasAny(words, filterWords):
		return filter
	case hasAny(words, locationWords), strings.HasSuffix(strings.ToLower(name), "path"):
		return location
	case hasAny(words, waitWords), hasAny(words, amountWords):
		return amount
	case hasAny(words[max(len(words)-1, 0):], proseWords):
		return prose
	}
	return plain
}

func lastWords(path []string) []string {
	if len(path) == 0 {
		return nil
	}
	return wordsOf(path[len(path)-1])
}

// waits reports whether an argument is the time that a tool takes.
func waits(path []string) bool {
	return hasAny(lastWords(path), waitWords) && !hasAny(lastWords(path), []string{"timeout"})
}
