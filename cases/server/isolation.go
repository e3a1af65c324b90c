package server

import "github.com/mcp-conform/mcp-conform/harness"

func isolationCases() []harness.Case { return nil }
