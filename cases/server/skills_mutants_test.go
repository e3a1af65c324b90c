package server_test

import "maps"

// editingSkill is an Out for the one entry of skills/list.
func editingSkill(change func(entry doc)) func(string, string) string {
	return editResult("skills/list", func(result doc) { change(result["skills"].([]any)[0].(doc)) })
}

// listingTwice is an Out that lists the skill again, at a URI of the mutant's choice.
func listingTwice(uri string) func(string, string) string {
	return editResult("skills/list", func(result doc) {
		first := result["skills"].([]any)[0].(doc)
		second := maps.Clone(first)
		second["uri"] = uri
		result["skills"] = []any{first, second}
	})
}

var _ = register(
	mutant{Case: "skills/capability", Fault: "no resources", Says: "resources is absent",
		Out: editResult("server/discover", func(result doc) { delete(result["capabilities"].(doc), "resources") })},
	mutant{Case: "skills/list", Fault: "not served", Says: "error -32601", In: replaceIn("skills/list", "skills/none")},
	mutant{Case: "skills/list", Fault: "an entry is split", Says: "two entries",
		Out: listingTwice("skill://conform-sample/SKILL.md")},
	mutant{Case: "skills/get", Fault: "not served", Says: "error -32601", In: replaceIn("skills/get", "skills/none")},
	mutant{Case: "skills/get", Fault: "fewer files", Says: "differ from those",
		Out: editResult("skills/get", func(result doc) { result["skill"].(doc)["resources"] = []any{} })},
	mutant{Case: "skills/get-unknown", Fault: "another code", Says: "error -32603", Out: replaceOut("-32602", "-32603")},
	mutant{Case: "skills/uri", Fault: "another directory", Says: "is at",
		Out: replaceOut("skill://conform-sample", "skill://my-conform-sample")},
	mutant{Case: "skills/uri-syntax", Fault: "a space", Says: "not a valid path", Warns: true,
		Out: replaceOut("skill://", "skill://my team/")},
	mutant{Case: "skills/name", Fault: "upper case", Says: "breaks the rules",
		Out: replaceOut("conform-sample", "Conform_Sample")},
	mutant{Case: "skills/unique-names", Fault: "shared", Says: "share a name", Warns: true,
		Out: listingTwice("skill://team/conform-sample/SKILL.md")},
	mutant{Case: "skills/reserved-metadata", Fault: "used", Says: "reserved key", Warns: true,
		Out: editingSkill(func(entry doc) {
			entry["frontmatter"].(doc)["metadata"] = doc{"io.modelcontextprotocol/x": "y"}
		})},
	mutant{Case: "skills/file-list", Fault: "a file outside", Says: "lies outside",
		Out: replaceOut("conform-sample/assets", "other/assets")},
	mutant{Case: "skills/file-list", Fault: "no SKILL.md", Says: "not among its own",
		Out: editingSkill(func(entry doc) { entry["resources"] = []any{} })},
	mutant{Case: "skills/file-list", Fault: "a bare digest", Says: "digest is", Out: replaceOut("sha256:", "")},
	mutant{Case: "skills/portable-size", Fault: "too large", Says: "has 3 files and", Warns: true,
		Out: substituting("frontmatter", `"size":\d+`, `"size":6000000`)},
	mutant{Case: "skills/digests", Fault: "changed content", Says: "what was read has another",
		Out: replaceOut("# Guide", "# Guile")},
	mutant{Case: "skills/digests", Fault: "changed line ends", Says: "bytes were read", Out: replaceOut(`\n`, `\r\n`)},
	mutant{Case: "skills/front-matter", Fault: "another description", Says: "the file differs",
		Out: substituting("contents", "A small", "A large")},
	mutant{Case: "skills/front-matter", Fault: "a field is left out", Says: "the file differs",
		Out: replaceOut(`---\nname`, `---\nlicense: MIT\nname`)},
	mutant{Case: "skills/resource-metadata", Fault: "plain text", Says: "text/plain", Warns: true,
		Out: replaceOut("text/markdown", "text/plain")},
	mutant{Case: "skills/directory", Fault: "directories are not marked", Says: "nor marked as",
		Out: replaceOut("inode/directory", "text/plain")},
	mutant{Case: "skills/directory", Fault: "a child is missing", Says: "no directory lists",
		Out: editResult(`conform-sample/assets"`, func(result doc) { result["resources"] = []any{} })},
	mutant{Case: "skills/not-a-directory", Fault: "a file is an empty directory", Says: "a result", Sent: "SKILL.md",
		In: answerOn(containing("SKILL.md"), anyResult)},
)
