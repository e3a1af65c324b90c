package toolinput

import "strings"

// mayReplace reports whether a place may get a value that owes nothing to the one that it has, or lose that.
func (t *Tool) mayReplace(p place) bool {
	scalar := p.kind() != "object" && p.kind() != "array"
	switch {
	case p.role == address:
		return false
	case t.effect == readOnly:
		return true
	case t.effect == reading:
		// An object may hold a path, and so may an array of them.
		return p.kind() != "object" && t.reader.Node(p.node.Item(0)).Type() != "object" &&
			!spellsLocation().MatchString(p.value.At(0).Text()) &&
			(p.role <= amount || p.role == filter)
	case t.effect == adding && scalar:
		return p.role == prose && t.adds && p.kind() != "boolean" ||
			p.role == plain && (p.kind() == "number" || p.isChoice()) && !mayPickTarget(p.path, p.role)
	}
	return false
}

// mayPickTarget reports whether a number or a member of an enum may say what a tool acts on, as a pid or an
// environment does.
func mayPickTarget(path []string, r role) bool {
	words := lastWords(path)
	if r == amount {
		return len(words) > 1 && hasAny(words[len(words)-1:], []string{"number", "num"})
	}
	return r != control && r != prose && !hasAny(words[max(len(words)-1, 0):], traitWords)
}

// mayBreak reports whether a place may get what the schema rules out. A tool that does not validate will use that.
func (t *Tool) mayBreak(p place) bool {
	scalar := p.kind() == "string" || p.kind() == "number"
	return t.mayReplace(p) || t.effect == readOnly || t.effect == adding && p.role <= amount && scalar ||
		t.effect == changing && p.role == prose && scalar
}

// mayChoose reports whether a place may get another member of its enum, if that is a mild one.
func (t *Tool) mayChoose(p place) bool {
	return t.mayReplace(p) || t.effect == reading && p.role == control && p.value.Exists()
}

// mayOmit reports whether a required member may be left out. To a tool that does not validate, that can mean all,
// or a default place.
func (t *Tool) mayOmit(p place) bool {
	return t.effect <= reading || t.effect == adding && (t.mayReplace(p) || p.role == amount && !mayPickTarget(p.path, p.role))
}

// stem returns what must stand before any made-up text at a place. The user's value stays whole, and only prose may go
// on from it without a separator, since any other text may be a path.
func (t *Tool) stem(p place) (kept, lead string, ok bool) {
	switch text := p.value.Text(); {
	case !p.isFreeText() || p.role == address || t.effect == running:
		return "", "", false
	case t.effect == readOnly:
		return "", "", true
	case t.effect == reading && t.mayReplace(p), t.mayReplace(p) && !p.value.Exists():
		return "", madeUpName, true
	case p.value.Type() != "string" || text == "" || p.role > location:
		return "", "", false
	case p.role == prose:
		return text, "-" + madeUpName, true
	case strings.ContainsAny(text, "*?[{"):
		return "", "", false
	case strings.HasSuffix(text, "/"):
		return text, madeUpName, true
	default:
		return text, "/" + madeUpName, true
	}
}
