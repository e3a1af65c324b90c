// Package toolschema judges the JSON Schemas that a server publishes, and builds arguments from them.
// It never loads a schema from a file or the network.
package toolschema

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxBytes = 1 << 20
	location = "mcp-conform:///schema"

	draft2020 = "json-schema.org/draft/2020-12/schema"
	draft7    = "json-schema.org/draft-07/schema"
	draft4    = "json-schema.org/draft-04/schema"
)

// ErrUndecided means that no verdict can be given: the dialect is unknown, or the schema is beyond the validator.
var ErrUndecided = errors.New("the harness cannot evaluate this schema")

// ErrPatternUndecided is the ErrUndecided for a value that fits but for a pattern which cannot be evaluated.
var ErrPatternUndecided = fmt.Errorf("%w in full, for one of its patterns", ErrUndecided)

// formats are annotations in MCP's default dialect, and optional in the older ones, where the library asserts them.
var formats = strings.Fields(`date date-time duration email hostname ipv4 ipv6 iri iri-reference json-pointer period
	relative-json-pointer semver time uri uri-reference uri-template uuid`)

func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	for _, name := range formats {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
	}
	return compiler
}

var metaSchemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	compiler, compiled := newCompiler(), map[string]*jsonschema.Schema{}
	// A pattern only should be ECMAScript, so no pattern makes a schema invalid. Only the metaschemas' are compiled.
	ready := false
	defer func() { ready = true }()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if ready {
			return nil, nil
		}
		return regexp.Compile(pattern)
	})
	for _, dialect := range []string{draft2020, "json-schema.org/draft/2019-09/schema", draft7,
		"json-schema.org/draft-06/schema", draft4} {
		compiled[dialect] = compiler.MustCompile("https://" + dialect)
	}
	return compiled
})

// Valid returns the reason that a schema breaks the rules of its dialect.
// Before 2025-11-25 there was no default dialect, so a schema that names none may follow any.
func Valid(schema message.JSON, revision message.Revision) error {
	dialects := []string{draft2020}
	if declared := schema.Get("$schema"); declared.Exists() {
		_, name, _ := strings.Cut(strings.TrimSuffix(declared.Text(), "#"), "://")
		dialects = []string{name}
	} else if revision < message.V20251125 {
		dialects = []string{draft4, draft7, draft2020}
	}
	return guarded(func() error {
		b := newBudget()
		document, err := decode(b, schema)
		if err != nil {
			return ErrUndecided
		}
		newEstimate(b, document)
		err = ErrUndecided
		for _, dialect := range dialects {
			if meta := metaSchemas()[dialect]; meta != nil && err != nil {
				err = meta.Validate(document)
			}
		}
		return firstCause(b, err)
	})
}

// Check returns the reason that a value does not fit a schema.
func Check(schema, value message.JSON) error { return NewChecker(schema).Check(value) }

// Usable reports whether values can be held against a schema.
func Usable(schema message.JSON) bool { return NewChecker(schema).schema != nil }

// Broken reports whether an error of Valid or Check is a verdict.
func Broken(err error) bool { return err != nil && !errors.Is(err, ErrUndecided) }

// Fits reports whether an error of Check leaves no flaw in all that could be evaluated, which is all but patterns.
func Fits(err error) bool { return err == nil || errors.Is(err, ErrPatternUndecided) }

// Checker holds values against one schema, all on one budget.
type Checker struct {
	budget   *budget
	patterns *patterns
	// schema is nil if it could not be compiled, or once a check was cut short.
	schema *jsonschema.Schema
}

// NewChecker compiles the schema.
func NewChecker(schema message.JSON) *Checker {
	b := newBudget()
	c := &Checker{budget: b, patterns: newPatterns(b)}
	// Whatever the cause, a schema that does not compile gives no verdict.
	_ = guarded(func() (err error) {
		c.schema, err = compile(b, c.patterns, schema)
		return err
	})
	return c
}

func compile(b *budget, engine *patterns, schema message.JSON) (*jsonschema.Schema, error) {
	document, err := decode(b, schema)
	if err != nil {
		return nil, err
	}
	estimate := newEstimate(b, document)
	estimate.payForCompiling()
	// The errors and paths that were allowed for do not outlast the compiler.
	b.held = 0
	compiler := newCompiler()
	compiler.UseRegexpEngine(engine.add)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(location)
	if err != nil {
		return nil, err
	}
	(&meter{budget: b, patterns: engine}).install(compiler, root, estimate.dynamic)
	return root, nil
}

// Check returns the reason that a value does not fit the schema.
func (c *Checker) Check(value message.JSON) error {
	if c.schema == nil {
		return ErrUndecided
	}
	held, doubts := c.budget.held, c.patterns.doubts
	err := guarded(func() error {
		instance, err := decode(c.budget, value)
		if err != nil {
			return ErrUndecided
		}
		schema := c.schema
		c.schema = nil
		err = firstCause(c.budget, schema.Validate(instance))
		c.schema = schema
		return err
	})
	c.budget.held = held
	if err == nil && c.patterns.doubts > doubts {
		return ErrPatternUndecided
	}
	return err
}

func decode(b *budget, value message.JSON) (any, error) {
	if len(value.Raw) > maxBytes {
		return nil, ErrUndecided
	}
	b.allow(len(value.Raw))
	return jsonschema.UnmarshalJSON(bytes.NewReader(value.Raw))
}

// firstCause picks by place and then by text, as the library visits properties in map order.
func firstCause(b *budget, err error) error {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var first *jsonschema.ValidationError
	var firstText string
	for _, cause := range earliestCauses(failure) {
		text := cause.Error()
		b.charge(len(text)+64, 32)
		if first == nil || text < firstText {
			first, firstText = cause, text
		}
	}
	return first
}

// earliestCauses spares the wording of all the others, each of which might list a long enum.
func earliestCauses(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	earliest := earliestCauses(failure.Causes[0])
	for _, cause := range failure.Causes[1:] {
		others := earliestCauses(cause)
		switch slices.Compare(others[0].InstanceLocation, earliest[0].InstanceLocation) {
		case -1:
			earliest = others
		case 0:
			earliest = append(earliest, others...)
		}
	}
	return earliest
}
