package trial

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Measurements are what a case has found out besides its verdict. A target that runs with small limits
// says nothing about itself as it ships, so it gets none for those.
type Measurements struct {
	Limits  []reports.Limit
	Figures []reports.Figure
	Tools   []reports.Tool
}

// Measurements returns those of the case so far.
func (t *Trial) Measurements() Measurements { return t.measured }

// Measured records the boundary of a row, in the unit of limits.Row.Default. With refused 0, no bound was found.
func (t *Trial) Measured(id limits.ID, accepted, refused int64, beyond string) {
	row, _ := limits.Lookup(id)
	unit, scale := string(row.Unit), int64(1)
	if row.Unit == limits.Time {
		unit, scale = "ms", int64(time.Millisecond)
	}
	limit := reports.Limit{Row: string(id), Transport: string(t.Transport()), Unit: unit,
		Accepted: accepted / scale, Beyond: beyond, Reference: row.Default / scale}
	if refused > 0 {
		limit.Refused = new(refused / scale)
	}
	if !t.applied.Has(id) {
		t.measured.Limits = append(t.measured.Limits, limit)
	}
}

// Record adds a figure to the result.
func (t *Trial) Record(figure reports.Figure) {
	if len(t.applied.IDs()) == 0 {
		figure.Subject = t.reportable(figure.Subject)
		t.measured.Figures = append(t.measured.Figures, figure)
	}
}

// RecordTool adds the cost of a tool to the result.
func (t *Trial) RecordTool(tool reports.Tool) {
	tool.Name = t.reportable(tool.Name)
	t.measured.Tools = append(t.measured.Tools, tool)
}

func (t *Trial) reportable(name string) string {
	return t.terms.Secrets.Hide(message.Excerpt(name, message.Short))
}
