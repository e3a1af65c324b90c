package tokenizer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/mcp-conform/mcp-conform/cases/internal/tokenizer"
)

const record = `{"id":4711,"city":"Zürich 東京","note":"ships on Monday"},`

func TestTokenizer(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tokenizer")
}

var _ = DescribeTable("Count agrees with a count of the whole text",
	func(text string, share float64) {
		whole, err := codec.NewO200kBase().Count(text)
		Expect(err).NotTo(HaveOccurred())
		Expect(tokenizer.Count(text)).To(BeNumerically("~", whole, share*float64(whole)))
	},
	Entry("for no text", "", 0.0),
	Entry("for one chunk", record, 0.0),
	Entry("for several chunks", strings.Repeat(record, 2000), 0.002),
	Entry("for samples of a text whose halves differ",
		strings.Repeat(record, 12000)+strings.Repeat("plain words ", 60000), 0.02),
)

func BenchmarkCount(b *testing.B) {
	for _, sample := range []struct{ name, unit string }{{"records", record}, {"blank lines", "\n "}} {
		b.Run(sample.name, func(b *testing.B) {
			text := strings.Repeat(sample.unit, 256<<10/len(sample.unit))
			b.SetBytes(int64(len(text)))
			tokenizer.Count(record)
			for b.Loop() {
				tokenizer.Count(text)
			}
		})
	}
}
