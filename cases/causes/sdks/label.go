package sdks

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
)

const upstream = "this is for the SDK to fix"

// Label names the SDK on each cause that its stock server has too, and words fixes in that SDK's terms. The causes must
// be settled. general returns the cause of a result before any label, so that a merged report is labelled afresh.
// Where no SDK is recognised, as in an extract of a report, the causes stay as they are.
func Label(target *reports.Target, general func(*reports.Result) reports.Cause) {
	recognised, shownBy := map[string]*profile{}, map[string][]*reports.Result{}
	for i := range target.Results {
		result := &target.Results[i]
		if !result.HasCause() {
			continue
		}
		if _, tried := recognised[result.Transport]; !tried {
			recognised[result.Transport] = recognise(target, result.Transport)
		}
		shownBy[result.Cause] = append(shownBy[result.Cause], result)
	}
	for i := range target.Causes {
		cause, results := &target.Causes[i], shownBy[target.Causes[i].ID]
		known := slices.IndexFunc(results, func(r *reports.Result) bool { return recognised[r.Transport] != nil })
		if known < 0 {
			continue
		}
		unlabelled := general(results[0])
		if unlabelled.ID != cause.ID {
			continue // Another release of the suite has grouped it.
		}
		cause.SDK, cause.Layer, cause.Fix = "", unlabelled.Layer, unlabelled.Fix
		sdk := recognised[results[known].Transport].sdk
		if !slices.ContainsFunc(results, func(r *reports.Result) bool {
			return recognised[r.Transport] == nil || recognised[r.Transport].sdk != sdk
		}) {
			label(cause, sdk, shared(results, recognised), adviceFor(sdk, results))
		}
	}
	target.SettleCauses()
}

func label(cause *reports.Cause, sdk string, shared bool, advice string) {
	if shared {
		cause.SDK = sdk
		if cause.Layer == reports.Application {
			cause.Layer = reports.Protocol
		}
	}
	switch {
	case advice != "":
		cause.Fix = advice
	case shared && cause.Fix != "":
		cause.Fix = upstream + ": " + cause.Fix
	case shared:
		cause.Fix = upstream
	}
}

// shared reports whether the stock servers account for every result of a cause. A server with more features runs cases
// that they do not, and may show the same kind of fault there.
func shared(results []*reports.Result, recognised map[string]*profile) bool {
	var stockKinds, furtherKinds []string
	for _, result := range results {
		stock, kind := recognised[result.Transport], faultOf(result)
		switch known := stock.faults(result.Case); {
		case slices.ContainsFunc(known, func(fault string) bool { return sameFault(fault, kind) }):
			stockKinds = append(stockKinds, kind)
		case known != nil || stock.answers(eraOf(result), result.Case) != nil:
			return false
		default:
			furtherKinds = append(furtherKinds, kind)
		}
	}
	return !slices.ContainsFunc(furtherKinds, func(kind string) bool { return !slices.Contains(stockKinds, kind) })
}
