package message

import "slices"

// Revision is a version of MCP. Revisions compare as strings.
type Revision string

// The revisions. V20260728 is the modern era, in which each request stands alone;
// the others are the legacy era, in which a session begins with initialize.
const (
	V20260728 Revision = "2026-07-28"
	V20251125 Revision = "2025-11-25"
	V20250618 Revision = "2025-06-18"
	V20250326 Revision = "2025-03-26"
	V20241105 Revision = "2024-11-05"
)

// Revisions returns every revision, newest first.
func Revisions() []Revision { return []Revision{V20260728, V20251125, V20250618, V20250326, V20241105} }

// Modern reports whether the revision belongs to the era without a handshake.
func (r Revision) Modern() bool { return r >= V20260728 }

// Known reports whether the harness speaks the revision.
func (r Revision) Known() bool { return slices.Contains(Revisions(), r) }

// NewestOfEachEra takes revisions newest first.
func NewestOfEachEra(revisions []Revision) []Revision {
	return slices.CompactFunc(slices.Clone(revisions), func(a, b Revision) bool { return a.Modern() == b.Modern() })
}
