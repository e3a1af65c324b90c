package limit

import "slices"

// Boundary returns the largest amount that was taken and the smallest that was not, each 0 if there was none.
// They are neighbours unless the probe stopped the search. A refusal may cost a restart, and limits are mostly round
// numbers, so it climbs to the first refusal, narrows it down among round values, tries their neighbours, and only
// then bisects.
func Boundary(floor, ceiling int, probe func(n int) (taken, goOn bool)) (accepted, refused int) {
	goOn := true
	try := func(n int) {
		if !goOn || n <= accepted || refused != 0 && n >= refused {
			return
		}
		var taken bool
		if taken, goOn = probe(n); taken {
			accepted = n
		} else {
			refused = n
		}
	}
	for n := floor; goOn && refused == 0 && accepted < ceiling; n *= 4 {
		try(min(n, ceiling))
	}
	if accepted == 0 || refused == 0 {
		return accepted, refused
	}
	for goOn {
		between := slices.DeleteFunc(roundValues(refused), func(n int) bool { return n <= accepted || n >= refused })
		if len(between) == 0 {
			break
		}
		try(between[len(between)/2])
	}
	try(accepted + 1)
	try(refused - 1)
	try(refused - 2)
	for goOn && refused-accepted > 1 {
		try((accepted + refused) / 2)
	}
	return accepted, refused
}

func roundValues(below int) (values []int) {
	for _, unit := range []int{1, 1000, 1 << 10, 1000 * 1000, 1 << 20} {
		for _, factor := range []int{1, 2, 4, 5, 8, 10, 16, 20, 25, 32, 50, 64, 100, 128, 200, 256, 500, 512} {
			if n := unit * factor; n < below {
				values = append(values, n)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
