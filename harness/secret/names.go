package secret

import (
	"slices"
	"strings"
)

// AddToolName keeps a listed tool's name readable where it stands in quotes, though a result has held it as well.
// A credential is masked even there.
func (s *Set) AddToolName(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.toolNames == nil {
		s.toolNames = map[string]bool{}
	}
	s.toolNames[name] = true
}

// outsideToolNames drops what was found within such a name. The caller holds the lock.
func (s *Set) outsideToolNames(text string, found []span) []span {
	const longest = 128
	return slices.DeleteFunc(found, func(at span) bool {
		before, after := text[max(at.start-longest, 0):at.start], text[at.end:min(at.end+longest, len(text))]
		opening, closing := strings.LastIndexByte(before, '"'), strings.IndexByte(after, '"')
		return at.scope == inQuotes && opening >= 0 && closing >= 0 &&
			s.toolNames[before[opening+1:]+text[at.start:at.end]+after[:closing]]
	})
}
