package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

// plantedCases find a banner on stdout, a wrong member in a prompt, and an exit in a resource's handler.
var plantedCases = []string{"stdio/stdout-hygiene", "traffic/shapes", "resources/read-listed"}

func (p peer) checkLabels(target *reports.Target) (failures error) {
	// The binary that made the report may have had older records.
	causes.Stamp(target)
	if sdk := sdks.Recognise(target, target.Results[0].Transport); sdk != p.sdk {
		return fmt.Errorf("it is recognised as %q, not as %q", sdk, p.sdk)
	}
	switch p.role {
	case stock:
		for _, cause := range target.Causes {
			if cause.Layer == reports.Application && steady(target, cause) {
				failures = errors.Join(failures, fmt.Errorf("%s is put down to the application", cause.ID))
			}
		}
	case planted:
		for _, id := range plantedCases {
			i := slices.IndexFunc(target.Causes, func(c reports.Cause) bool { return slices.Contains(c.Cases, id) })
			if i < 0 || target.Causes[i].Layer != reports.Application || target.Causes[i].SDK != "" {
				failures = errors.Join(failures, fmt.Errorf("the bug for %s is not put down to the application", id))
			}
		}
	}
	return failures
}

func steady(target *reports.Target, cause reports.Cause) bool {
	return slices.ContainsFunc(target.Results, func(r reports.Result) bool { return r.Cause == cause.ID && sdks.Settled(&r) })
}
