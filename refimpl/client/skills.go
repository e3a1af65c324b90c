package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/frontmatter"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// The Skills extension obliges every host to accept a skill of this size, so lower limits have no effect.
const (
	guaranteedSkillFiles = 512
	guaranteedSkillBytes = 16 << 20
)

const skillFileName = "SKILL.md"

// ListSkills returns the entries that the server lists, as ListAll does, and fetches no file.
// An entry that is malformed or over the limits is left out and logged.
func (c *Client) ListSkills(ctx context.Context, options ...CallOption) ([]protocol.Skill, error) {
	return listAll[protocol.Skill](ctx, c, "skills/list", nil, options)
}

// GetSkill returns the entry for the URI of a SKILL.md, whether it is listed or not.
func (c *Client) GetSkill(ctx context.Context, uri string, options ...CallOption) (protocol.Skill, error) {
	result, err := requestAs[protocol.SkillResult](ctx, c, "skills/get", map[string]string{"uri": uri}, options)
	if err != nil {
		return protocol.Skill{}, err
	} else if result.Skill.URI != uri {
		return protocol.Skill{}, because(ErrInvalidResponse, "the entry is that of another skill")
	}
	return result.Skill, nil
}

// ReadDirectory lists the children of a directory, if the server offers that. It does not extend a skill's entry.
func (c *Client) ReadDirectory(ctx context.Context, uri string, options ...CallOption) ([]protocol.Resource, error) {
	return listAll[protocol.Resource](ctx, c, "resources/directory/read", map[string]string{"uri": uri}, options)
}

// ReadSkillFile returns a file of a skill once its size and digest, and for SKILL.md its front matter, agree with the
// entry. A dynamic skill has only its front matter to check. After ErrUnverified, GetSkill fetches a fresh entry.
func (c *Client) ReadSkillFile(
	ctx context.Context, skill protocol.Skill, uri string, options ...CallOption,
) ([]byte, error) {
	files, err := c.skillFiles(skill)
	if err != nil {
		return nil, err
	}
	listed, isListed := files[uri]
	if files != nil && !isListed || !insideSkill(skill, uri) {
		return nil, because(ErrUnverified, "the entry does not list it")
	}
	result, err := c.ReadResource(ctx, uri, options...)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(result.Contents, func(contents protocol.ResourceContents) bool { return contents.URI == uri })
	if at < 0 {
		return nil, because(ErrUnverified, "the server sent another resource")
	}
	content := result.Contents[at].Blob
	if text := result.Contents[at].Text; text != nil {
		content = []byte(*text)
	}
	switch {
	case isListed && int64(len(content)) != listed.Size:
		err = because(ErrUnverified, "its size differs from the entry")
	case isListed && fmt.Sprintf("sha256:%x", sha256.Sum256(content)) != listed.Digest:
		err = because(ErrUnverified, "its digest differs from the entry")
	case uri == skill.URI && !sameFrontMatter(content, skill.Frontmatter):
		err = because(ErrUnverified, "its front matter differs from the entry")
	default:
		return content, nil
	}
	c.cache.forget("skills/")
	c.cache.forget("resources/read")
	return nil, err
}

func (c *Client) checkSkillEntry(entry jsontext.Value) error {
	var skill protocol.Skill
	if json.Unmarshal(entry, &skill) != nil {
		return because(ErrInvalidResponse, "the skill entry is malformed")
	}
	_, err := c.skillFiles(skill)
	return err
}

// skillFiles checks an entry and returns its files by URI, or nil if it is dynamic.
func (c *Client) skillFiles(skill protocol.Skill) (map[string]protocol.SkillFile, error) {
	var front struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	if json.Unmarshal(skill.Frontmatter, &front) != nil || front.Name == "" || front.Description == "" {
		return nil, because(ErrInvalidResponse, "a skill's front matter needs a name and a description")
	}
	if !strings.HasSuffix(skill.URI, "/"+front.Name+"/"+skillFileName) {
		return nil, because(ErrInvalidResponse, "a skill's URI must end in its name and %s", skillFileName)
	}
	if marker, err := jsontext.AppendUnquote(nil, skill.Resources); err == nil && string(marker) == "dynamic" {
		return nil, nil
	}
	var listed []protocol.SkillFile
	if json.Unmarshal(skill.Resources, &listed) != nil {
		return nil, because(ErrInvalidResponse, `a skill's resources must be an array of files or "dynamic"`)
	}
	if len(listed) > max(c.limit(limits.SkillsMaxFiles), guaranteedSkillFiles) {
		return nil, because(ErrTooLarge, "the skill has %d files, which is over %s", len(listed), limits.SkillsMaxFiles)
	}
	files := make(map[string]protocol.SkillFile, len(listed))
	room := max(c.options.Limits.Amount(limits.SkillsMaxBytes), guaranteedSkillBytes)
	for _, file := range listed {
		if _, repeated := files[file.URI]; repeated || file.Size < 0 || !isDigest(file.Digest) ||
			!insideSkill(skill, file.URI) {
			return nil, because(ErrInvalidResponse,
				"a skill's files must lie in its directory, each listed once with a size and a digest")
		}
		if room -= file.Size; room < 0 {
			return nil, because(ErrTooLarge, "the skill's files are over %s", limits.SkillsMaxBytes)
		}
		files[file.URI] = file
	}
	if _, ok := files[skill.URI]; !ok {
		return nil, because(ErrInvalidResponse, "a skill's files must include %s", skillFileName)
	}
	return files, nil
}

func isDigest(digest string) bool {
	digits, ok := strings.CutPrefix(digest, "sha256:")
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

func insideSkill(skill protocol.Skill, uri string) bool {
	relative, inside := strings.CutPrefix(uri, strings.TrimSuffix(skill.URI, skillFileName))
	relative, err := url.PathUnescape(relative)
	escapes := func(segment string) bool { return segment == "" || segment == "." || segment == ".." }
	return inside && err == nil && !slices.ContainsFunc(strings.Split(strings.ReplaceAll(relative, `\`, "/"), "/"), escapes)
}

func sameFrontMatter(file []byte, promised jsontext.Value) bool {
	found, err := frontmatter.JSON(file)
	want := promised.Clone()
	return err == nil && want.Canonicalize() == nil && found.Canonicalize() == nil && bytes.Equal(want, found)
}
