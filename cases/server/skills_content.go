package server

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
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
	frontMatter      = regexp.MustCompile(`(?s)\A\x{FEFF}?---[ \t]*\r?\n(.*?\n)---[ \t]*(\r?\n|\z)`)
)

// fileBytes returns what a read gave, with a blob decoded.
func fileBytes(reply message.Reply) []byte {
	contents := reply.Result.Get("contents").At(0)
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
		Run: onSampledSkills(func(t *harness.T, s *asclient.Session, k skill) {
			files := slices.DeleteFunc(k.files(), func(file message.JSON) bool {
				return file.Get("size").Number() > sampledFileBytes || !sha256Digest.MatchString(file.Get("digest").Text())
			})
			var unread []message.Reply
			for _, file := range files[:min(len(files), sampledFiles)] {
				reply := s.Call("resources/read", object{"uri": file.Get("uri").Text()})
				if reply.Outcome != message.Served {
					unread = append(unread, reply)
					break
				}
				data := fileBytes(reply)
				t.Expect(file.Get("size")).To(BeJSON(len(data)), "%s bytes were read", common.Comma(len(data)))
				t.Expect(file.Get("digest")).To(BeJSON(fmt.Sprintf("sha256:%x", sha256.Sum256(data))),
					"what was read has another")
			}
			t.Expect(unread).To(BeEmpty(), "%s", common.FirstOf(unread))
		}),
	},
	{
		ID:    "skills/front-matter",
		Title: "An entry repeats the front matter of SKILL.md",
		Clause: &clause{Level: must, Where: skillsPage + "frontmatter",
			Text: "SKILL.md opens with YAML front matter, and the entry has exactly that content as JSON."},
		Fix:   "parse the front matter of the served file, and pass every field on",
		Needs: needsSkills,
		Run: onSampledSkills(func(t *harness.T, s *asclient.Session, k skill) {
			reply := s.Call("resources/read", object{"uri": k.uri()})
			t.Expect(reply).To(BeServed())
			found := frontMatter.FindSubmatch(fileBytes(reply))
			t.Expect(found).NotTo(BeNil(), "the file does not open with front matter")
			var document yaml.Node
			err := yaml.Unmarshal(found[1], &document)
			t.Expect(err == nil && len(document.Content) == 1).To(BeTrue(), "the front matter is not YAML")
			t.Expect(k.Get("frontmatter")).To(Pass(func(listed message.JSON) bool {
				return rendersYAML(listed, document.Content[0])
			}), "the file differs")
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
		Run: onSampledSkills(func(t *harness.T, s *asclient.Session, k skill) {
			isMarkdown := func(mime message.JSON) bool { return strings.HasPrefix(mime.Text(), "text/markdown") }
			// A file that cannot be read is the finding of skills/front-matter.
			reply := s.Call("resources/read", object{"uri": k.uri()})
			mime := reply.Result.Get("contents").At(0).Get("mimeType")
			t.Expect(reply.Outcome != message.Served || isMarkdown(mime)).To(BeTrue(), "%s", mime)
			resource, listed := t.Server().Profile().Resources[k.uri()]
			if !listed {
				return
			}
			t.Sent("resources/list")
			t.Expect(resource.Get("mimeType")).To(Pass(isMarkdown))
			t.Expect(resource.Get("name")).To(BeJSON(k.name()))
			t.Expect(resource.Get("description")).To(BeJSON(k.Get("frontmatter", "description")))
			for _, key := range resource.Get("_meta").Names() {
				t.Expect(key).To(ContainSubstring("/"), "the _meta key %.80q has no prefix", key)
			}
		}),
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
			for _, uri := range uris {
				t.Expect(s.Call(directoryRead, object{"uri": uri})).To(BeError(InvalidParams))
			}
		},
	},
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
	}
	return value.Exists()
}

func walksDirectories(t *harness.T, s *asclient.Session, k skill) {
	unseen, fixed := k.digests(), k.Get("resources").Type() == "array"
	queue := []string{k.root()}
	for read := 0; len(queue) > 0; read++ {
		if read == sampledFiles {
			return
		}
		directory := queue[0]
		queue = queue[1:]
		children, whole := readDirectory(t, s, directory)
		for _, child := range children {
			uri := child.Get("uri").Text()
			name, inside := strings.CutPrefix(uri, directory+"/")
			t.Expect(inside && name != "" && !strings.Contains(name, "/")).To(BeTrue(),
				"%.200q is not written as a direct child", uri)
			if child.Get("mimeType").Text() == directoryMIME {
				queue = append(queue, uri)
				continue
			}
			_, listed := unseen[uri]
			t.Expect(listed || !fixed).To(BeTrue(), "%.200q is neither a file of the entry nor marked as %s", uri,
				directoryMIME)
			delete(unseen, uri)
		}
		if !whole {
			return
		}
	}
	for _, uri := range sortedNames(unseen) {
		t.Expect(strings.HasPrefix(uri, k.root()+"/")).To(BeFalse(), "no directory lists %.200q", uri)
	}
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
