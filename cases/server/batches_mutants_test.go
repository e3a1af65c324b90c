package server_test

import (
	"strings"
)

var _ = register(
	mutant{Case: "batches/requests", Fault: "takes none", Says: "no response to the id",
		In: dropOn(func(line string) bool { return strings.HasPrefix(line, "[") })},
	mutant{Case: "batches/mixed", Fault: "stops at the notification", Says: "no response to the id",
		In: func(line string, _ func(string)) string {
			if items := parsed(line).Items(); len(items) > 2 {
				return "[" + string(items[0].Raw) + "]"
			}
			return line
		}},
)
