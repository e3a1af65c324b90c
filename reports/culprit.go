package reports

// culprits maps each blocked result to the finding that its BlockedBy names: the one on the same transport and
// revision, or else the nearest. A result whose culprit is not among the results has no entry.
func culprits(results []Result) map[*Result]*Result {
	type place struct{ id, transport, revision string }
	nearestFirst := func(id string, r *Result) []place {
		return []place{{id, r.Transport, r.Revision}, {id, r.Transport, "*"}, {id, "*", "*"}}
	}
	findings := map[place]*Result{}
	for i := range results {
		result := &results[i]
		// A blocked result that names a culprit did no damage of its own. Leaving it out also rules out cycles.
		if result.Verdict == Pass || result.Verdict == Skip || result.Verdict == Blocked && result.BlockedBy != "" {
			continue
		}
		for _, at := range nearestFirst(result.Case, result) {
			if findings[at] == nil {
				findings[at] = result
			}
		}
	}
	culpritOf := map[*Result]*Result{}
	for i := range results {
		result := &results[i]
		if result.Verdict != Blocked || result.BlockedBy == "" {
			continue
		}
		for _, at := range nearestFirst(result.BlockedBy, result) {
			if culprit := findings[at]; culprit != nil {
				culpritOf[result] = culprit
				break
			}
		}
	}
	return culpritOf
}
