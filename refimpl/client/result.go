package client

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/jsonspan"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// outcome is what a result says about itself. Malformed cache hints only keep it out of the cache.
type outcome struct {
	ResultType string         `json:"resultType"`
	TTLMs      jsontext.Value `json:"ttlMs"`
	CacheScope jsontext.Value `json:"cacheScope"`
}

// resultForm is the member that a method's complete result cannot do without.
type resultForm struct {
	member string
	kind   jsontext.Kind
}

var resultForms = map[string]resultForm{
	"initialize":               {"capabilities", '{'},
	"server/discover":          {"supportedVersions", '['},
	"tools/list":               {"tools", '['},
	"tools/call":               {"content", '['},
	"prompts/list":             {"prompts", '['},
	"prompts/get":              {"messages", '['},
	"resources/list":           {"resources", '['},
	"resources/templates/list": {"resourceTemplates", '['},
	"resources/read":           {"contents", '['},
	"resources/directory/read": {"resources", '['},
	"completion/complete":      {"completion", '{'},
	"skills/list":              {"skills", '['},
	"skills/get":               {"skill", '{'},
}

func decode(raw jsontext.Value, into any) error {
	if err := json.Unmarshal(raw, into); err != nil {
		return because(ErrInvalidResponse, "%w", err)
	}
	return nil
}

// member returns one member of an object without copying it, or nil.
func member(object jsontext.Value, name string) jsontext.Value {
	var spans map[string]jsonspan.Span
	if json.Unmarshal(object, &spans) != nil {
		return nil
	}
	return spans[name].In(object)
}

// readOutcome refuses a result that the method cannot have.
func (c *Client) readOutcome(method string, raw jsontext.Value) (outcome, error) {
	got := outcome{ResultType: protocol.ResultComplete}
	if raw.Kind() != '{' {
		return got, because(ErrInvalidResponse, "a result must be an object")
	}
	if err := decode(raw, &got); err != nil {
		return got, err
	}
	s := c.current.Load()
	modern := s != nil && s.version().Modern()
	switch form, known := resultForms[method]; {
	case got.ResultType == protocol.ResultComplete:
		if known && member(raw, form.member).Kind() != form.kind {
			return got, because(ErrInvalidResponse, "the result of %s lacks %s", method, form.member)
		}
	case got.ResultType == protocol.ResultInputRequired && modern &&
		slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, method):
	case got.ResultType == protocol.ResultTask && modern && method == "tools/call" && c.options.Tasks:
	default:
		return got, because(ErrInvalidResponse, "%s cannot have the resultType %s", method, excerpt(got.ResultType))
	}
	return got, nil
}

// checkResult applies the rules that need more than the result itself, and returns what is left of it.
func (c *Client) checkResult(r *request, raw jsontext.Value) (jsontext.Value, error) {
	switch r.method {
	case "tools/list":
		return c.sift(raw, "tools", c.learnTool)
	case "tools/call":
		if err := c.tools.find(r).checkOutput(raw); err != nil {
			return nil, err
		}
	case "skills/list":
		return c.sift(raw, "skills", c.checkSkillEntry)
	case "skills/get":
		if err := c.checkSkillEntry(member(raw, "skill")); err != nil {
			return nil, err
		}
	}
	return raw, nil
}

// sift leaves out the items of a list that fail a check, so that one of them cannot hide the others.
func (c *Client) sift(raw jsontext.Value, list string, check func(jsontext.Value) error) (jsontext.Value, error) {
	var items []jsontext.Value
	if err := decode(member(raw, list), &items); err != nil {
		return nil, err
	}
	offered := len(items)
	items = slices.DeleteFunc(items, func(item jsontext.Value) bool {
		err := check(item)
		if err != nil {
			name, _ := jsontext.AppendUnquote(nil, member(item, map[string]string{"tools": "name", "skills": "uri"}[list]))
			c.options.Logger.Warn("left an item out of a list", "list", list, "name", excerpt(string(name)),
				"reason", err.Error())
		}
		return err != nil
	})
	if len(items) == offered {
		return raw, nil
	}
	var result members
	err := decode(raw, &result)
	if err == nil {
		result[list], err = json.Marshal(items)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(result, json.Deterministic(true))
}
