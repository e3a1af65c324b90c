package server

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/frontmatter"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	skillScheme   = "skill://"
	skillManifest = "SKILL.md"
	directoryType = "inode/directory"
)

var skillName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Skill is a directory of instructions for an agent, served under skill://NAME/ by the Skills extension.
type Skill struct {
	// Name must equal the name in the front matter of SKILL.md.
	Name string
	// Files maps slash-separated paths, SKILL.md among them, to contents that must not change afterwards.
	Files map[string][]byte
}

type skill struct {
	entry protocol.Skill
	// Both are keyed by URI.
	files       map[string][]byte
	directories map[string][]protocol.Resource
}

// AddSkill adds a skill, or replaces the one of that name. SKILL.md also appears in the list of resources.
func (s *Server) AddSkill(definition Skill) error {
	added, description, err := indexSkill(definition, s.Limits())
	if err != nil {
		return fmt.Errorf("skill %q: %w", excerpt(definition.Name), err)
	}
	s.skills.put(definition.Name, added)
	manifest := protocol.Resource{URI: added.entry.URI, Name: definition.Name, Description: description,
		MIMEType: "text/markdown"}
	return s.AddResource(Resource{Resource: manifest,
		Handler: Static(fileContents(manifest.URI, added.files[manifest.URI]))})
}

// RemoveSkill reports whether there was a skill of that name.
func (s *Server) RemoveSkill(name string) bool {
	if !s.skills.remove(name) {
		return false
	}
	s.RemoveResource(skillURI(name, skillManifest))
	return true
}

func skillURI(name, file string) string {
	if file == "." {
		return skillScheme + name
	}
	return skillScheme + name + (&url.URL{Path: "/" + file}).EscapedPath()
}

func indexSkill(definition Skill, values limits.Values) (indexed *skill, description string, err error) {
	if err := checkSkill(definition, values); err != nil {
		return nil, "", err
	}
	name := definition.Name
	front, description, err := readFrontmatter(name, definition.Files[skillManifest])
	if err != nil {
		return nil, "", err
	}
	indexed = &skill{files: map[string][]byte{}, directories: map[string][]protocol.Resource{}}
	var listed []protocol.SkillFile
	for _, file := range slices.Sorted(maps.Keys(definition.Files)) {
		uri, data := skillURI(name, file), definition.Files[file]
		indexed.files[uri] = data
		listed = append(listed, protocol.SkillFile{URI: uri, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data)),
			Size: int64(len(data))})
		child := protocol.Resource{URI: uri, Name: path.Base(file), MIMEType: fileType(uri, data), Size: int64(len(data))}
		for dir, known := file, false; dir != "." && !known; {
			dir = path.Dir(dir)
			if _, isFile := definition.Files[dir]; isFile {
				return nil, "", fmt.Errorf("%q is both a file and a directory", excerpt(dir))
			}
			parent := skillURI(name, dir)
			_, known = indexed.directories[parent]
			indexed.directories[parent] = append(indexed.directories[parent], child)
			child = protocol.Resource{URI: parent, Name: path.Base(dir), MIMEType: directoryType}
		}
	}
	resources, err := json.Marshal(listed)
	indexed.entry = protocol.Skill{URI: skillURI(name, skillManifest), Frontmatter: front, Resources: resources}
	return indexed, description, err
}

func checkSkill(definition Skill, values limits.Values) error {
	if len(definition.Name) > 64 || !skillName.MatchString(definition.Name) {
		return errors.New("a name has 1 to 64 lower-case letters and digits, with single hyphens between them")
	}
	if limit := values.Int(limits.SkillsMaxFiles); len(definition.Files) > limit {
		return fmt.Errorf("more than %d files (%s)", limit, limits.SkillsMaxFiles)
	}
	size := 0
	for file, data := range definition.Files {
		if !fs.ValidPath(file) || file == "." {
			return fmt.Errorf("%q is not a path inside the skill", excerpt(file))
		}
		size += len(data)
	}
	if limit := values.Int(limits.SkillsMaxBytes); size > limit {
		return fmt.Errorf("more than %d bytes (%s)", limit, limits.SkillsMaxBytes)
	}
	return nil
}

func readFrontmatter(name string, manifest []byte) (front []byte, description string, err error) {
	if front, err = frontmatter.JSON(manifest); err != nil {
		return nil, "", fmt.Errorf("the front matter of %s: %w", skillManifest, err)
	}
	var fields struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	if json.Unmarshal(front, &fields) != nil || fields.Name != name || fields.Description == "" {
		return nil, "", errors.New("the front matter must give the skill's name and a description")
	}
	return front, fields.Description, nil
}

func fileType(uri string, data []byte) string {
	switch {
	case !utf8.Valid(data):
		return "application/octet-stream"
	case strings.HasSuffix(uri, ".md"):
		return "text/markdown"
	default:
		return "text/plain"
	}
}

func fileContents(uri string, data []byte) protocol.ResourceContents {
	contents := protocol.ResourceContents{URI: uri, MIMEType: fileType(uri, data), Blob: data}
	if strings.HasPrefix(contents.MIMEType, "text/") {
		contents.Text, contents.Blob = new(string(data)), nil
	}
	return contents
}

// skillAt returns the skill in whose directory a URI lies, or an empty one.
func (s *Server) skillAt(uri string) *skill {
	var found *skill
	if rest, ok := strings.CutPrefix(uri, skillScheme); ok {
		name, _, _ := strings.Cut(rest, "/")
		found, _ = s.skills.get(name)
	}
	return cmp.Or(found, &skill{})
}

func (s *Server) findSkillFile(uri string) (protocol.ResourceContents, bool) {
	data, found := s.skillAt(uri).files[uri]
	return fileContents(uri, data), found
}

func listSkills(r *Request) (result, error) {
	skills, page, err := listPage(r, &r.server.skills, func(held *skill) protocol.Skill { return held.entry })
	return &protocol.SkillList{Page: page, Skills: skills}, err
}

func getSkill(r *Request) (result, error) {
	var params uriParams
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	found := r.server.skillAt(params.URI).entry
	if params.URI == "" || found.URI != params.URI {
		return nil, invalidParams("no skill is served at %q", excerpt(params.URI))
	}
	return &protocol.SkillResult{Skill: found}, nil
}

func readDirectory(r *Request) (result, error) {
	var params uriParams
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	children, found := r.server.skillAt(params.URI).directories[params.URI]
	if !found {
		return nil, invalidParams("no directory is served at %q", excerpt(params.URI))
	}
	entries := make([]entry[protocol.Resource], len(children))
	for i, child := range children {
		entries[i] = entry[protocol.Resource]{int64(i + 1), child}
	}
	resources, page, err := cutPage(r, entries, int64(len(entries)),
		func(child protocol.Resource) protocol.Resource { return child })
	return &protocol.ResourceList{Page: page, Resources: resources}, err
}
