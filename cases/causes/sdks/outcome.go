package sdks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

// stopsServing stands for an exit and a hang alike: when an SDK gives up its input, the process ends only if the
// author's code holds nothing else open.
const stopsServing = "stops serving"

const toolError, quoteStart = "a tool error", "; the result was "

// firstModern is the first revision without initialize.
const firstModern = "2026-07-28"

var (
	outcome = lazy.Regexp(`^(?:HTTP \d+(?: with error -?\d+)?|error -?\d+|a result(?: under the id)?|a tool error)`)
	// aside is the end of a fault that tells of the input or quotes the result, which differ between servers.
	aside  = lazy.Regexp(`(?s); (?:the (?:input|result) was .*|(?:over )?\d+ faults in all)$`)
	number = lazy.Regexp(`(?:HTTP |error -?)\d+|\d(?:[\d,.]*\d)?(?:m?s\b)?`)
)

func eraOf(result *reports.Result) string {
	if result.Revision >= firstModern {
		return "modern"
	}
	return "legacy"
}

func stopped(result *reports.Result) bool {
	return result.Verdict == reports.Fail &&
		(result.Aftermath == reports.Exited || result.Aftermath == reports.Unresponsive)
}

// answerOf leaves out the verdict and most of the wording, which differ between releases of the suite.
func answerOf(result *reports.Result) string {
	if stopped(result) {
		return stopsServing
	}
	if answer := outcome().FindString(result.Observed); answer != "" {
		return answer
	}
	answer, _, _ := strings.Cut(plain(result.Observed), ";")
	return answer
}

// faultOf keeps the words of an error, which tell an SDK's from an author's, and the number of faults, which tells a
// check that is missing from one that the author got wrong.
func faultOf(result *reports.Result) string {
	if stopped(result) {
		return stopsServing
	}
	if _, words, quoted := strings.Cut(result.Observed, toolError+quoteStart); quoted && len(result.Faults) <= 1 {
		return toolError + ": " + plain(words)
	}
	if len(result.Faults) == 0 {
		return plain(result.Observed)
	}
	var kinds []string
	for _, fault := range result.Faults {
		kinds = append(kinds, plain(fault))
	}
	slices.Sort(kinds)
	kind := strings.Join(slices.Compact(kinds), " | ")
	if len(result.Faults) > 1 {
		kind += fmt.Sprintf(" (%d faults)", len(result.Faults))
	}
	return kind
}

// sameFault allows for an older report, which does not quote a tool's error.
func sameFault(stock, seen string) bool {
	return stock == seen || seen == toolError && strings.HasPrefix(stock, toolError+": ")
}

// plain puts _ in place of each number but a status or an error code.
func plain(text string) string {
	text = strings.Join(strings.Fields(aside().ReplaceAllString(text, "")), " ")
	return number().ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, " ") {
			return found
		}
		return "_"
	})
}
