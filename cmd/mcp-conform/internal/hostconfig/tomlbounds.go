package hostconfig

import "bytes"

// checkTOMLBounds runs before the parser, which builds a tree of each setting however large it is.
func checkTOMLBounds(data []byte) error {
	depth, values := 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '#':
			comment, _, _ := bytes.Cut(data[i:], []byte("\n"))
			i += len(comment) - 1
		case '"', '\'':
			i += tomlStringLength(data[i:]) - 1
		case '[', '{':
			depth, values = depth+1, values+1
		case ']', '}':
			depth--
		case ',', '.', '=':
			values++
		case '\n':
			if depth <= 0 {
				depth, values = 0, 0
			}
		}
		if depth > maxDepth {
			return tooDeep(data, i)
		}
		if values > maxValues {
			return tooManyValues(place(data, i), "a setting")
		}
	}
	return nil
}

// tomlStringLength measures the string with which a text begins. The parser reports one that is not closed.
func tomlStringLength(text []byte) int {
	quote, delimiter := text[0], text[:1]
	if len(text) >= 3 && text[1] == quote && text[2] == quote {
		delimiter = text[:3]
	}
	for i := len(delimiter); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case bytes.HasPrefix(text[i:], delimiter):
			// A multi-line string may end in quotes of its own.
			return len(text) - len(bytes.TrimLeft(text[i:], string(quote)))
		}
	}
	return len(text)
}
