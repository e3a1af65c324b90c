// Package uritemplate matches URIs against RFC 6570 templates, within the uri_template rows.
package uritemplate

import (
	"fmt"
	"regexp"
	"strings"

	rfc6570 "github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// The library repeats a group once for each variable, and panics beyond the repeat count that regexp allows.
	maxExpressionVariables = 1000
	// A match may run one thread for each variable, and each thread copies all captures at each byte.
	// This allows 64 variables against 64 KiB, or 256 against 4 KiB.
	maxMatchWork = 1 << 28
)

// Template is a parsed URI template. It is safe for concurrent use.
type Template struct {
	// The library's own matcher takes quadratic time on a long list; its regular expression does not.
	pattern     *regexp.Regexp
	expressions []expression
	maxURIBytes int
}

// Parse checks a template against RFC 6570 and the limits.
func Parse(text string, values limits.Values) (*Template, error) {
	if limit := values.Int(limits.URITemplateMaxTemplateBytes); len(text) > limit {
		return nil, fmt.Errorf("URI template has %d bytes, over %s (%d)", len(text),
			limits.URITemplateMaxTemplateBytes, limit)
	}
	if count, limit := strings.Count(text, "{"), values.Int(limits.URITemplateMaxExpressions); count > limit {
		return nil, fmt.Errorf("URI template has %d expressions, over %s (%d)", count,
			limits.URITemplateMaxExpressions, limit)
	}
	parsed, err := rfc6570.New(text)
	if err != nil {
		return nil, fmt.Errorf("invalid URI template: %w", err)
	}
	template := &Template{maxURIBytes: values.Int(limits.URITemplateMaxURIBytes)}
	variables := 0
	for _, rest := range strings.Split(text, "{")[1:] {
		body, _, _ := strings.Cut(rest, "}")
		expr := parseExpression(body)
		if len(expr.variables) > maxExpressionVariables {
			return nil, fmt.Errorf("URI template has an expression with more than %d variables", maxExpressionVariables)
		}
		variables += len(expr.variables)
		template.expressions = append(template.expressions, expr)
	}
	if variables > 0 {
		template.maxURIBytes = min(template.maxURIBytes, maxMatchWork/variables/variables)
	}
	template.pattern = parsed.Regexp()
	return template, nil
}

// Match returns the percent-decoded values with which the template expands to uri.
// A variable that the URI leaves out is absent, and the items of a list are joined by commas.
func (t *Template) Match(uri string) (map[string]string, bool) {
	if len(uri) > t.maxURIBytes {
		return nil, false
	}
	spans := t.pattern.FindStringSubmatchIndex(uri)
	if spans == nil {
		return nil, false
	}
	values := map[string]string{}
	for i, expr := range t.expressions {
		start, end := spans[2*i+2], spans[2*i+3]
		if start >= 0 && !expr.read(uri[start:end], values) {
			return nil, false
		}
	}
	return values, true
}
