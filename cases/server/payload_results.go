package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/tokenizer"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	repeatTool   = "conform_repeat"
	recordsTool  = "conform_records"
	artifactTool = "conform_artifact"

	// noticeBytes is the room that a cut result gets for its notice.
	noticeBytes = kib
	// largeResultBytes is more than any model takes.
	largeResultBytes = 2 * mib
	maxPageRecords   = 50
	maxPageBytes     = 20_000
	maxLinkBytes     = 2 * kib
	fixLargeResult   = "page the result, return a link to it, or cut it with a notice"
)

var resultBudgetCases = []harness.Case{
	{
		ID:    "payload/result-tokens",
		Title: "The result of a named tool fits what hosts pass to a model",
		Rows:  rows{limits.PayloadResultTokens},
		Fix:   fixLargeResult,
		Needs: needs{Called: true, Once: true},
		Run: weighsResults(func(t *harness.T, name string, reply message.Reply) {
			count := tokenizer.Count(modelText(reply))
			text := fmt.Sprintf("%.80s gave about %s tokens of text", name, common.Comma(count))
			if context := t.Hosts().Figure(hosts.ContextTokens, name, count); len(context.Exceeded()) > 0 {
				holdAgainstHosts(t, context, text, "")
			}
			holdAgainstHosts(t, t.Hosts().Figure(hosts.ResultTokens, name, count), text, "")
		}),
	},
	{
		ID:    "payload/result-bytes",
		Title: "The result of a named tool is of a size that hosts read",
		Rows:  rows{limits.PayloadResultBytes},
		Fix:   fixLargeResult,
		Needs: needs{Called: true, Once: true},
		Run: weighsResults(func(t *harness.T, name string, reply message.Reply) {
			size, text, budget := len(reply.Whole.Raw), len(modelText(reply)), t.Limits().Int(limits.PayloadResultBytes)
			characters := utf8.RuneCountInString(modelText(reply))
			holdAgainstHosts(t, t.Hosts().Figure(hosts.ResultCharacters, name, characters),
				fmt.Sprintf("%.80s gave %s characters of text", name, common.Comma(characters)), "")
			holdAgainstHosts(t, t.Hosts().Figure(hosts.ResultBytes, name, size),
				fmt.Sprintf("%.80s gave a message of %s bytes", name, common.Comma(size)), "")
			t.Prefer(text).To(BeNumerically("<=", budget+noticeBytes),
				"%.80s gave %s bytes of text, which is over the budget of %s", name, common.Comma(text),
				common.Comma(budget))
		}),
	},
	{
		ID:    "payload/output-guard",
		Title: "A long text result is cut between characters, with a notice of both sizes",
		Rows:  rows{limits.PayloadResultBytes},
		Fix:   "cut every text result at a limit, back up to the start of a character, and say how much was kept of how much",
		Needs: needs{Tools: []string{repeatTool}, Once: true},
		Run:   guardsOutput,
	},
	{
		ID:    "payload/guarded-result-tokens",
		Title: "However much a tool produces, its result fits a model's context",
		Rows:  rows{limits.PayloadResultTokens},
		Fix:   fixLargeResult,
		Needs: needs{Tools: []string{repeatTool}, Once: true},
		Run: func(t *harness.T) {
			const record = `{"id":48213,"name":"Ada Lovelace","city":"London","active":true},`
			reply := t.Given(repeated(t, record, largeResultBytes/len(record)))
			count := tokenizer.Count(modelText(reply))
			holdAgainstHosts(t, t.Hosts().Figure(hosts.ContextTokens, repeatTool, count),
				"2 MiB of JSON records came as about "+common.Comma(count)+" tokens", "")
		},
	},
	{
		ID:    "payload/paged-tool",
		Title: "A tool pages its collection, whatever limit it is asked for",
		Rows:  rows{limits.PayloadCollectionPaging},
		Fix:   "give limit a maximum and a default, and return a cursor while records remain",
		Needs: needs{Tools: []string{recordsTool}, Once: true},
		Run:   pagesRecords,
	},
	{
		ID:    "payload/linked-artifact",
		Title: "A large artifact comes as a small link, and can be read in slices",
		Rows:  rows{limits.PayloadReferencePointer},
		Fix:   "return a resource_link with size, mimeType and description, and serve ranges of it",
		Needs: needs{Tools: []string{artifactTool}, Since: message.V20250618, Once: true},
		Run:   linksArtifact,
	},
}

func weighsResults(weigh func(t *harness.T, name string, reply message.Reply)) func(*harness.T) {
	return func(t *harness.T) {
		tools, measured := firstCalls(t), ""
		judgeTools(t, tools, "succeeded", func(tool *triedTool) bool {
			reply := tool.plainReply(t)
			if !t.Prefer(reply).NotTo(HaveOutcome(message.Garbled)) {
				return true
			}
			if !toolSucceeded(reply) || !reply.Result.Get("content").Exists() {
				return false
			}
			weigh(t, tool.name, reply)
			measured = t.Facts().Observed
			return true
		})
		if len(tools) == 1 {
			t.Observe("%s", measured)
		}
	}
}

// modelText is what a host passes on as text: the text blocks and embedded texts, or else the structured content.
func modelText(reply message.Reply) string {
	var text strings.Builder
	for _, block := range reply.Result.Get("content").Items() {
		text.WriteString(block.Get("text").Text())
		text.WriteString(block.Get("resource", "text").Text())
	}
	if text.Len() == 0 {
		return compactText(reply.Result.Get("structuredContent"))
	}
	return text.String()
}

func repeated(t *harness.T, text string, count int) message.Reply {
	s := t.Open()
	return s.Do(s.Tool(repeatTool, object{"text": text, "count": count}))
}

func guardsOutput(t *harness.T) {
	const row = limits.PayloadResultBytes
	declared, limit, size := t.Limits().Has(row), t.Limits().Int(row), largeResultBytes
	if declared {
		if size = limit + 1; limit > largeResultBytes {
			t.Skip("the declared %s is more than this case asks for", row.Format(int64(limit)))
		}
		whole := modelText(t.Given(repeated(t, "x", limit)))
		t.Require(whole == strings.Repeat("x", limit)).To(BeTrue(),
			"a text of the declared %s bytes did not come as it was", common.Comma(limit))
	}
	// Whatever the limit, it falls inside a character of at least one of these.
	for _, unit := range []string{"€", "😀", "~😀", "é~€~"} {
		count := (size + len(unit) - 1) / len(unit)
		reply := t.Given(repeated(t, unit, count))
		text, original := modelText(reply), strings.Repeat(unit, count)
		t.Require(strings.ContainsRune(text, utf8.RuneError)).To(BeFalse(), "the text was cut inside a character")
		// The notice may come first.
		start := max(strings.Index(text, unit), 0)
		kept := commonPrefix(text[start:], original)
		if declared {
			t.Require(kept).To(BeNumerically("<=", limit),
				"%s bytes of text came, where %s are declared", common.Comma(kept), common.Comma(limit))
		}
		switch {
		case kept == len(original):
			t.Measured(row, int64(kept), 0, "")
			t.NoBound("all %s bytes came", common.Comma(kept))
			return
		case reply.ToolFailed() && !declared:
			t.Observe("a tool error in place of the text")
			return
		}
		t.Prefer(statesSizes(text[:start]+" "+text[start+kept:], kept, len(original))).To(BeTrue(),
			"%s of %s bytes came, with no notice that gives both sizes in bytes", common.Comma(kept),
			common.Comma(len(original)))
		t.Observe("cut to %s of %s bytes, with a notice", common.Comma(kept), common.Comma(len(original)))
	}
}

var groupedNumber = lazy.Regexp(`\d+([,_]\d{3})*`)

// statesSizes also takes the limit for the kept size, which may be a part of a character more. A server may give
// what it left out in place of that.
func statesSizes(notice string, kept, whole int) bool {
	var numbers []int
	for _, digits := range groupedNumber().FindAllString(notice, -1) {
		number, _ := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(digits)) // Too large is neither size.
		numbers = append(numbers, number)
	}
	at := slices.Index(numbers, whole)
	return at >= 0 && slices.ContainsFunc(slices.Delete(numbers, at, at+1), func(number int) bool {
		return number >= kept && number < kept+utf8.UTFMax || number == whole-kept
	})
}

// commonPrefix counts the bytes of whole characters, since a notice that opens with "…" shares its first byte with "€".
func commonPrefix(text, original string) int {
	for at, character := range original {
		if !strings.HasPrefix(text[at:], string(character)) {
			return at
		}
	}
	return len(original)
}

func pagesRecords(t *harness.T) {
	const total = 130
	s := t.Open()
	recordsOf := func(reply message.Reply) []message.JSON {
		page := structured(reply)
		records := page.Get("records").Items()
		t.Prefer(len(records) <= maxPageRecords && len(page.Raw) <= maxPageBytes).To(BeTrue(),
			"a page of %s records and %s bytes, where the budget is %d and %s",
			common.Comma(len(records)), common.Comma(len(page.Raw)), maxPageRecords, common.Comma(maxPageBytes))
		return records
	}
	// A refusal holds no records, and is as good as a short page.
	recordsOf(s.Do(s.Tool(recordsTool, object{"limit": 1_000_000})))
	var ids []int
	arguments := object{}
	for range total {
		reply := t.Given(s.Do(s.Tool(recordsTool, arguments)))
		for _, record := range recordsOf(reply) {
			ids = append(ids, record.Get("id").Int())
		}
		cursor := structured(reply).Get("nextCursor")
		if cursor.Type() != "string" {
			break
		}
		arguments = object{"cursor": cursor, "limit": 37}
	}
	for i, id := range ids {
		t.Require(id).To(Equal(i+1), "following the cursors gave record %d in place of %d", id, i+1)
	}
	t.Require(len(ids)).To(Equal(total), "following the cursors gave %d of %d records", len(ids), total)
	t.Observe("%d records, in pages of at most %d", total, maxPageRecords)
}

func linksArtifact(t *harness.T) {
	const size, lineBytes = 4 * mib, 8
	s := t.Open()
	reply := t.Given(s.Do(s.Tool(artifactTool, object{"bytes": size})))
	blocks := reply.Result.Get("content").Items()
	i := slices.IndexFunc(blocks, func(block message.JSON) bool { return block.Get("type").Text() == "resource_link" })
	if !t.Prefer(i >= 0 && len(reply.Result.Raw) <= maxLinkBytes).To(BeTrue(),
		"a result of %s bytes, where a link of at most %s is the budget",
		common.Comma(len(reply.Result.Raw)), common.Comma(maxLinkBytes)) {
		return
	}
	link := blocks[i]
	t.Prefer(link.Get("size")).To(BeJSON(size), "the artifact has %d bytes", size)
	t.Prefer(link.Get("mimeType")).To(HaveType("string"))
	t.Prefer(link.Get("description")).To(HaveType("string"))
	for _, line := range []int{0, 300_000, size/lineBytes - 2} {
		slice := s.Call("resources/read",
			object{"uri": fmt.Sprintf("%s?offset=%d&length=%d", link.Get("uri").Text(), line*lineBytes, 2*lineBytes)})
		if t.Prefer(slice).To(BeServed(), "this was a slice of the link") {
			t.Require(string(contentBytes(slice.Result.Get("contents").At(0)))).
				To(Equal(fmt.Sprintf("%07d\n%07d\n", line, line+1)), "the slice is not lines %d and %d", line, line+1)
		}
	}
	t.Observe("a link with size, type and summary, read in slices")
}
