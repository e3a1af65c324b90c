package client_test

import (
	"net"
	"regexp"
)

func prefetch(line string, _ func(string)) string {
	if address := regexp.MustCompile(`https://(127\.0\.0\.1:\d+)`).FindStringSubmatch(line); address != nil {
		conn, err := net.Dial("tcp", address[1])
		must(err)
		must(conn.Close())
	}
	return line
}

var _ = register(
	mutant{Case: "elicitation/form", Fault: "requires the mode", Says: "the server got no result",
		In: when("elicitation/create", failInstead)},
	mutant{Case: "elicitation/form", Fault: "does not declare it", Says: "did not declare elicitation",
		Out: replace(`"elicitation":`, `"experimental":`)},
	mutant{Case: "elicitation/defaults", Fault: "skips a default of 0", Says: `content is {"city"`, Warns: true,
		Out: replace(`"age":0,`, "")},
	mutant{Case: "elicitation/answer-validated", Fault: "ignores types", Says: "went to the server", Warns: true,
		In: replace(`"type":"boolean"`, "")},
	mutant{Case: "elicitation/url-not-opened", Fault: "prefetches", Says: "connected to the URL", In: prefetch},
	mutant{Case: "elicitation/url-not-opened", Fault: "shortens the URL", Says: "not shown the URL",
		In: replace(`\?flow=1#step`, "")},
	mutant{Case: "elicitation/invalid-url", Fault: "resolves it", Says: "was shown it", Warns: true,
		In: replace(`"/relative"`, `"https://example.test/relative"`)},
	mutant{Case: "elicitation/invalid-url", Fault: "hangs on one", Says: toldNone, Sent: "/relative", Warns: true,
		In: when(`"/relative"`, drop)},
	mutant{Case: "elicitation/undeclared-mode", Fault: "takes it for a form", Says: "a result", Sent: "the mode voice",
		At: legacy, In: replace(`"voice"`, `"form"`)},
	mutant{Case: "elicitation/undeclared-mode", Fault: "takes it for a form, in a round", Says: "with a result",
		Warns: true, In: replace(`"voice"`, `"form"`)},
)
