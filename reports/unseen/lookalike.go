package unseen

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// twins are pairs of a letter and the Latin one that it looks like in most fonts.
const twins = "аa сc ԁd еe һh іi јj ӏl Ӏl оo рp ԛq ѕs ѵv ԝw хx уy АA ВB СC ЕE НH ІI ЈJ КK МM ОO РP ЅS ТT ХX УY " +
	"ᎪA ᏴB ᏟC ᎠD ᎬE ᏀG ᎻH ᎫJ ᏦK ᏞL ᎷM ᏢP ᎡR ᏚS ᎢT ᏙV ᎳW ᏃZ " +
	"αa ιi κk νv οo ρp υu ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΥY ΧX ıi ɑa ɡg օo սu ‐- ‑- ‒- –- −-"

var (
	latinTwin = func() map[rune]rune {
		all := map[rune]rune{}
		for pair := range strings.FieldsSeq(twins) {
			all[[]rune(pair)[0]] = []rune(pair)[1]
		}
		return all
	}()
	withinASCII = strings.NewReplacer("I", "l", "1", "l", "|", "l", "0", "O", "rn", "m")
)

// Latin returns a name as it reads: with Latin letters for their twins, and without what shows nothing.
func Latin(name string) string {
	return strings.Map(func(r rune) rune {
		if twin, has := latinTwin[r]; has {
			return twin
		}
		if Blank(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(name))
}

// Looks is the same for names that a reader can take for each other.
func Looks(name string) string { return withinASCII.Replace(strings.TrimSpace(Latin(name))) }

// Disguise returns the first visible character by which a name that reads as ASCII is not.
func Disguise(name string) (character rune, disguised bool) {
	foreign := func(r rune) bool { return r > unicode.MaxASCII }
	at := strings.IndexFunc(name, func(r rune) bool { return foreign(r) && !Blank(r) })
	// A word that is wholly in another script may happen to have only such letters.
	if at < 0 || strings.ContainsFunc(Latin(name), foreign) ||
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) {
		return 0, false
	}
	return []rune(name[at:])[0], true
}
