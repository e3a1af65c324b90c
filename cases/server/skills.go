package server

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	skillsExtension = "io.modelcontextprotocol/skills"
	skillsPage      = "https://github.com/modelcontextprotocol/ext-skills/blob/main/specification/stable/skills.mdx#"
	manifestSuffix  = "/SKILL.md"
	absentSkill     = "skill://mcp-conform-no-such-skill"
	// sampledSkills is how many skills a case makes requests about, so that it stays light on a large catalogue.
	sampledSkills = 8
	// What every host accepts of one skill.
	portableSkillFiles  = 512
	portableSkillBytes  = 16 * mib
	maxSkillDescription = 1024
)

var (
	needsSkills = needs{Capability: []string{"extensions", skillsExtension}}
	// skillName admits the lower-case and caseless letters of any script, as the Agent Skills format does.
	skillName    = lazy.Regexp(`^[\p{Ll}\p{Lm}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lm}\p{Lo}\p{N}]+)*$`)
	sha256Digest = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)
	uriPath      = lazy.Regexp(
		`^([\w.~!$&'()*+,;=-]|%[[:xdigit:]]{2})+(/([\w.~!$&'()*+,;=:@-]|%[[:xdigit:]]{2})*)*$`)
)

// skill is an entry of skills/list.
type skill struct{ message.JSON }

func (k skill) uri() string           { return k.Get("uri").Text() }
func (k skill) root() string          { return strings.TrimSuffix(k.uri(), manifestSuffix) }
func (k skill) name() string          { return k.Get("frontmatter", "name").Text() }
func (k skill) files() []message.JSON { return k.Get("resources").Items() }
func (k skill) dynamic() bool         { return k.Get("resources").Text() == "dynamic" }

// holds reports whether a URI lies in the skill's directory, however its dots are written.
func (k skill) holds(uri string) bool {
	path, inside := strings.CutPrefix(uri, k.root()+"/")
	return inside && !slices.Contains(strings.Split(unescaped(path), "/"), "..")
}

// unescaped leaves a text with a stray percent sign as it is.
func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// listedSkills skips the case if there is no entry to look at.
func listedSkills(t *harness.T) (skills []skill) {
	listing := t.Open().List("skills/list", "skills")
	if listing.Pages[0].Outcome != message.Served {
		t.Skip("skills/list is not served; see skills/list")
	}
	for _, item := range listing.Items {
		skills = append(skills, skill{item})
	}
	if len(skills) == 0 {
		t.Skip("the server lists no skill, as it may; list one to enable this case")
	}
	t.Observe("it holds for the listed skills")
	return skills
}

// fixedSkills returns those that list their files.
func fixedSkills(t *harness.T) []skill {
	skills := slices.DeleteFunc(listedSkills(t), skill.dynamic)
	if len(skills) == 0 {
		t.Skip("every listed skill is dynamic, and so lists no files")
	}
	return skills
}

func sampleOf(skills []skill) []skill { return skills[:min(len(skills), sampledSkills)] }

func expectComplete(t *harness.T, reply message.Reply) {
	t.Expect(reply).To(BeServed())
	t.Expect(reply.Result.Get("resultType")).To(BeJSON("complete"))
}

// onEachSkill is for checks that make no request.
func onEachSkill(check func(*harness.T, skill)) func(*harness.T) {
	return func(t *harness.T) {
		each(t, listedSkills(t), func(k skill) { check(t, k) })
	}
}

func onSampledSkills(check func(*harness.T, *asclient.Session, skill)) func(*harness.T) {
	return func(t *harness.T) {
		each(t, sampleOf(listedSkills(t)), func(k skill) { check(t, t.Open(), k) })
	}
}

var skillCases = []harness.Case{
	{
		ID:    "skills/capability",
		Title: "A server with skills declares resources too, and its settings in place",
		Clause: &clause{Level: must, Where: skillsPage + "capability-negotiation",
			Text: "The extension needs the capability resources; its one setting, directoryRead, is a boolean."},
		Fix:   "declare resources, and put directoryRead directly under the extension's id",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			capabilities := t.Server().Profile().Hello.Get("capabilities")
			t.Sent("server/discover")
			t.Expect(capabilities.Get("resources")).To(HaveType("object"))
			t.Expect(capabilities.Get("extensions", skillsExtension, "directoryRead")).To(HaveType("boolean", "absent"))
			t.Prefer(capabilities.Get("extensions", skillsExtension, "config", "directoryRead")).NotTo(Exist(),
				"no client looks there")
			t.Observe("both are declared")
		},
	},
	{
		ID:    "skills/list",
		Title: "skills/list is served, with each skill whole and once",
		Clause: &clause{Level: must, Where: skillsPage + "listing-skills",
			Text: "A server with the extension serves skills/list in pages, and never splits an entry."},
		Fix:   "implement skills/list, and cut pages between entries",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			listing, seen := t.Open().List("skills/list", "skills"), map[string]bool{}
			for _, page := range listing.Pages {
				expectComplete(t, page)
			}
			t.Expect(listing.Looped).To(BeFalse(), "the cursor leads back to an earlier page")
			each(t, listing.Items, func(item message.JSON) {
				uri := skill{item}.uri()
				t.Expect(seen[uri]).To(BeFalse(), "%.200q has two entries", uri)
				seen[uri] = true
			})
		},
	},
	{
		ID:    "skills/get",
		Title: "skills/get gives the entry that the list has",
		Clause: &clause{Level: must, Where: skillsPage + "getting-a-skill",
			Text: "skills/get answers for every skill that is served, with an entry like those of the list and no cursor."},
		Fix:   "build both answers from one entry",
		Needs: needsSkills,
		Run: onSampledSkills(func(t *harness.T, s *asclient.Session, k skill) {
			reply := s.Call("skills/get", object{"uri": k.uri()})
			expectComplete(t, reply)
			t.Expect(reply.Result.Get("nextCursor")).NotTo(Exist())
			got := skill{reply.Result.Get("skill")}
			t.Expect(got.Get("uri")).To(BeJSON(k.uri()))
			t.Expect(got.dynamic() == k.dynamic() && maps.Equal(got.manifest(), k.manifest())).To(BeTrue(),
				"the files of %.200q differ from those in skills/list", k.uri())
			if !k.dynamic() {
				t.Expect(got.Get("frontmatter")).To(BeJSON(k.Get("frontmatter")),
					"skills/list differs on %.200q", k.uri())
			}
		}),
	},
	{
		ID:    "skills/get-unknown",
		Title: "skills/get of something that is no skill gets Invalid Params",
		Clause: &clause{Level: must, Where: skillsPage + "getting-a-skill",
			Text: "A URI that names no served skill gets -32602."},
		Fix:   "answer -32602",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			t.Expect(t.Open().Call("skills/get", object{"uri": absentSkill + manifestSuffix})).To(BeError(InvalidParams))
		},
	},
	{
		ID:    "skills/uri",
		Title: "A skill's URI ends in its name and SKILL.md",
		Clause: &clause{Level: must, Where: skillsPage + "resource-mapping",
			Text: "The URI of a skill is that of its SKILL.md, in a directory with the name from the front matter."},
		Fix:   "serve the skill at .../<name>/SKILL.md",
		Needs: needsSkills,
		Run: onEachSkill(func(t *harness.T, k skill) {
			directory := k.root()[strings.LastIndex(k.root(), "/")+1:]
			t.Expect(k.root() != k.uri() && unescaped(directory) == k.name()).To(BeTrue(),
				"the skill %.80q is at %.200q", k.name(), k.uri())
		}),
	},
	{
		ID:    "skills/uri-syntax",
		Title: "The path of a skill: URI is made of valid segments",
		Clause: &clause{Level: should, Where: skillsPage + "resource-mapping",
			Text: "The first segment of a skill's path is a reg-name of RFC 3986, and the others are path segments."},
		Fix:   "percent-encode the prefix, and keep ports and user names out of it",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			const scheme = "skill://"
			skills := keep(listedSkills(t), func(k skill) bool { return strings.HasPrefix(k.uri(), scheme) })
			if len(skills) == 0 {
				t.Skip("no listed skill has a URI of that scheme")
			}
			each(t, skills, func(k skill) {
				path := strings.TrimPrefix(k.root(), scheme)
				t.Expect(uriPath().MatchString(path)).To(BeTrue(), "%.200q is not a valid path", path)
			})
		},
	},
	{
		ID:    "skills/name",
		Title: "A skill's name follows the Agent Skills rules",
		Clause: &clause{Level: must, Where: skillsPage + "resource-mapping",
			Text: "A name has up to 64 lower-case letters and digits, with single hyphens between them."},
		Fix:   "rename the skill and its directory",
		Needs: needsSkills,
		Run: onEachSkill(func(t *harness.T, k skill) {
			t.Expect(skillName().MatchString(k.name()) && len([]rune(k.name())) <= 64).To(BeTrue(),
				"the name %.80q breaks the rules", k.name())
		}),
	},
	{
		ID:    "skills/description",
		Title: "A skill's description follows the Agent Skills rules",
		Clause: &clause{Level: must, Where: skillsPage + "skill-format",
			Text: "A skill conforms to the Agent Skills format, in which a description has 1 to 1,024 characters."},
		Fix:   "say briefly what the skill does and when to use it, and move the rest into the body",
		Needs: needsSkills,
		Run: onEachSkill(func(t *harness.T, k skill) {
			length := len([]rune(strings.TrimSpace(k.Get("frontmatter", "description").Text())))
			t.Expect(length > 0 && length <= maxSkillDescription).To(BeTrue(),
				"the description of %.200q has %s characters", k.uri(), common.Comma(length))
		}),
	},
	{
		ID:     "skills/unique-names",
		Title:  "No two listed skills share a name",
		Clause: &clause{Level: should, Where: skillsPage + "names", Text: "Names are unique within a server's listing."},
		Fix:    "rename one of the two",
		Needs:  needsSkills,
		Run: func(t *harness.T) {
			uris := map[string]string{}
			each(t, listedSkills(t), func(k skill) {
				other, taken := uris[k.name()]
				t.Expect(taken && other != k.uri()).To(BeFalse(), "%.200q and %.200q share a name", other, k.uri())
				uris[k.name()] = k.uri()
			})
		},
	},
	{
		ID:    "skills/reserved-metadata",
		Title: "Front matter keeps out of the prefix that MCP reserves",
		Clause: &clause{Level: should, Where: skillsPage + "frontmatter",
			Text: "Metadata keys under io.modelcontextprotocol/ are reserved, and none is defined."},
		Fix:   "use a prefix of your own",
		Needs: needsSkills,
		Run: onEachSkill(func(t *harness.T, k skill) {
			var faults []string
			for _, key := range k.Get("frontmatter", "metadata").Names() {
				if strings.HasPrefix(key, "io.modelcontextprotocol/") {
					faults = append(faults, fmt.Sprintf("%.200q has the reserved key %.80q", k.uri(), key))
				}
			}
			expectNoFaults(t, faults)
		}),
	},
	{
		ID:    "skills/file-list",
		Title: "An entry lists SKILL.md and files inside its directory, each once and with a SHA-256 digest",
		Clause: &clause{Level: must, Where: skillsPage + "resources",
			Text: "Unless a skill is dynamic, its entry lists each of its files once, SKILL.md included, and " +
				"nothing outside it."},
		Fix:   "list every file under the skill's directory, with sha256: and 64 lower-case hexadecimal digits",
		Needs: needsSkills,
		Run: func(t *harness.T) {
			skills := fixedSkills(t)
			byRoot := map[string]map[string]string{}
			for _, k := range skills {
				byRoot[k.root()] = k.manifest()
			}
			each(t, skills, func(k skill) { expectNoFaults(t, append(k.fileFaults(), k.nestingFaults(byRoot)...)) })
		},
	},
	{
		ID:     "skills/portable-size",
		Title:  "No skill is larger than every host accepts",
		Clause: &clause{Level: should, Where: skillsPage + "limits", Text: "A skill has at most 512 files and 16 MiB."},
		Rows:   rows{limits.SkillsMaxFiles, limits.SkillsMaxBytes},
		Fix:    "split the skill",
		Needs:  needsSkills,
		Run: func(t *harness.T) {
			each(t, fixedSkills(t), func(k skill) {
				files, size := k.files(), 0.0
				for _, file := range files {
					size += file.Get("size").Number()
				}
				t.Expect(len(files) <= portableSkillFiles && size <= portableSkillBytes).To(BeTrue(),
					"%.200q has %s files and %.0f bytes", k.uri(), common.Comma(len(files)), size)
			})
		},
	},
}

// manifest gives the digest and size of each file by its URI.
func (k skill) manifest() map[string]string {
	files := map[string]string{}
	for _, file := range k.files() {
		files[file.Get("uri").Text()] = file.Get("digest").Text() + " " + file.Get("size").Canonical()
	}
	return files
}

func (k skill) fileFaults() (faults []string) {
	seen := map[string]bool{}
	for _, file := range k.files() {
		uri := file.Get("uri").Text()
		switch digest := file.Get("digest"); {
		case !k.holds(uri):
			faults = append(faults, fmt.Sprintf("%.200q lies outside %.200q", uri, k.root()))
		case seen[uri]:
			faults = append(faults, fmt.Sprintf("%.200q is listed twice", uri))
		case !sha256Digest().MatchString(digest.Text()):
			faults = append(faults, fmt.Sprintf("of %.200q, %s", uri, digest))
		}
		seen[uri] = true
	}
	if !seen[k.uri()] {
		faults = append(faults, fmt.Sprintf("%.200q is not among its own files", k.uri()))
	}
	return faults
}

// nestingFaults names the files of a skill that the nearest skill around it leaves out.
func (k skill) nestingFaults(manifests map[string]map[string]string) (faults []string) {
	const maxLevels = 32
	outer := k.root()
	for range min(strings.Count(outer, "/"), maxLevels) {
		outer = outer[:strings.LastIndex(outer, "/")]
		if listed, found := manifests[outer]; found {
			for _, uri := range sortedNames(k.manifest()) {
				if listed[uri] == "" && k.holds(uri) {
					faults = append(faults, fmt.Sprintf("%.200q lacks %.200q, of a skill inside it", outer, uri))
				}
			}
			break
		}
	}
	return faults
}
