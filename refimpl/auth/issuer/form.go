package issuer

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	invalidRequest = "invalid_request"
	invalidGrant   = "invalid_grant"
	invalidScope   = "invalid_scope"
	invalidTarget  = "invalid_target"
)

// scopeToken is the grammar of RFC 6749, section 3.3, with a bound on length.
var scopeToken = regexp.MustCompile(`^[!#-\[\]-~]{1,128}$`)

// fault is an OAuth error. Its description never repeats what the client sent.
type fault struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func bad(code, description string) *fault { return &fault{http.StatusBadRequest, code, description} }

func full(records string) *fault {
	return &fault{http.StatusServiceUnavailable, "temporarily_unavailable", "There is no room for more " + records}
}

func (f *fault) write(w http.ResponseWriter) { writeJSON(w, f.status, f) }

func (i *Issuer) readBody(w http.ResponseWriter, r *http.Request, mediaType string) ([]byte, *fault) {
	limit := i.options.Limits.Amount(limits.AuthMaxBodyBytes)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, &fault{http.StatusRequestEntityTooLarge, invalidRequest,
			"The body is larger than " + limits.AuthMaxBodyBytes.Format(limit)}
	}
	if given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); err != nil || given != mediaType {
		return nil, bad(invalidRequest, "The body must be complete, and of the type "+mediaType)
	}
	return body, nil
}

// readForm returns the parameters of a query or a form body. One without a value counts, and is then left out.
func (i *Issuer) readForm(w http.ResponseWriter, r *http.Request) (map[string]string, *fault) {
	encoded := r.URL.RawQuery
	if r.Method == http.MethodPost {
		body, refused := i.readBody(w, r, "application/x-www-form-urlencoded")
		if refused != nil {
			return nil, refused
		}
		encoded = string(body)
	}
	form, count := map[string]string{}, 0
	for pair := range strings.FieldsFuncSeq(encoded, func(c rune) bool { return c == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		switch count++; {
		case count > i.options.Limits.Int(limits.AuthMaxParameters):
			return nil, bad(invalidRequest, "There are too many parameters")
		case nameErr != nil || valueErr != nil:
			return nil, bad(invalidRequest, "A parameter is badly encoded")
		case len(value) > i.options.Limits.Int(limits.AuthMaxParameterBytes):
			return nil, bad(invalidRequest, "A parameter is too long")
		case value == "":
		case form[name] != "" && name == "resource":
			return nil, bad(invalidTarget, "A token is for one resource")
		case form[name] != "":
			return nil, bad(invalidRequest, "A parameter is repeated")
		default:
			form[name] = strings.Clone(value) // A stored value must not keep the whole body alive.
		}
	}
	return form, nil
}

// scopes returns the distinct scopes in text, or the fallback if there are none.
func (i *Issuer) scopes(text string, fallback []string) ([]string, *fault) {
	if text == "" {
		return fallback, nil
	}
	scopes := slices.Compact(slices.Sorted(strings.SplitSeq(text, " ")))
	switch {
	case len(scopes) > i.options.Limits.Int(limits.AuthMaxScopes):
		return nil, bad(invalidScope, "There are too many scopes")
	case slices.ContainsFunc(scopes, func(scope string) bool { return !scopeToken.MatchString(scope) }):
		return nil, bad(invalidScope, "A scope is malformed")
	}
	return slices.Clone(scopes), nil
}

// audience returns the resource that a token is asked for, with its scheme and host in lower case.
func (i *Issuer) audience(resource string) (string, *fault) {
	known := i.options.Resources
	if resource == "" && len(known) == 0 {
		return i.name, nil
	}
	if resource == "" {
		return known[0], nil
	}
	parsed, err := url.Parse(resource)
	if err != nil || !parsed.IsAbs() || strings.Contains(resource, "#") {
		return "", bad(invalidTarget, "The resource must be an absolute URI without a fragment")
	}
	parsed.Host = strings.ToLower(parsed.Host)
	if resource = parsed.String(); len(known) > 0 && !slices.Contains(known, resource) {
		return "", bad(invalidTarget, "The resource is unknown")
	}
	return resource, nil
}
