package server

import "github.com/mcp-conform/mcp-conform/harness"

func growthCases() []harness.Case { return nil }
