package toolinput

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// MaxValid is the most inputs that Valid returns.
const MaxValid = 60

const (
	maxExamples   = 6
	maxBoundaries = 30
	// maxTried bounds the checks for one phase.
	maxTried = 400

	fewItems, manyItems = 10, 200
	longText            = 10_000
	largeNumber         = 1<<53 - 1

	// madeUpName begins each text for a tool that may write, so that it names nothing that exists.
	madeUpName = toolschema.Word
	nonASCII   = "é漢😀"
	quotes     = `'a"b\c`
	templates  = "%s{a}%"
)

var (
	// The long text ends in a character that makes a careless pattern backtrack.
	awkwardTexts = []string{"", "a/b", nonASCII, strings.Repeat("a", longText) + "!", "../" + madeUpName, quotes, templates,
		"..", "(a[*", " a\n\tb ", "a\x00b", "__proto__", "constructor"}
	// No part of these leaves a folder, matches other names or ends a statement.
	awkwardProse = []string{"/a", nonASCII, strings.Repeat("a", longText), quotes, templates, "(a", " " + madeUpName + "\n"}
	awkwardNames = []string{"", nonASCII, strings.Repeat("a", 300), "/a/b", "+@="}
)

// Valid returns inputs that each differ from good arguments in one place, and fit the schema: its examples, then
// boundaries, then awkward values. Where there are too many, each place gets its turn, in an order from the generator.
func (t *Tool) Valid(good message.JSON, random *rand.Rand) (inputs []Input) {
	places := t.places(good)
	random.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	slices.SortStableFunc(places, func(a, b place) int { return a.rank() - b.rank() })
	seen := map[string]bool{good.Canonical(): true}
	phase := func(most int, at func(place) []Input) {
		var lists [][]Input
		for _, p := range places {
			lists = append(lists, at(p))
		}
		for _, in := range inTurn(lists) {
			if key := in.Arguments.Canonical(); most > 0 && !seen[key] && t.fits(in) {
				inputs, seen[key], most = append(inputs, in), true, most-1
			}
		}
	}
	phase(maxExamples, t.examples)
	phase(maxBoundaries, t.boundaries)
	phase(MaxValid-len(inputs), func(p place) []Input { return t.awkward(p, random) })
	return inputs
}

// rank puts the arguments that are present first, as the tool is sure to use them.
func (p place) rank() int {
	if p.value.Exists() {
		return 0
	}
	return 1
}

// inTurn takes the first of each list, then the second, and so on.
func inTurn(lists [][]Input) (inputs []Input) {
	for turn := range maxBoundaries {
		for _, list := range lists {
			if turn < len(list) && len(inputs) < maxTried {
				inputs = append(inputs, list[turn])
			}
		}
	}
	return inputs
}

func (t *Tool) examples(p place) (inputs []Input) {
	for _, example := range p.node.Examples() {
		if len(inputs) < maxExamples && t.mayReplace(p) && t.trusts(p.path, p.node, example) && t.isMild(example) {
			inputs = append(inputs, replaced(p, example))
		}
	}
	return inputs
}

func (t *Tool) boundaries(p place) (inputs []Input) {
	members := p.node.Get("enum").Items()
	for _, member := range members[:min(len(members), maxBoundaries)] {
		if t.mayChoose(p) && t.isMild(member) {
			inputs = append(inputs, replaced(p, member))
		}
	}
	if !t.mayReplace(p) {
		return inputs
	}
	guide := t.guide(t.values)
	switch guide.FillsObjects = true; {
	case !p.value.Exists():
		inputs = append(inputs, t.withBuilt(p, guide.Build(t.reader, p.path, p.schema)))
	case !p.mandatory && p.role != amount:
		without := replaced(p, message.JSON{})
		without.MayWait = true // What is left out may have narrowed the work.
		inputs = append(inputs, without)
	}
	for _, alternative := range p.node.Alternatives[:min(len(p.node.Alternatives), fewItems)] {
		if value := guide.Build(t.reader, p.path, alternative); t.effect == readOnly {
			inputs = append(inputs, t.withBuilt(p, value))
		}
	}
	if inputs = append(inputs, t.bounds(p)...); p.role != amount {
		inputs = append(inputs, replaced(p, toolschema.Encode(nil)))
	}
	return inputs
}

// bounds returns the least and the most that the schema allows.
func (t *Tool) bounds(p place) (inputs []Input) {
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(keyword string) bool { return p.node.Get(keyword).Exists() })
	}
	switch kind := p.kind(); {
	case p.isChoice():
	case kind == "boolean":
		turnedOn := replaced(p, toolschema.Encode(true))
		turnedOn.MayWait = true // It may ask the tool to follow, to wait or to go deep.
		return []Input{turnedOn, replaced(p, toolschema.Encode(false))}
	case kind == "number" && has("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"):
		return withNumbers(p, -largeNumber, largeNumber)
	case kind == "array":
		return t.withCounts(p, p.node.Get("minItems").Int(), p.node.Get("maxItems").Int())
	case p.isFreeText():
		kept, lead, free := t.stem(p)
		for _, keyword := range []string{"minLength", "maxLength"} {
			if length := p.node.Get(keyword).Int() - len([]rune(kept+lead)); free && length > 0 && length <= longText {
				inputs = append(inputs, t.withText(p, strings.Repeat("a", length)))
			}
		}
	}
	return inputs
}

// withNumbers takes the nearest that the schema allows, but none that would make a correct tool take long.
func withNumbers(p place, wanted ...float64) (inputs []Input) {
	for _, number := range wanted {
		number = p.node.Number(number)
		if p.role >= amount && (number > fewItems || waits(p.path) && number > 1) && (p.role == amount || waits(p.path)) {
			continue
		}
		in := replaced(p, toolschema.Encode(number))
		// To many tools no amount, or one below zero, means no end.
		in.MayWait = p.role == amount || number > fewItems
		inputs = append(inputs, in)
	}
	return inputs
}

func (t *Tool) withCounts(p place, counts ...int) (inputs []Input) {
	first := p.value.At(0)
	if !first.Exists() {
		first = t.guide(t.values).Build(t.reader, p.path, p.node.Item(0))
	}
	for _, count := range counts {
		if count < 0 || count > manyItems || strings.Contains(string(first.Raw), "://") || len(first.Raw) > longText {
			continue
		}
		items := slices.Repeat([]message.JSON{first}, count)
		for i := 1; i < count && p.node.Get("uniqueItems").True(); i++ {
			if items[i] = toolschema.Encode(fmt.Sprint(madeUpName, i)); first.Type() == "number" {
				items[i] = toolschema.Encode(first.Number() + float64(i))
			}
		}
		inputs = append(inputs, withItems(p, items))
	}
	return inputs
}

func (t *Tool) awkward(p place, random *rand.Rand) (inputs []Input) {
	if _, _, free := t.stem(p); free {
		texts := awkwardNames
		switch {
		case t.effect == readOnly:
			texts = awkwardTexts
		case t.mayReplace(p):
			inputs, texts = append(inputs, replaced(p, toolschema.Encode(""))), awkwardProse
		case p.role == prose:
			texts = awkwardProse
		}
		for _, text := range texts {
			inputs = append(inputs, t.withText(p, text))
		}
		if t.effect == readOnly {
			inputs = append(inputs, t.withText(p, mixture(random)))
		}
		return inputs
	}
	switch {
	case !t.mayReplace(p) || p.isChoice():
	case p.kind() == "number":
		return withNumbers(p, 0, -1, 0.5, 1<<31, largeNumber)
	case p.kind() == "array":
		return t.withCounts(p, 0, 2, manyItems)
	case p.kind() == "object":
		return []Input{replaced(p, toolschema.Encode(message.Object{}))}
	}
	return inputs
}

// mixture is a short text of odd characters.
func mixture(random *rand.Rand) string {
	characters := []rune("aZ09_-+=,:#?!^~)]}ßİ\u0301\u00a0\u202e\ufeff\r")
	text := []rune{'a'}
	for range 8 {
		text = append(text, characters[random.IntN(len(characters))])
	}
	return string(text)
}
