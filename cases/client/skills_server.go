package client

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// skill is an entry, and the files that the server gives out for it. A case may make the two disagree.
type skill struct {
	name, root string
	front      object
	listed     []object
	// entryChanges replace members of the entry; nil removes one.
	entryChanges object
	files        map[string]string
}

// newSkill has a name and content of its own, since a host may keep files by their digest.
func newSkill() *skill {
	name := "s" + strings.ToLower(rand.Text()[:8])
	k := &skill{name: name, root: "skill://" + name + "/", front: object{"name": name, "description": "Adds numbers"},
		files: map[string]string{}}
	k.add(manifestFile, k.manifest("description: Adds numbers\n"))
	k.add(guideFile, "# Guide to "+name+"\n")
	return k
}

func (k *skill) manifest(fields string) string {
	return "---\nname: " + k.name + "\n" + fields + "---\n# Adding\n"
}

// add lists a file as it is, in place of any with that path.
func (k *skill) add(path, content string) {
	uri := k.root + path
	if _, present := k.files[uri]; present {
		k.listed = slices.DeleteFunc(k.listed, func(file object) bool { return file["uri"] == uri })
	}
	k.files[uri] = content
	k.listed = append(k.listed,
		object{"uri": uri, "size": len(content), "digest": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))})
}

// fill adds files until there are that many, and then more until they have that many bytes together.
func (k *skill) fill(files, bytes int) *skill {
	for _, content := range k.files {
		bytes -= len(content)
	}
	// The large ones are alike, so that one digest serves them all.
	part, first := strings.Repeat("x", min(max(bytes, 0), mib)), len(k.listed)
	for ; bytes >= mib; bytes -= mib {
		if path := fmt.Sprintf("data/%d", len(k.listed)); len(k.listed) == first {
			k.add(path, part)
		} else {
			k.files[k.root+path], k.listed = part,
				append(k.listed, message.With(k.listed[first], object{"uri": k.root + path}))
		}
	}
	if bytes > 0 {
		k.add("data/rest", part[:bytes])
	}
	for len(k.listed) < files {
		k.add(fmt.Sprintf("empty/%d", len(k.listed)), "")
	}
	return k
}

func (k *skill) entry() object {
	entry := object{"uri": k.root + manifestFile, "frontmatter": k.front, "resources": k.listed}
	for name, value := range k.entryChanges {
		if entry[name] = value; value == nil {
			delete(entry, name)
		}
	}
	return entry
}

// serveSkills connects the client to a server that has these skills, and lists them unless they are hidden.
func serveSkills(t *harness.T, hidden bool, skills ...*skill) *contract.Client {
	s := t.Driver().Unconnected()
	s.Capabilities["extensions"] = object{"io.modelcontextprotocol/skills": object{}}
	reply := func(in *inbound, member string, value any) {
		in.Reply(object{member: value, "ttlMs": 0, "cacheScope": "private"})
	}
	s.On("skills/list", func(in *inbound) {
		entries := []object{}
		for _, k := range skills {
			if !hidden {
				entries = append(entries, k.entry())
			}
		}
		reply(in, "skills", entries)
	})
	s.On("skills/get", func(in *inbound) {
		if at := slices.IndexFunc(skills,
			func(k *skill) bool { return k.root+manifestFile == in.Params.Get("uri").Text() }); at >= 0 {
			reply(in, "skill", skills[at].entry())
		} else {
			in.Refuse(InvalidParams, "No such skill", nil)
		}
	})
	s.On("resources/read", func(in *inbound) {
		uri := in.Params.Get("uri").Text()
		for _, k := range skills {
			if content, present := k.files[uri]; present {
				reply(in, "contents", []object{fileContents(uri, content)})
				return
			}
		}
		in.Refuse(InvalidParams, "No such resource", nil)
	})
	s.MustConnect(nil)
	return s
}

func fileContents(uri, content string) object {
	if utf8.ValidString(content) {
		return object{"uri": uri, "text": content}
	}
	return object{"uri": uri, "blob": base64.StdEncoding.EncodeToString([]byte(content))}
}

func (k *skill) read(s *contract.Client, path string) message.ClientOutcome {
	return s.Command("skill", object{"skill": k.root + manifestFile, "file": k.root + path}).Await()
}

func (k *skill) expectRead(t *harness.T, s *contract.Client, path string) {
	outcome := k.read(s, path)
	t.Expect(outcome).To(BeDelivered())
	wanted := base64.StdEncoding.EncodeToString([]byte(k.files[k.root+path]))
	t.Require(outcome.Result.Get("base64").Text()).To(Equal(wanted), "the application got other bytes for %s", path)
}
