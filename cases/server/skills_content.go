package server

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	directoryRead = "resources/directory/read"
	directoryMIME = "inode/directory"
	// Of one skill, a case reads this many files or directories, and no file over sampledFileBytes.
	sampledFiles     = 16
	sampledFileBytes = mib
)

var (
	needsDirectories = needs{Capability: []string{"extensions", skillsExtension, "directoryRead"}}
	// plainNumber is one that every version of YAML reads alike.
	plainNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	frontMatter = lazy.Regexp(`(?s)\A\x{FEFF}?---[ \t]*\r?\n(.*?\n)---[ \t]*(\r?\n|\z)`)
)

// readFile returns the reply, and the item of it that is the file, since a read may give further ones.
func readFile(s *asclient.Session, uri string) (message.Reply, message.JSON) {
	reply := s.Call("resources/read", object{"uri": uri})
	items := reply.Result.Get("contents")
	return reply, items.At(max(0,
		slices.IndexFunc(items.Items(), func(item message.JSON) bool { return item.Get("uri").Text() == uri })))
}

// contentBytes decodes a blob.
func contentBytes(contents message.JSON) []byte {
	if blob := contents.Get("blob"); blob.Type() == "string" {
		data, _ := base64.StdEncoding.DecodeString(blob.Text()) // What does not decode will not match its digest.
		return data
	}
	return []byte(contents.Get("text").Text())
}

var skillContentCases = []harness.Case{
	{
		ID:    "skills/digests",
		Title: "Each file can be read, and has the size and digest of its entry",
		Clause: &clause{Level: must, Where: skillsPage + "integrity-and-verification",
			Text: "Size and digest are those of the raw bytes that resources/read gives for the file."},
		Fix:   "hash the bytes that are served, before any Base64 and after any change of line ends",
		Needs: needsSkills,
		Run:   verifiesDigests,
	},
	{
		ID:    "skills/front-matter",
		Title: "An entry repeats the front matter of SKILL.md",
		Clause: &clause{Level: must, Where: skillsPage + "frontmatter",
			Text: "SKILL.md opens with YAML front matter, and the entry has exactly that content as JSON."},
		Fix:   "parse the front matter of the served file, and pass every field on",
		Needs: needsSkills,
		Run: onSampledSkills(func(t *harness.T, s *asclient.Session, k skill) {
			reply, file := readFile(s, k.uri())
			t.Expect(reply).To(BeServed(), "this was %.200q", k.uri())
			found := frontMatter().FindSubmatch(contentBytes(file))
			t.Expect(found).NotTo(BeNil(), "%.200q does not open with front matter", k.uri())
			var document yaml.Node
			err := yaml.Unmarshal(found[1], &document)
			t.Expect(err == nil && len(document.Content) == 1).To(BeTrue(),
				"the front matter of %.200q is not YAML", k.uri())
			t.Expect(k.Get("frontmatter")).To(Pass(func(listed message.JSON) bool {
				return rendersYAML(listed, document.Content[0])
			}), "the file differs at %.200q", k.uri())
		}),
	},
	{
		ID:    "skills/resource-metadata",
		Title: "SKILL.md is described as Markdown, with the skill's name and description",
		Clause: &clause{Level: should, Where: skillsPage + "resource-metadata",
			Text: "The resource SKILL.md has the type text/markdown, takes its name and description from the front " +
				"matter, and prefixes its _meta keys."},
		Fix:   "fill the resource in from the front matter",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			judged := false
			each(t, sampleOf(listedSkills(t)), func(k skill) { judged = describesManifest(t, k) || judged })
			if !judged {
				t.Skip("no SKILL.md is listed as a resource or can be read; see skills/front-matter")
			}
		},
	},
	{
		ID:    "skills/directory",
		Title: "Each directory of a skill lists its direct children, and together they are the skill's files",
		Clause: &clause{Level: must, Where: skillsPage + "reading-directories",
			Text: "With directoryRead, every directory of a skill gives all its direct children, subdirectories as " +
				"inode/directory."},
		Fix:   "list one level, with no trailing slash on a directory, from the same files as the entry",
		Needs: needsDirectories,
		Run:   onSampledSkills(walksDirectories),
	},
	{
		ID:    "skills/not-a-directory",
		Title: "Reading a file or nothing as a directory gets Invalid Params",
		Clause: &clause{Level: must, Where: skillsPage + "reading-directories",
			Text: "A URI that is missing or is no directory gets -32602."},
		Fix:   "answer -32602",
		Needs: needsDirectories,
		Run: func(t *harness.T) {
			s := t.Open()
			uris := []string{absentSkill}
			if first := s.Call("skills/list", nil).Result.Get("skills").At(0); first.Exists() {
				uris = append(uris, skill{first}.uri())
			}
			each(t, uris, func(uri string) {
				t.Expect(s.Call(directoryRead, object{"uri": uri})).To(BeError(InvalidParams))
			})
		},
	},
}

func verifiesDigests(t *harness.T) {
	var files []message.JSON
	for _, k := range sampleOf(fixedSkills(t)) {
		readable := keep(k.files(), func(file message.JSON) bool {
			return file.Get("size").Number() <= sampledFileBytes && sha256Digest().MatchString(file.Get("digest").Text())
		})
		files = append(files, readable[:min(len(readable), sampledFiles)]...)
	}
	if len(files) == 0 {
		t.Skip("no skill lists a file of up to 1 MiB with a SHA-256 digest; see skills/file-list")
	}
	silent := false
	each(t, files, func(file message.JSON) {
		// Each further read would be waited out too.
		if silent {
			return
		}
		uri := file.Get("uri").Text()
		reply, contents := readFile(t.Open(), uri)
		silent = reply.Outcome == message.Silent
		t.Expect(reply).To(BeServed(), "this was %.200q", uri)
		data := contentBytes(contents)
		t.Expect(file.Get("size")).To(BeJSON(len(data)), "%s bytes were read at %.200q", common.Comma(len(data)), uri)
		t.Expect(file.Get("digest")).To(BeJSON(fmt.Sprintf("sha256:%x", sha256.Sum256(data))),
			"what was read has another, at %.200q", uri)
	})
}

// describesManifest reports whether there was anything to judge.
func describesManifest(t *harness.T, k skill) bool {
	const about = "this is of %.200q"
	isMarkdown := func(mime message.JSON) bool {
		return strings.HasPrefix(strings.ToLower(mime.Text()), "text/markdown")
	}
	resource, listed := t.Server().Profile().Resources[k.uri()]
	reply, file := readFile(t.Open(), k.uri())
	// A read need not repeat the type that the list gives.
	if mime := file.Get("mimeType"); reply.Outcome == message.Served && (mime.Exists() || !listed) {
		t.Prefer(mime).To(Pass(isMarkdown), about, k.uri())
	}
	if listed {
		t.Sent("resources/list")
		t.Prefer(resource.Get("mimeType")).To(Pass(isMarkdown), about, k.uri())
		t.Prefer(resource.Get("name")).To(BeJSON(k.name()), about, k.uri())
		t.Prefer(resource.Get("description")).To(BeJSON(k.Get("frontmatter", "description")), about, k.uri())
		for _, key := range resource.Get("_meta").Names() {
			t.Prefer(key).To(ContainSubstring("/"), "the _meta key %.80q of %.200q has no prefix", key, k.uri())
		}
	}
	return listed || reply.Outcome == message.Served
}

// rendersYAML compares structure and text. Where YAML versions and parsers differ, as on dates, aliases
// and unquoted words such as "no", any rendering passes.
func rendersYAML(value message.JSON, node *yaml.Node) bool {
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].ShortTag() != "!!str" {
				return value.Type() == "object"
			}
			if !rendersYAML(value.Get(pair[0].Value), pair[1]) {
				return false
			}
		}
		return value.Type() == "object" && len(value.Names()) == len(node.Content)/2
	case yaml.SequenceNode:
		return value.Type() == "array" && slices.EqualFunc(value.Items(), node.Content, rendersYAML)
	case yaml.ScalarNode:
		if node.ShortTag() == "!!str" && (value.Type() == "string" || node.Style != 0) {
			return strings.TrimSpace(value.Text()) == strings.TrimSpace(node.Value)
		}
		var truth bool
		if node.ShortTag() == "!!bool" && value.Type() == "boolean" && node.Decode(&truth) == nil {
			return value.True() == truth
		}
		var number float64
		if plainNumber().MatchString(node.Value) && value.Type() == "number" && node.Decode(&number) == nil {
			return value.Number() == number
		}
	}
	return value.Exists()
}

func walksDirectories(t *harness.T, s *asclient.Session, k skill) {
	unseen, fixed := k.manifest(), k.Get("resources").Type() == "array"
	var faults []string
	queue, whole := []string{k.root()}, true
	for read := 0; len(queue) > 0 && read < sampledFiles && whole; read++ {
		directory := queue[0]
		queue = queue[1:]
		var children []message.JSON
		children, whole = readDirectory(t, s, directory)
		for _, child := range children {
			uri := child.Get("uri").Text()
			switch name, inside := strings.CutPrefix(uri, directory+"/"); {
			case !inside || name == "" || strings.Contains(name, "/"):
				faults = append(faults, fmt.Sprintf("%.200q is not written as a direct child", uri))
			case child.Get("mimeType").Text() == directoryMIME:
				queue = append(queue, uri)
			case fixed && unseen[uri] == "":
				faults = append(faults,
					fmt.Sprintf("%.200q is neither a file of the entry nor marked as %s", uri, directoryMIME))
			}
			delete(unseen, uri)
		}
	}
	// A faulty child may be a directory that was not entered.
	if len(faults) == 0 && len(queue) == 0 && whole {
		for _, uri := range keep(sortedNames(unseen), k.holds) {
			faults = append(faults, fmt.Sprintf("no directory lists %.200q", uri))
		}
	}
	expectNoFaults(t, faults)
}

func readDirectory(t *harness.T, s *asclient.Session, uri string) (children []message.JSON, whole bool) {
	params := object{"uri": uri}
	for range sampledFiles {
		page := s.Call(directoryRead, params)
		t.Expect(page).To(BeServed())
		children = append(children, page.Result.Get("resources").Items()...)
		cursor := page.Result.Get("nextCursor")
		if cursor.Type() != "string" {
			return children, true
		}
		params = message.With(params, object{"cursor": cursor})
	}
	return children, false
}
