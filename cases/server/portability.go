package server

import "github.com/mcp-conform/mcp-conform/harness"

func portabilityCases() []harness.Case { return nil }
