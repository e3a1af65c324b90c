package toolschema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// WithoutValue words an error of Check by its place in the schema, for a value that a report must not show.
// Even the names of its members may be a user's data.
func WithoutValue(err error) error {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	_, place, _ := strings.Cut(failure.SchemaURL, "#")
	switch failure.ErrorKind.(type) {
	case *kind.Type, *kind.Required:
		return fmt.Errorf("under #%s: %s", place, failure.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
	}
	return fmt.Errorf("a value breaks #%s", strings.Join(append([]string{place}, failure.ErrorKind.KeywordPath()...), "/"))
}
