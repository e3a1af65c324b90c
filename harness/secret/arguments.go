package secret

import "github.com/go-json-experiment/json/jsontext"

// Arguments judges the JSON that the user gives for a tool, each value as that of a variable. If one of them is not
// known to be harmless, the whole is hidden under the name.
func (j Judge) Arguments(name string, document jsontext.Value) Word {
	harmless := true
	eachScalar(document, func(member, value string) {
		harmless = harmless && isName(member) && !j.setting(member, value).hides()
	})
	if harmless {
		return Shown(string(document))
	}
	return unknown(name, string(document))
}

// AddArguments registers the values in a tool's arguments. A name such as path or region, which vouches for a setting,
// does not for what a tool is asked about.
func (s *Set) AddArguments(j Judge, document jsontext.Value) {
	eachScalar(document, func(member, value string) {
		for _, part := range j.setting(member, value) {
			// With no name it adds to nothing that is read without the lock.
			part.Name = ""
			s.addHidden(j, part)
		}
		if !isCommon(value) && !isNumber(value) {
			s.AddValue(value)
		}
	})
}

// AddValue registers one value that a target holds for its user, where the target repeats it.
func (s *Set) AddValue(value string) { s.add(value, inQuotes) }
