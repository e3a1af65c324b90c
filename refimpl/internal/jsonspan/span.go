// Package jsonspan locates JSON values inside a document, so that large ones need not be copied out of it.
package jsonspan

import "github.com/go-json-experiment/json/jsontext"

// Span is a struct field that records where its value lies in the input of json.Unmarshal.
type Span struct {
	start, end int64
	// Repeated is set when duplicate names are allowed and the member came more than once.
	Repeated bool
}

// UnmarshalJSONFrom skips the value and keeps its offsets.
func (s *Span) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	end := dec.InputOffset()
	*s = Span{start: end - int64(len(value)), end: end, Repeated: s.end != 0}
	return err
}

// WithMember skips a value, and locates both it and its member of that name, if it is an object that has one.
func WithMember(dec *jsontext.Decoder, name string) (whole, member Span, err error) {
	if dec.PeekKind() != '{' {
		err = whole.UnmarshalJSONFrom(dec)
		return whole, member, err
	}
	var token jsontext.Token
	_, err = dec.ReadToken()
	whole.start = dec.InputOffset() - 1
	for err == nil {
		switch token, err = dec.ReadToken(); {
		case err != nil:
		case token.Kind() == '}':
			whole.end = dec.InputOffset()
			return whole, member, nil
		case token.String() == name:
			err = member.UnmarshalJSONFrom(dec)
		default:
			_, err = dec.ReadValue()
		}
	}
	return whole, member, err
}

// In returns the value as a slice of the document, or nil if the member was absent.
func (s Span) In(document []byte) jsontext.Value {
	if s.end == 0 {
		return nil
	}
	return document[s.start:s.end:s.end]
}
