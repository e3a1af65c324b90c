package server

import "github.com/mcp-conform/mcp-conform/harness"

func listedCases() []harness.Case { return nil }
