package sdks_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
)

const (
	goTerms     = `\bGo\b|netutil|bufio|ReadHeaderTimeout|goroutine`
	nodeTerms   = `\bNode\b|NODE_ENV|Express|express\.|console\.|\bnpm\b`
	pythonTerms = `Python|asyncio|uvicorn|FastMCP|[pP]ydantic`
)

var _ = Describe("the fixes", func() {
	foreign := map[string]string{typescript1: goTerms + "|" + pythonTerms, typescript2: goTerms + "|" + pythonTerms,
		python: goTerms + "|" + nodeTerms, goSDK: nodeTerms + "|" + pythonTerms, mcpGo: nodeTerms + "|" + pythonTerms}

	It("have a known SDK, advice in its language, a source and a date", func() {
		for _, fix := range sdks.Fixes() {
			Expect(fix.SDKs).NotTo(BeEmpty())
			for _, sdk := range fix.SDKs {
				Expect(sdks.Stocks()).To(ContainElement(HaveField("SDK", sdk)))
				Expect(fix.Advice).NotTo(Or(BeEmpty(), MatchRegexp(foreign[sdk])))
			}
			Expect(fix.Source).To(HavePrefix("https://"))
			Expect(time.Parse(time.DateOnly, fix.Date)).NotTo(BeZero())
		}
	})
})
