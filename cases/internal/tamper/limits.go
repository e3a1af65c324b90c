package tamper

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// Unbounded is a size or count that no case reaches.
const Unbounded = 1 << 30

// Shift moves a size or count row away from what the server claims.
func Shift(row limits.ID, by int) func(limits.Values) limits.Values {
	return func(v limits.Values) limits.Values { return v.WithInt(row, v.Int(row)+by) }
}

// Lift sets a size, count or time row so that it never strikes.
func Lift(row limits.ID) func(limits.Values) limits.Values {
	return func(v limits.Values) limits.Values {
		if info, _ := limits.Lookup(row); info.Unit == limits.Time {
			return v.WithDuration(row, time.Hour)
		}
		return v.WithInt(row, Unbounded)
	}
}
