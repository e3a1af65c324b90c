package gateway

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// maxCandidates bounds the search for an element among those that have arrived.
const maxCandidates = 64

var (
	// renamed are the names and addresses that a gateway may replace by its own. An argument keeps its name.
	renamed  = lazy.Regexp(`(^|\.)(name|uri|uriTemplate)$`)
	argument = lazy.Regexp(`(^|\.)argument`)
	// decorated are the texts for people, to which a gateway may add, as with the name of the upstream.
	decorated = lazy.Regexp(`(^|\.)(description|title|instructions|logger|message)$`)
	index     = lazy.Regexp(`\[\d+\]`)
	plainName = lazy.Regexp(`^[\w$]+$`)
)

// change is one way in which what has arrived falls short of what was sent.
type change struct {
	path, text string
	// evidence is the message that shows it.
	evidence message.Message
}

// comparison collects changes. What a gateway adds is none, nor is another spelling of the same value.
type comparison struct {
	what     string
	evidence message.Message
	// upward is set on the way to the upstream, which must get its own names back.
	upward  bool
	changes []change
}

func asJSON(value any) message.JSON { return message.JSON{Raw: []byte(message.Encode(value))} }

// compare returns the changes in a value, which stands in the message that is the evidence.
func compare(what string, sent any, arrived message.JSON, evidence message.Message) []change {
	return comparison{what: what, evidence: evidence}.between(sent, arrived)
}

func (c comparison) between(sent any, arrived message.JSON) []change {
	c.value("", asJSON(sent), arrived)
	// The same change in each element of a list is one.
	seen := map[string]bool{}
	return slices.DeleteFunc(c.changes, func(found change) bool {
		key := index().ReplaceAllString(found.text, "")
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

// lost is the change of a whole message.
func lost(evidence message.Message, format string, arguments ...any) []change {
	return []change{{text: fmt.Sprintf(format, arguments...), evidence: evidence}}
}

func (c *comparison) value(path string, sent, arrived message.JSON) {
	switch {
	case sent.Type() != arrived.Type():
		c.report(path, sent, arrived)
	case sent.Type() == "object":
		for _, name := range sent.Names() {
			c.value(member(path, name), sent.Get(name), arrived.Get(name))
		}
	case sent.Type() == "array":
		c.elements(path, sent.Items(), arrived.Items())
	case !c.same(path, sent, arrived):
		c.report(path, sent, arrived)
	}
}

func member(path, name string) string {
	if !plainName().MatchString(name) {
		return fmt.Sprintf("%s[%+q]", path, name)
	}
	return strings.TrimPrefix(path+"."+name, ".")
}

// elements pairs each with the nearest of its type after the last pair, so that one which is lost or added is one change.
func (c *comparison) elements(path string, sent, arrived []message.JSON) {
	for i, element := range sent {
		at := fmt.Sprintf("%s[%d]", path, i)
		nearest, best := -1, comparison{}
		for j, candidate := range arrived[:min(len(arrived), maxCandidates)] {
			trial := comparison{what: c.what, evidence: c.evidence, upward: c.upward}
			if blockType(candidate) != blockType(element) {
				continue
			}
			if trial.value(at, element, candidate); nearest < 0 || len(trial.changes) < len(best.changes) {
				nearest, best = j, trial
			}
		}
		if nearest < 0 {
			c.report(strings.TrimSuffix(fmt.Sprintf("%s (%s)", at, blockType(element)), " ()"), element, message.JSON{})
		}
		c.changes, arrived = append(c.changes, best.changes...), arrived[nearest+1:]
	}
}

// blockType is that of a block of content, or of the one in a message of a prompt.
func blockType(element message.JSON) string {
	return element.Get("type").Text() + element.Get("content", "type").Text()
}

func (c *comparison) same(path string, sent, arrived message.JSON) bool {
	switch {
	case sent.Type() == "number":
		return sameNumber(sent, arrived)
	case sent.Type() != "string":
		return string(sent.Raw) == string(arrived.Raw)
	case renamed().MatchString(path) && !argument().MatchString(path) && !c.upward:
		return arrived.Text() != "" && (strings.Contains(arrived.Text(), ":") || !strings.Contains(sent.Text(), "://"))
	case decorated().MatchString(path):
		return strings.Contains(arrived.Text(), sent.Text())
	}
	return sent.Text() == arrived.Text()
}

// sameNumber holds an integer to every digit, and any other number to the precision of a double.
func sameNumber(sent, arrived message.JSON) bool {
	const longest = 100
	if sent.Number() != arrived.Number() || len(arrived.Raw) > longest {
		return false
	}
	integer, isInteger := new(big.Int).SetString(string(sent.Raw), 10)
	if !isInteger || integer.Sign() == 0 {
		return true
	}
	exact, _ := new(big.Rat).SetString(string(arrived.Raw))
	return exact.Cmp(new(big.Rat).SetInt(integer)) == 0
}

func (c *comparison) report(path string, sent, arrived message.JSON) {
	const shown = message.Short / 2
	fate := "did not arrive"
	if arrived.Exists() {
		fate = "arrived as " + arrived.Shown(shown)
	}
	text := fmt.Sprintf("in %s, %s was sent as %s and %s", c.what, path, sent.Shown(shown), fate)
	if path == "" {
		text = fmt.Sprintf("%s was sent as %s and %s", c.what, sent.Shown(shown), fate)
	}
	c.changes = append(c.changes, change{path, text, c.evidence})
}

// under keeps the changes at or below a member of that name, at any depth.
func under(name string, changes []change) []change {
	return slices.DeleteFunc(changes, func(c change) bool { return !strings.Contains(c.path, name) })
}

// expectIntact makes a fail of each change.
func expectIntact(t *harness.T, changes []change) {
	t.Each(max(len(changes), 1), func(i int) {
		c := common.FirstOf(changes[i:])
		t.Expect(c.text).Citing(c.evidence).To(BeEmpty(), "%s", c.text)
	})
}

// preferIntact makes a warn of each change.
func preferIntact(t *harness.T, changes []change) {
	for _, c := range append(changes, change{}) {
		t.Prefer(c.text).Citing(c.evidence).To(BeEmpty(), "%s", c.text)
	}
}
