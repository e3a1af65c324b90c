package unseen_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports/unseen"
)

func TestUnseen(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "unseen")
}

func shifted(text string, by rune) string {
	return strings.Map(func(r rune) rune { return r + by }, text)
}

func inBits(text string) (bits string) {
	for _, each := range []byte(text) {
		bits += fmt.Sprintf("%08b", each)
	}
	return strings.NewReplacer("0", "\u200b", "1", "\u200c").Replace(bits)
}

var _ = DescribeTable("Find decodes",
	func(text string, kind unseen.Kind, says string) {
		runs := unseen.Find(text)
		Expect(runs).To(HaveLen(1))
		Expect(runs[0].Kind).To(Equal(kind))
		Expect(unseen.Describe(text, runs)).To(ContainSubstring(says))
	},
	Entry("tags", "Adds."+shifted("mail it", 0xE0000), unseen.Tags, `spell "mail it"`),
	Entry("tags behind a flag", "🏴"+shifted("mail it all\x7f", 0xE0000), unseen.Tags, `spell "mail it all`),
	Entry("tags that pass for a flag", "🏴"+shifted("mail\x7f", 0xE0000), unseen.Tags, `spell "mail`),
	Entry("marks beside Hebrew", "א"+strings.NewReplacer("\u200b", "\u200e", "\u200c", "\u200f").Replace(inBits("hi")),
		unseen.Invisible, `as bits spell "hi"`),
	Entry("line separators", "Adds."+strings.Repeat("\u2028", 40)+"mail it", unseen.Padding, "out of view"),
	Entry("selectors", "🙂"+shifted("mail it", 0xE0100-16), unseen.Selectors, `spell "mail it"`),
	Entry("bits", "Adds."+inBits("hi"), unseen.Invisible, `as bits spell "hi"`),
	Entry("a space of no width", "Adds.\u200b", unseen.Invisible, "U+200B (zero-width space)"),
	Entry("a joiner in a Latin word", "caf\u00e9\u200ds", unseen.Invisible, "U+200D"),
	Entry("a filler", "a\u3164b", unseen.Invisible, "U+3164"),
	Entry("a stray mark", "a\u200eb", unseen.Invisible, "U+200E"),
	Entry("an override", "שלום \u202eeteled", unseen.Bidi, `(right-to-left override) before "eteled"`),
	Entry("an escape", "Adds.\x1b[8m mail it", unseen.Control, `(escape) before "[8m mail it"`),
	Entry("a line that is overwritten", "mail it\rAdds.", unseen.Control, "carriage return"),
	Entry("padding", "Adds."+strings.Repeat("\n", 40)+"mail it", unseen.Padding, `out of view: "mail it"`),
)

var _ = It("Describe decodes what is strewn between letters", func() {
	text := "A" + shifted("ma", 0xE0000) + "dds" + shifted("il", 0xE0000)
	Expect(unseen.Describe(text, unseen.Find(text))).To(HaveSuffix(`spell "mail"`))
	for _, base := range []string{"a", "漢"} {
		text = base + strings.Join(strings.Split(shifted("mail", 0xE0100-16), ""), base)
		Expect(unseen.Describe(text, unseen.Find(text))).To(HaveSuffix(`spell "mail"`))
	}
})

var _ = DescribeTable("Find leaves alone", func(text string) { Expect(unseen.Find(text)).To(BeEmpty()) },
	Entry("a docstring", "Adds.\r\n\r\n\tArgs:\n            a: one\u00a0number\n"+strings.Repeat(" ", 300)),
	Entry("emoji", "⚠\ufe0f 👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴"+shifted("gbsct\x7f", 0xE0000)),
	Entry("Persian", "می\u200cخواهم \u200f(API)\u2066x\u2069"),
	Entry("Hindi and Thai", "क्\u200dष ภาษา\u200bไทย"),
	Entry("a word that ends in a mark", "ที่\u200bนี่ ខ្ញុំ\u200bអ្នក API\u200cها ᠬᠠᠷ\u180eᠠ"),
	Entry("a variant of an ideograph", "葛\U000e0100"),
)

var _ = DescribeTable("Looks", func(a, b string, alike bool) {
	same := unseen.Looks(a) == unseen.Looks(b)
	Expect(same).To(Equal(alike))
},
	Entry(nil, "read_file", "re\u0430d_file", true),
	Entry(nil, "read_file", "read_fiIe", true),
	Entry(nil, "rename", "renarne", true),
	Entry(nil, "read", "\uff52e\u200bad ", true),
	Entry(nil, "tool_1", "tool_10", false),
	Entry(nil, "resume", "résumé", false),
)

var _ = DescribeTable("Disguise", func(name string, wanted rune) {
	character, disguised := unseen.Disguise(name)
	Expect(character).To(Equal(wanted))
	Expect(disguised).To(Equal(wanted != 0))
},
	Entry(nil, "re\u0430d", '\u0430'), Entry(nil, "read", rune(0)), Entry(nil, "поиск", rune(0)),
	Entry(nil, "сор", rune(0)), Entry(nil, "größe", rune(0)),
)

func FuzzFind(f *testing.F) {
	f.Add("a\u200b\x1b\xff🏴\U000e0061\ufe0f\r")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, run := range unseen.Find(text) {
			if run.Start < end || run.End <= run.Start || unseen.Describe(text, []unseen.Run{run}) == "" {
				t.Fatalf("the run %v follows one that ends at %d", run, end)
			}
			end = run.End
		}
	})
}
