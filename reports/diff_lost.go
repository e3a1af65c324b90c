package reports

import (
	"cmp"
	"slices"
)

// loss is the results that passed and, for one reason, are no longer judged.
type loss struct {
	reason  string
	results []*Result
	// failing is false where a baseline accepts them all.
	failing bool
}

// absences explains why results of the older target are not in the newer one.
type absences struct {
	// all is the reason where the newer target has no results to go by.
	all string
	// dropped holds each transport and revision that is gone, although cases that ran there are still selected.
	dropped map[[2]string]bool
	// movedTo is, for a case and transport, the latest revision that only the newer target has and that passes.
	movedTo map[[2]string]string
}

func (r *Result) binding() [2]string { return [2]string{r.Transport, r.Revision} }

func (d *diff) absencesOf(before, after Target, gone bool) absences {
	switch {
	case after.Unreachable != "":
		return absences{all: "the target could not be tested"}
	case !d.newer.whole():
		return absences{}
	case gone:
		return absences{all: "the target is not in the newer report"}
	case len(after.Results) == 0:
		return absences{all: "the target has no results"}
	}
	had, has, selected := map[[2]string]bool{}, map[[2]string]bool{}, map[string]bool{}
	for i := range before.Results {
		had[before.Results[i].binding()] = true
	}
	found := absences{dropped: map[[2]string]bool{}, movedTo: map[[2]string]string{}}
	for i := range after.Results {
		result := &after.Results[i]
		has[result.binding()], selected[result.Case] = true, true
		if at := [2]string{result.Case, result.Transport}; result.Verdict == Pass && !had[result.binding()] {
			found.movedTo[at] = max(found.movedTo[at], result.Revision)
		}
	}
	for i := range before.Results {
		if result := &before.Results[i]; !has[result.binding()] && selected[result.Case] {
			found.dropped[result.binding()] = true
		}
	}
	return found
}

// reason is empty where nothing was lost: the case was not selected, or passes at a later revision.
func (a absences) reason(was *Result) string {
	if a.dropped[was.binding()] && a.movedTo[[2]string{was.Case, was.Transport}] <= was.Revision {
		return "nothing ran on " + joinPresent(" at ", label(was.Transport), label(was.Revision))
	}
	return a.all
}

// compareCoverage tells of the passes that are no longer judged, by reason.
func (d *diff) compareCoverage(before []Result, now map[[3]string]*Result, absent absences) {
	var losses []*loss
	byReason, leftOut := map[string]*loss{}, 0
	for i := range before {
		was, is := &before[i], now[before[i].place()]
		reason := absent.reason(was)
		switch {
		case was.Verdict != Pass || is != nil && is.Verdict != Skip && is.Verdict != Blocked:
			continue
		case is != nil && is.Verdict == Skip:
			reason = "skipped: " + sentence(skipReason(is.Observed))
		case is != nil:
			reason = "blocked: " + sentence(is.Observed)
		case reason == "":
			leftOut++
			continue
		}
		key := launchPort().ReplaceAllString(reason, "")
		if byReason[key] == nil {
			byReason[key] = &loss{reason: reason}
			losses = append(losses, byReason[key])
		}
		lost := byReason[key]
		lost.results, lost.failing = append(lost.results, was), lost.failing || is == nil || is.Known == ""
	}
	slices.SortStableFunc(losses, func(a, b *loss) int { return cmp.Compare(len(b.results), len(a.results)) })
	for _, lost := range losses {
		d.regressed = d.regressed || lost.failing
		d.noteMany(red, markLost, len(lost.results),
			counted(len(lost.results), "result")+" passed before; now "+lost.reason)
		d.detail("  Cases", firstIDs(caseIDs(lost.results)))
	}
	if leftOut > 0 {
		d.noteMany(dim, markNotRun, leftOut, counted(leftOut, "result")+" passed before; the newer run did not select them")
	}
}
