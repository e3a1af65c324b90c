package server

import "github.com/mcp-conform/mcp-conform/harness"

func generatedCallCases() []harness.Case { return nil }
