package toolschema

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// foldsUnicode matches a pattern that ignores case and may have a range far beyond ASCII.
var foldsUnicode = regexp.MustCompile(`(?s)\(\?[msU-]*i.*(\\x\{|[^[:ascii:]])`)

// patterns compiles each pattern of a schema once, and charges for compiling and for matching.
type patterns struct {
	budget   *budget
	compiled map[string]*pattern
}

type pattern struct {
	*regexp.Regexp
	budget *budget
	// width is how many states of the program can be alive at one character.
	width int
}

func (p patterns) compile(text string) (jsonschema.Regexp, error) {
	known := p.compiled[text]
	if known == nil {
		// The parser writes out Unicode classes, and folds the case of a range letter by letter.
		classes := strings.Count(text, `\p`) + strings.Count(text, `\P`)
		p.budget.charge(len(text), 500)
		p.budget.charge(classes, 100_000)
		p.budget.hold(classes, 16<<10)
		if foldsUnicode.MatchString(text) {
			p.budget.charge(strings.Count(text, "-"), 2_000_000)
		}
		tree, err := syntax.Parse(text, syntax.Perl)
		if err != nil {
			return nil, err
		}
		p.budget.charge(states(tree), 500)
		p.budget.hold(states(tree), 256)
		compiled, err := regexp.Compile(text)
		if err != nil {
			return nil, err
		}
		known = &pattern{compiled, p.budget, width(tree)}
		p.compiled[text] = known
	}
	return known, nil
}

func (p *pattern) MatchString(text string) bool {
	p.budget.charge(len(text)+8, 8*p.width)
	return p.Regexp.MatchString(text)
}

// states estimates the size of the program, in which a counted repetition is written out.
func states(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		count += states(part)
	}
	if tree.Op == syntax.OpRepeat {
		count *= max(tree.Min, tree.Max, 1)
	}
	return count
}

// width spares the common ^[a-z]{1,1000}$ the price of all its states: what can begin at only one place in the text
// is at only one of them.
func width(tree *syntax.Regexp) int {
	if tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText {
		return states(tree)
	}
	count, aligned := 1, true
	for _, part := range tree.Sub[1:] {
		switch {
		case aligned && hasFixedLength(part):
		case aligned && part.Op == syntax.OpRepeat && hasFixedLength(part.Sub[0]):
			count, aligned = count+2, part.Min == part.Max
		default:
			count, aligned = count+states(part), false
		}
	}
	return count
}

func hasFixedLength(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral || tree.Op == syntax.OpCharClass || tree.Op == syntax.OpAnyChar ||
		tree.Op == syntax.OpAnyCharNotNL
}
