package server_test

var _ = register(
	mutant{Case: "values/lone-surrogate", Fault: "drops it", Says: "no response", Sent: "a lone low surrogate",
		Warns: true, In: dropOn(containing(`\udc00`))},
	mutant{Case: "values/odd-numbers", Fault: "exits", Says: crashed, In: crashOn(containing("1e999999999"))},
	mutant{Case: "values/odd-numbers", Fault: "drops it", Says: "no response", Sent: "nine-digit exponent", Warns: true,
		In: dropOn(containing("1e999999999"))},
	mutant{Case: "values/odd-keys", Fault: "exits", Says: crashed, In: crashOn(containing("__proto__"))},
	mutant{Case: "values/odd-keys", Fault: "drops it", Says: "no response", Sent: "__proto__", Warns: true,
		In: dropOn(containing("__proto__"))},
	mutant{Case: "values/unicode", Fault: "splits at U+2028", Says: "error -32700", In: replaceIn("\u2028", "\n")},
)
