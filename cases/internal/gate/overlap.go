package gate

import (
	"context"

	. "github.com/onsi/ginkgo/v2"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Overlap starts the runs of an Ordered container ahead of its specs, so that their waits overlap.
type Overlap struct{ queue queue }

// NewOverlap must be called in the body of the container.
func NewOverlap(runs int) *Overlap {
	o := &Overlap{}
	BeforeAll(func() { o.queue.start(runs) })
	return o
}

// Run plans a call of harness.Run. A spec gets what comes of it from the function.
func (o *Overlap) Run(options harness.Options, cases ...harness.Case) func(context.Context) (reports.Target, error) {
	return o.queue.add(options, cases...).await
}
