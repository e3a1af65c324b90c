package secret

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	// quotation is where text from a target may begin in a sentence of the harness.
	quotation = lazy.Regexp(`(^|\s)["'({\[]|:\s| is `)

	// A target may also print what it has read from its own files. These find what has the form of a credential.
	longRun  = lazy.Regexp(`[A-Za-z0-9]{20,}`)
	uuid     = lazy.Regexp(`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)
	labelled = lazy.Regexp(
		`(?:(?i:password|passwd|secret|api[-_]?key|(?:access|refresh|auth)[-_]?token)|[A-Z]_(?:TOKEN|KEY))` +
			`\\?["']?\s?[:=]\s?\\?["']?([^\s"'\\,;&]{3,})`)
	userInURL = lazy.Regexp(`://([^/\s:@]*:[^/\s]+)@`)
)

// Hide masks every secret in text that a target wrote, in the encodings in which programs print values.
// It also masks long parts of one, and the start of one where the text was cut short with an ellipsis.
func (s *Set) Hide(text string) string { return mask(text, s.findReceived(text), 0) }

// HideInSentence is Hide for a sentence of the harness that may quote a target. A secret that is an ordinary word
// is left in the words before the first quotation, where a mask would garble the sentence and give the word away.
func (s *Set) HideInSentence(text string) string {
	return mask(text, s.findReceived(text), firstQuotation(text))
}

// HideSent is Hide for a message of the harness. Words that it shares with an inherited variable are there by chance.
func (s *Set) HideSent(text string) string { return mask(text, s.findSent(text), 0) }

// HideSentInSentence is HideSent for a sentence that describes such a message.
func (s *Set) HideSentInSentence(text string) string {
	return mask(text, s.findSent(text), firstQuotation(text))
}

// HideKnown masks only the credentials of the set, for a text that must still work, such as the address of a login.
func (s *Set) HideKnown(text string) string { return mask(text, s.find(text), len(text)) }

// HideURIs masks the URIs of real resources, for a text that is no finding about one of them.
func (s *Set) HideURIs(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return mask(text, s.uris.findEncoded(text, maxEncodings), 0)
}

func firstQuotation(text string) int {
	if at := quotation().FindStringIndex(text); at != nil {
		return at[0]
	}
	return len(text)
}

func (s *Set) find(text string) []span { return append(s.findOwn(text), s.inherited.findOwn(text)...) }

func (s *Set) findReceived(text string) []span {
	return append(s.find(text), likelyCredentials(text)...)
}

func (s *Set) findSent(text string) []span {
	return append(s.findGiven(text), likelyCredentials(text)...)
}

func (s *Set) findGiven(text string) []span {
	// The harness may hand a target's own text back to it, as with a cursor.
	echoed := slices.DeleteFunc(s.inherited.findOwn(text), func(at span) bool {
		return !looksRandom(text[at.start:at.end])
	})
	return append(s.findOwn(text), echoed...)
}

func (s *Set) findOwn(text string) []span {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := s.index.findEncoded(text, maxEncodings)
	for _, form := range s.labelled {
		for _, at := range form.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{at[2], at[3], anywhere})
		}
	}
	return s.outsideToolNames(text, outsideProtocolWords(text, found))
}

func mask(text string, found []span, quotedFrom int) string {
	found = slices.DeleteFunc(found, func(at span) bool { return at.scope == inQuotes && at.end <= quotedFrom })
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var hidden strings.Builder
	done := 0
	for i, at := range found {
		if i == 0 || at.start > done {
			hidden.WriteString(text[done:at.start] + Mask)
		}
		done = max(done, at.end)
	}
	return strings.ToValidUTF8(hidden.String()+text[done:], "")
}

func likelyCredentials(text string) (found []span) {
	for _, at := range longRun().FindAllStringIndex(text, -1) {
		// A long name in camel case has fewer shifts than this.
		if run := text[at[0]:at[1]]; shifts(run) > len(run)/4 {
			start, end := at[0], at[1]
			for start > 0 && inToken(text[start-1]) {
				start--
			}
			for end < len(text) && (inToken(text[end]) || text[end] == '=') {
				end++
			}
			found = append(found, span{start, end, anywhere})
		}
	}
	if strings.Count(text, "-") >= 4 {
		for _, at := range uuid().FindAllStringIndex(text, -1) {
			found = append(found, span{at[0], at[1], anywhere})
		}
	}
	if strings.ContainsAny(text, ":=") {
		for _, at := range slices.Concat(labelled().FindAllStringSubmatchIndex(text, -1),
			userInURL().FindAllStringSubmatchIndex(text, -1)) {
			found = append(found, span{at[2], at[3], anywhere})
		}
	}
	return found
}

func inToken(b byte) bool { return isAlphanumeric(b) || b == '-' || b == '_' || b == '+' }
