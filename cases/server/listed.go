package server

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
)

// listedCases leaves out listed/prompts, which runs ahead of the other cases that get prompts.
func listedCases() []harness.Case {
	return slices.Concat(listedArgumentCases, listedTemplateCases, listedContentCases, []harness.Case{templateTimeCase})
}

// onceWith is for a case about a server's handlers, to which the revision makes no difference.
func onceWith(capability ...string) needs {
	return needs{Capability: capability, Once: true, Transports: common.OnJSON}
}
