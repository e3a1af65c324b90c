package server

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// uriTemplate is a template of RFC 6570 in its parts. The library hides those, and encodes Unicode wrongly.
type uriTemplate struct {
	text        string
	expressions []expression
	// tail is the literal after the last expression.
	tail string
}

type expression struct {
	// before is the literal that leads up to it.
	before, operator string
	variables        []variable
	// inAuthority is set if it stands where a URL has its host.
	inAuthority bool
}

type variable struct {
	name     string
	exploded bool
	// length is that of a prefix modifier, or 0.
	length int
}

var (
	expressionSyntax = lazy.Regexp(`\{([+#./;?&]?)([^{}]*)\}`)
	variableSyntax   = lazy.Regexp(`^([\w.%-]+)(?:(\*)|:(\d{1,4}))?$`)
	schemeSyntax     = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	// authoritySyntax also takes what follows a scheme with no slashes.
	authoritySyntax = lazy.Regexp(`^[^:]*:(?://)?((?:[^/?#{]|\{[^/?#}][^}]*\})*)`)
	// networkScheme is one whose authority is a host by definition.
	networkScheme = lazy.Regexp(`(?i)^([a-z]+\+)?(https?|wss?|s?ftps?|ssh|scp|git|svn|rsync|smb|nfs|tcp|udp|dns|` +
		`ldaps?|imaps?|smtps?|amqps?|mqtts?|grpcs?|postgres(ql)?|mysql|mssql|mongodb|rediss?|jdbc|s3|gs)(\+[a-z]+)?:`)
	webScheme = lazy.Regexp(`(?i)^https?:`)
)

func parseTemplate(text string) (template uriTemplate, ok bool) {
	template.text = text
	done, authority := 0, authoritySyntax().FindString(text)
	for _, at := range expressionSyntax().FindAllStringSubmatchIndex(text, -1) {
		e := expression{before: text[done:at[0]], operator: text[at[2]:at[3]], inAuthority: at[0] < len(authority)}
		for spec := range strings.SplitSeq(text[at[4]:at[5]], ",") {
			match := variableSyntax().FindStringSubmatch(spec)
			if match == nil {
				return template, false
			}
			length, _ := strconv.Atoi(match[3]) // No modifier is 0.
			e.variables = append(e.variables, variable{match[1], match[2] != "", length})
		}
		template.expressions, done = append(template.expressions, e), at[1]
	}
	template.tail = text[done:]
	return template, !strings.ContainsAny(expressionSyntax().ReplaceAllString(text, ""), "{}")
}

func (u uriTemplate) fields() (fields []field) {
	for _, e := range u.expressions {
		for _, v := range e.variables {
			f := newField(v.name, "", !e.named())
			f.path = f.path || e.reserved() || strings.HasPrefix(strings.ToLower(u.text), "file:")
			if e.inAuthority {
				f.suffix = invalidTLD
			}
			if !slices.ContainsFunc(fields, func(other field) bool { return other.name == f.name }) {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// staysLocal reports whether no value can choose a host, and the URI is not one of the web.
func (u uriTemplate) staysLocal() bool {
	if !schemeSyntax().MatchString(u.text) || webScheme().MatchString(u.text) || strings.Count(u.text, "://") > 1 ||
		slices.ContainsFunc(u.fields(), func(f field) bool { return f.remote }) {
		return false
	}
	if !slices.ContainsFunc(u.expressions, func(e expression) bool { return e.inAuthority }) {
		return true
	}
	// A literal such as .example.com would turn any value into a real host.
	literal := expressionSyntax().ReplaceAllString(authoritySyntax().FindStringSubmatch(u.text)[1], "")
	return !networkScheme().MatchString(u.text) && !strings.ContainsAny(literal, ".@")
}

func (u uriTemplate) expand(values filling) string {
	var uri strings.Builder
	for _, e := range u.expressions {
		uri.WriteString(e.before + e.expand(values))
	}
	return uri.String() + u.tail
}

func (e expression) named() bool { return strings.ContainsAny(e.operator, ";?&") }

func (e expression) reserved() bool { return strings.ContainsAny(e.operator, "+#") }

// opening is what the expansion begins with.
func (e expression) opening() string { return strings.TrimPrefix(e.operator, "+") }

// separator stands between the values of the expansion.
func (e expression) separator() string {
	switch e.operator {
	case "", "+", "#":
		return ","
	case "?":
		return "&"
	}
	return e.operator
}

func (e expression) expand(values filling) string {
	var parts []string
	for _, v := range e.variables {
		value, defined := values[v.name]
		if !defined {
			continue
		}
		if runes := []rune(value.text); v.length > 0 && len(runes) > v.length {
			value.text = string(runes[:v.length])
		}
		part := strings.ReplaceAll(url.QueryEscape(value.text), "+", "%20")
		if e.reserved() {
			part = strings.ReplaceAll(part, "%2F", "/")
		}
		if e.named() {
			part = v.name + "=" + part
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	return e.opening() + strings.Join(parts, e.separator())
}
