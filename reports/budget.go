package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/reports/unseen"
)

// The measures that add up over the servers of a config.
const (
	measureTools     = "tools"
	measureListBytes = "tool_list_bytes"
)

// Figure is an amount that a budget case measured.
type Figure struct {
	Measure string `json:"measure"`
	// Subject is what was measured, such as a tool, where the measure leaves that open.
	Subject string `json:"subject,omitempty"`
	// Row is the row whose measured limit the ceilings also bear on.
	Row string `json:"row,omitempty"`
	// Unit is "bytes", "count", "ms", "tokens" or "characters".
	Unit     string    `json:"unit"`
	Amount   int64     `json:"amount"`
	Ceilings []Ceiling `json:"ceilings,omitempty"`
}

// Ceiling is the most that a host, proxy or model takes of a measure.
type Ceiling struct {
	Host   string `json:"host"`
	Amount int64  `json:"amount"`
	Source string `json:"source"`
}

// Tool is the size of a tool's definition, as compact JSON.
type Tool struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Tokens is counted with o200k_base, and is an estimate for other models.
	Tokens           int64 `json:"tokens"`
	SchemaBytes      int64 `json:"schemaBytes"`
	DescriptionBytes int64 `json:"descriptionBytes"`
}

// Exceeded returns the ceilings that the amount is over.
func (f Figure) Exceeded() []Ceiling {
	return slices.DeleteFunc(slices.Clone(f.Ceilings), func(c Ceiling) bool { return f.Amount <= c.Amount })
}

// figures returns each measure of each subject once, from the first revision that has it.
func (t Target) figures() (all []Figure) {
	seen := map[[2]string]bool{}
	for _, result := range t.Results {
		for _, figure := range result.Figures {
			if key := [2]string{figure.Measure, figure.Subject}; !seen[key] {
				seen[key] = true
				all = append(all, figure)
			}
		}
	}
	return all
}

func (t Target) tools() []Tool {
	for _, result := range t.Results {
		if len(result.Tools) > 0 {
			return result.Tools
		}
	}
	return nil
}

func tokensOf(tools []Tool) (total int64) {
	for _, tool := range tools {
		total += tool.Tokens
	}
	return total
}

// together adds up what a host loads from all servers of a config at once.
func (r *Report) together() (totals []Figure) {
	if r.Config == "" {
		return nil
	}
	var tokens int64
	for _, target := range r.Targets {
		tokens += tokensOf(target.tools())
		for _, figure := range target.figures() {
			if figure.Measure != measureTools && figure.Measure != measureListBytes {
				continue
			}
			if i := slices.IndexFunc(totals, func(f Figure) bool { return f.Measure == figure.Measure }); i >= 0 {
				totals[i].Amount += figure.Amount
			} else {
				totals = append(totals, figure)
			}
		}
	}
	if tokens > 0 {
		totals = append(totals, Figure{Measure: "tool_list_tokens", Unit: "tokens", Amount: tokens})
	}
	return totals
}

type collision struct {
	tool    string
	servers []string
}

// collisions finds the tool names that several servers of a config offer, or that only look the same.
func (r *Report) collisions() (all []collision) {
	if r.Config == "" {
		return nil
	}
	offeredBy, spellings := map[string][]string{}, map[string][]string{}
	for _, target := range r.Targets {
		for _, tool := range target.tools() {
			looks := unseen.Looks(tool.Name)
			if servers := offeredBy[looks]; len(servers) == 0 || servers[len(servers)-1] != target.Name {
				offeredBy[looks], spellings[looks] = append(servers, target.Name), append(spellings[looks], tool.Name)
			}
		}
	}
	for looks, servers := range offeredBy {
		if names := slices.Compact(slices.Sorted(slices.Values(spellings[looks]))); len(names) > 1 {
			all = append(all, collision{fmt.Sprintf("%+.80q looks like %+.80q", names[1], names[0]), servers})
		} else if len(servers) > 1 {
			all = append(all, collision{names[0], servers})
		}
	}
	slices.SortFunc(all, func(a, b collision) int {
		return cmp.Or(cmp.Compare(len(b.servers), len(a.servers)), cmp.Compare(a.tool, b.tool))
	})
	return all
}
