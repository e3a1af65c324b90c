package server_test

func isClientResponse(line string) bool { return methodOf(line) == "" && idOf(line) != "" }

func assumingCapabilities(line string, _ func(string)) string {
	if methodOf(line) != "initialize" {
		return line
	}
	return edit(line, func(message doc) {
		message["params"].(doc)["capabilities"] = doc{"sampling": doc{}, "elicitation": doc{}, "roots": doc{}}
	})
}
