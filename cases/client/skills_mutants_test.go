package client_test

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// readsUnchecked reads a skill's file as it would any resource.
func readsUnchecked(id, sent string, warns bool) mutant {
	return mutant{Case: id, Fault: "never looks at the entry", Says: gotResult, Sent: sent, Warns: warns,
		Commands: replace(`"do":"skill","file":("[^"]*")`, `"do":"request","method":"resources/read","params":{"uri":$1}`)}
}

var _ = register(slices.Concat(
	offByOneOn(limits.SkillsMaxFiles, "", wire.Stdio, 600, gotError, gotTheResult),
	offByOneOn(limits.SkillsMaxBytes, "", wire.Stdio, 17<<20, gotError, gotTheResult),
	[]mutant{
		{Case: "skills/read-by-uri", Fault: "decodes a blob as text", Says: "other bytes for logo.bin",
			Outcomes: replace("AP/\\+", "AO+/ve+/vQ==")},
		{Case: "skills/no-prefetch", Fault: "fetches the guide too", Says: "not asked for",
			Out: replace(`^(.*"id":)\d+(.*resources/read.*)SKILL\.md(.*)$`,
				"${1}\"ahead\"${2}references/guide.md${3}\n$0")},
		{Case: "skills/portable-size", Fault: "stops at 511 files", Says: gotError, Sent: "512 files",
			In: when("empty/511", failInstead)},
		{Case: "limits/skills.verified/digest", Fault: "checks only SKILL.md", Says: gotResult,
			Sent: "other text of the same size", In: replace("Guile", "Guide")},
		{Case: "limits/skills.verified/size", Fault: "ignores the size", Says: gotResult, Sent: "it has one byte",
			In: replace(`"size":1,`, `"size":21,`)},
		readsUnchecked("limits/skills.verified/unlisted-file", "the entry does not list", false),
		readsUnchecked("skills/front-matter-checked", "a field that the entry lacks", false),
		readsUnchecked("skills/path-traversal", "../other/run.sh", true),
		{Case: "skills/invalid-entry", Fault: "takes any word for dynamic", Says: gotResult,
			Sent: `resources are "unknown"`, In: replace(`"unknown"`, `"dynamic"`)},
		diesOfText("skills/front-matter-bomb", "*a11"),
		readsUnchecked("skills/front-matter-bomb", "levels of aliases", false),
	},
)...)
