package gate

import (
	"encoding/hex"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// Part tells a test binary which target to play. A twin declares the limits of its mutant.
type Part struct {
	Name    string
	Declare limits.Values
}

// Argument is opaque, as the harness may take a word of a command for a secret, and hide it in findings.
func (p Part) Argument() string {
	text, err := json.Marshal(p)
	if err != nil {
		panic(err)
	}
	return hex.EncodeToString(text)
}

// ParsePart reads an Argument.
func ParsePart(argument string) (p Part, err error) {
	text, err := hex.DecodeString(argument)
	if err != nil {
		return p, err
	}
	err = json.Unmarshal(text, &p)
	return p, err
}
