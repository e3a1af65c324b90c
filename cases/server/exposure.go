package server

import "github.com/mcp-conform/mcp-conform/harness"

func exposureCases() []harness.Case { return nil }
