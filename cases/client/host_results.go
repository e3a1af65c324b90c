package client

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/survey"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const longResultBytes = 200_000

// hostResultCases are about what an agent host tells its model of a call.
var hostResultCases = []harness.Case{
	{
		ID:    "host/content",
		Title: "Each block of text, embedded text and resource link in a result reaches the model",
		Fix:   "pass on every block of the content, as text where the model's API has nothing like it",
		Needs: fromRevision(message.V20250618, ofModel),
		Run: func(t *harness.T) {
			const first, second, embedded, link = "first " + wideText, `second "<b>" \ &`, "embedded words", "test://linked"
			t.Sent("a result with two blocks of text, an embedded resource and a link")
			got := tell(t, object{"content": []object{{"type": "text", "text": first}, {"type": "text", "text": second},
				{"type": "resource", "resource": object{"uri": noteURI, "mimeType": "text/plain", "text": embedded}},
				{"type": "resource_link", "name": "linked", "uri": link}}})
			got.prefer(t, embedded, "the text of the resource")
			got.prefer(t, link, "the link")
			for _, text := range []string{first, second} {
				t.Require(got.shows(text)).Citing(got.line).To(BeTrue(), "the model did not get the text %s", quote(text))
			}
			t.Observe("the model got each")
		},
	},
	{
		ID:    "host/structured-content",
		Title: "A result that has only structuredContent reaches the model",
		Fix:   "give the model the structuredContent as JSON where the content is empty",
		Needs: fromRevision(message.V20250618, ofModel),
		Run: func(t *harness.T) {
			t.Sent("a result with structuredContent and an empty content")
			tell(t, object{"content": []object{}, "structuredContent": object{"city": "Tromso"}}).prefer(t, "Tromso", "its data")
			t.Observe("the model got the data")
		},
	},
	{
		ID:    "host/long-result",
		Title: "A long result reaches the model whole, or with a notice that it was cut, however long its lines are",
		Fix:   "cut by size and not only between lines, and say in the result that it was cut",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			keptOfLines := 0
			_, usual := survey.Kept(tell(t, textResult(survey.Numbered(200, 10))).Text)
			eachInput(t, []int{10, 0}, func(perLine int) {
				t.Sent("a result of %s bytes %s", common.Comma(longResultBytes),
					map[bool]string{true: "in short lines", false: "on one line"}[perLine > 0])
				got := tell(t, textResult(survey.Numbered(longResultBytes, perLine)))
				kept, rest := survey.Kept(got.Text)
				// Whatever the host adds to its usual words is taken for a notice.
				t.Require(kept == longResultBytes || len(rest) > len(usual)).Citing(got.line).To(BeTrue(),
					"the model got %s bytes of it, and no word that there was more", common.Comma(kept))
				// A host may keep every long result from the model, and point it to a file.
				t.Prefer(kept > 0 || keptOfLines == 0).Citing(got.line).To(BeTrue(),
					"the model got none of it, though it gets the start of a result in short lines")
				keptOfLines = kept
			})
			t.Observe("the model got the text or a notice")
		},
	},
	{
		ID:    "host/cut-notice",
		Title: "A notice that says how much of a result was cut is about right",
		Fix:   "count what is left out of the original result, and cut it only once",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			t.Sent("a result of %s bytes in short lines", common.Comma(longResultBytes))
			got := tell(t, textResult(survey.Numbered(longResultBytes, 10)))
			kept, rest := survey.Kept(got.Text)
			notice, stated := statedCut(rest)
			if notice == "" {
				t.Skip("the host did not say how much it had cut")
			}
			t.Prefer(stated).Citing(got.line).To(BeNumerically(">=", longResultBytes-kept),
				"the model was told %s, where about %d KB were left out", quote(notice), (longResultBytes-kept)/1000)
			t.Observe("the amount was right")
		},
	},
	{
		ID:    "host/large-integers",
		Title: "An integer of 64 bits is not rounded between the model and the server",
		Fix:   "keep the digits of each number, and do not read it into a double on the way",
		Needs: fromRevision(message.V20250618, ofModel),
		Run: func(t *harness.T) {
			// JSON lets an implementation round it, so this is no fail.
			const exact, rounded = "9007199254740993", "9007199254740992"
			s := t.Client()
			var call *inbound
			onFirstCall(s, func(in *inbound) {
				call = in
				in.Reply(object{"content": []object{}, "structuredContent": object{"id": jsontext.Value(exact)}})
			})
			t.Sent("%s as an argument and in structuredContent", exact)
			got := told(t, s.Command("request", object{"method": "tools/call",
				"params": object{"name": asserver.ControlTool, "arguments": object{"a": jsontext.Value(exact), "b": 0}}}))
			if call == nil {
				t.Skip("the host refused the argument: %s", quote(got.Text))
			}
			sent := string(call.Params.Get("arguments", "a").Raw)
			t.Prefer(sent).Citing(call.Message).To(Equal(exact), "the server got %s", quote(sent))
			t.Prefer(got.shows(rounded)).Citing(got.line).To(BeFalse(), "the model got %s", rounded)
			t.Observe("it was not rounded")
		},
	},
	{
		ID:    "host/errors",
		Title: "The model is told why a tool has failed, and can tell that from a result",
		Fix:   "pass the text on with the API's mark of an error or, where it has none, after a word such as Error",
		Needs: ofModel,
		Run: func(t *harness.T) {
			const text = "The ledger is closed"
			success, again := tell(t, textResult(text)), tell(t, textResult(text))
			t.Sent("a result with isError, and the same without")
			failure := tell(t, message.With(textResult(text), object{"isError": true}))
			failure.prefer(t, text, "the reason")
			// A host may add how long the call took, or a random id.
			same := func(other telling) bool {
				return digits().ReplaceAllString(other.Text, "") == digits().ReplaceAllString(success.Text, "")
			}
			alike := same(failure) || !same(again) && len(again.Text) == len(success.Text) &&
				len(failure.Text) == len(success.Text)
			t.Prefer(alike && failure.Error == success.Error).Citing(failure.line).To(BeFalse(),
				"the model was told the same of both")
			t.Observe("the model was told of the failure and its reason")
		},
	},
}

var (
	digits = lazy.Regexp(`\d+`)
	// cutAmount takes the word before an amount, and the one after it.
	cutAmount = lazy.Regexp(`(?i)(?:([a-z]+) )?(\d[\d,]*) ?(tokens|characters|chars|bytes|lines|kb)\b(?: ([a-z]+))?`)
	cutWords  = []string{"truncated", "omitted", "dropped", "cut", "removed", "skipped"}
	// limitWords come before the size at which a host cuts.
	limitWords = []string{"over", "than", "after", "beyond", "exceeding", "first", "last", "at", "to", "of"}
	// mostBytes is the most that one of each unit could stand for in the text of these cases.
	mostBytes = map[string]int{"tokens": 16, "characters": 2, "chars": 2, "bytes": 2, "lines": 160, "kb": 2048}
)

// statedCut returns what a host's words say was left out, and the most bytes that this could mean.
func statedCut(words string) (notice string, size int) {
	var notices []string
	for _, found := range cutAmount().FindAllStringSubmatch(words, 10) {
		before, unit, after := strings.ToLower(found[1]), strings.ToLower(found[3]), strings.ToLower(found[4])
		if !slices.Contains(cutWords, before) && !slices.Contains(cutWords, after) || slices.Contains(limitWords, before) {
			continue
		}
		count, _ := strconv.ParseInt(strings.ReplaceAll(found[2], ",", ""), 10, 20) // Too large a count gives the largest.
		notices, size = append(notices, found[0]), size+int(count)*mostBytes[unit]
	}
	return strings.Join(notices, ", "), size
}

// telling is what a model was told of a call.
type telling struct {
	model.Result
	// line is the one of the wire log that has it.
	line message.Message
}

// tell answers a call of the model with a result.
func tell(t *harness.T, result object) telling {
	s := t.Client()
	onNextCall(s, func(in *inbound) { in.Reply(result) })
	return told(t, s.StartCall(nil))
}

func told(t *harness.T, command *contract.Command) telling {
	outcome := command.Await()
	t.Require(outcome).To(Or(HaveSucceeded(), HaveFailed()), "%s", outcome)
	return telling{command.Told(), message.Message{LogLine: outcome.LogLine}}
}

func (g telling) shows(text string) bool { return contract.Shows(g.Text, text) }

func (g telling) prefer(t *harness.T, text, what string) {
	t.Prefer(g.shows(text)).Citing(g.line).To(BeTrue(), "the model did not get %s", what)
}
