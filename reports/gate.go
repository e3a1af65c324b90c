package reports

// gate says which findings fail a run.
type gate struct {
	strict bool
	failOn Severity
}

func (r *Report) gate(strict bool) gate { return gate{strict || r.Strict, r.FailOn} }

// fails does not look at the baseline. A blocked case always counts, since nobody knows what it would have found.
func (g gate) fails(r *Result) bool {
	switch {
	case !r.HasCause():
		return r.Verdict == Blocked
	case g.failOn != "":
		return r.Severity.atLeast(g.failOn)
	}
	return g.strict || r.Verdict == Fail
}

func (r *Result) failsRun(g gate) bool { return g.fails(r) && r.Known == "" }
