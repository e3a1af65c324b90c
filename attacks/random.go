package attacks

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	fuzz "github.com/google/gofuzz"
)

const (
	maxRandomDepth   = 4
	maxRandomMembers = 4
)

// notableValues sit on the edges of the types that implementations parse JSON into.
var notableValues = []any{nil, true, false, 0, -1, 0.5, math.MaxInt32 + 1, int64(math.MaxInt64), int64(math.MinInt64),
	1e308, "", " ", "\x00", "%s%n", "../.."}

// RandomJSON returns a value of any shape, whose objects mostly use the given member names.
func RandomJSON(random *rand.Rand, names []string) any {
	return randomValue(random, fuzz.NewWithSeed(random.Int64()), names, maxRandomDepth)
}

func randomValue(random *rand.Rand, fuzzer *fuzz.Fuzzer, names []string, depth int) any {
	var text string
	fuzzer.Fuzz(&text)
	switch kind := random.IntN(6); {
	case kind == 0 && depth > 0:
		items := make([]any, random.IntN(maxRandomMembers))
		for i := range items {
			items[i] = randomValue(random, fuzzer, names, depth-1)
		}
		return items
	case kind <= 2 && depth > 0:
		members := map[string]any{}
		for range random.IntN(maxRandomMembers) {
			members[Pick(random, append(slices.Clip(names), text))] = randomValue(random, fuzzer, names, depth-1)
		}
		return members
	case kind == 3:
		return text
	case kind == 4:
		var number float64
		fuzzer.Fuzz(&number)
		return math.Round(math.Ldexp(number-0.5, random.IntN(70)))
	}
	return Pick(random, notableValues)
}

// Pick returns one of the choices.
func Pick[Item any](random *rand.Rand, choices []Item) Item {
	return choices[random.IntN(len(choices))]
}

// Damage makes one change to the bytes of a text that is not empty. It adds no line end, so the text stays one message.
func Damage(random *rand.Rand, text string) string {
	from := random.IntN(len(text))
	to := from + 1 + random.IntN(min(len(text)-from, 16))
	var middle string
	switch random.IntN(5) {
	case 0:
		return text[:from+1]
	case 1:
		middle = string([]byte{text[from] ^ 1<<random.IntN(8)}) + text[from+1:to]
	case 2:
		middle = strings.Repeat(text[from:to], 2<<random.IntN(8))
	case 3:
		middle = Pick(random, slices.Concat(BadEncodings, LoneSurrogates, OddNumbers, NotJSON, OddKeys)).Text
	}
	return text[:from] + strings.ReplaceAll(middle, "\n", " ") + text[to:]
}
