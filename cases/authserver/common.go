package authserver

import (
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Short names for what nearly every case spells out.
type (
	object = message.Object
	needs  = harness.Needs
	clause = harness.Clause
	rows   = []limits.ID
)

const (
	must   = harness.Must
	should = harness.Should

	// modern and legacy are for Needs.Since and Needs.Until.
	modern = message.V20260728
	legacy = message.V20251125

	kib = 1 << 10
	mib = 1 << 20
)

const authSecurity = "/security-considerations"

// makesRecords is for every case that registers a client or is given a code.
var makesRecords = needs{Load: harness.Records}

func oauthRule(section, text string) *clause {
	return &clause{Level: must, Where: common.OAuth21 + section, Text: text}
}
