package server_test

const emptyPrompt = `"result":{"resultType":"complete","messages":[]}`

var _ = register(
	mutant{Case: "prompts/content/text", Fault: "no messages", Says: "no block of the type text",
		In: answerOn(containing("prompts/get"), emptyPrompt)},
	mutant{Case: "prompts/content/image", Fault: "a data URI", Says: "not Base64",
		Out: replaceOut(`"data":"`, `"data":"data:,`)},
	mutant{Case: "prompts/content/resource", Fault: "no media type", Says: "mimeType is absent",
		Out: replaceOut(`"mimeType"`, `"mime"`)},
	mutant{Case: "prompts/get-listed", Fault: "a file extension as type", Says: "not a media type",
		Out: replaceOut("image/png", "png")},
	mutant{Case: "prompts/arguments", Fault: "loses one", Says: "an argument is not in them", In: replaceIn("beta2", "")},
	mutant{Case: "prompts/unknown", Fault: "an internal error", Warns: true, Says: "-32603",
		Out: replaceOut("-32602", "-32603")},
	mutant{Case: "prompts/missing-argument", Fault: "renders anyway", Warns: true, Says: "a result",
		Sent: `"arguments":{}`, In: answerOn(containing("prompts/get"), emptyPrompt)},
)
