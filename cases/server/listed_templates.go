package server

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxTemplates is how many templates a case reads.
const maxTemplates = 25

var listedTemplateCases = []harness.Case{
	{
		ID:    "listed/templates",
		Title: "Each listed template can be read with good values",
		Fix:   "repair the template's handler, or take the template off the list",
		Needs: onceWith("resources"),
		Run: func(t *harness.T) {
			s, templates := leadSurvey(t), templateForms(requireTemplates(t))
			served, left := 0, ""
			tryListed(s, templates, func(template form) {
				values := s.fill(template)
				got := s.submit(template, values, values.String())
				t.Expect(got.lost() || got.Code() == MethodNotFound).To(BeFalse(), "%s", got)
				if isComplete(got.Reply) {
					served++
					return
				}
				if inOutage(got.Reply) {
					left = got.outage()
					return
				}
				left = got.String() + "; " + howToGiveValues
				if !needsClient(got) && values.origin() != guessed {
					t.Expect(got.faulted() && values.origin() == given).To(BeFalse(), "%s", got)
					t.Prefer(got.faulted() || got.notFound() && namesOneThing(values)).To(BeFalse(), "%s", got)
				}
			})
			if served == 0 {
				t.Skip("no template was served: %s", left)
			}
			t.Observe("%d of %d template(s) served", served, len(templates))
		},
	},
	{
		ID:    "listed/template-values",
		Title: "A value that names nothing in a template gets no internal error",
		Fix:   "check the variables, and answer -32602 (up to 2025-11-25, -32002) where they name no resource",
		Needs: onceWith("resources"),
		Run: func(t *harness.T) {
			s, tried, left := newSurvey(t), 0, "no template that could be tried has a variable"
			templates := keep(templateForms(requireTemplates(t)), func(f form) bool { return len(f.fields) > 0 })
			absent := s.fetch(query{method: "resources/read", params: object{"uri": absentURI}, item: absentURI})
			tryListed(s, templates, func(template form) {
				values := s.fill(template)
				good := s.submit(template, values, values.String())
				if inOutage(good.Reply) {
					left = good.outage()
					return
				}
				if good.lost() || needsClient(good) || good.faulted() && values.origin() != guessed {
					left = good.String() + "; see listed/templates"
					return
				}
				missing := good
				if !good.faulted() {
					missing = s.submit(template, namingNothing(template), "values that name nothing")
				}
				t.Expect(missing.lost()).To(BeFalse(), "%s", missing)
				if missing.faulted() && absent.faulted() {
					left = "any URI that names nothing gets " + absent.Brief() +
						"; see resources/not-found and resources/not-found-legacy"
					return
				}
				tried++
				s.expectValuesTaken(template, values, missing)
			})
			if tried == 0 {
				t.Skip("%s", left)
			}
			t.Observe("no internal error from %d template(s)", tried)
		},
	},
}

// namingNothing gives an id as a number, to get past a check of its form. As an address that number leads nowhere.
func namingNothing(template form) filling {
	values := filling{}
	for _, f := range template.fields {
		if values[f.name] = (fieldValue{text: "no-such-thing." + nowhere}); f.named("id") {
			values[f.name] = fieldValue{text: "16777215"}
		}
	}
	return values
}

// expectValuesTaken stops at the first kind of value that gets an internal error, since one check would mend all.
func (s *survey) expectValuesTaken(template form, good filling, missing fetched) {
	code := legacyResourceNotFound
	if s.t.Modern() {
		code = InvalidParams
	}
	advice := fmt.Sprintf("if there is no such resource, the code for that is %d", code)
	if !s.t.Prefer(missing.faulted()).To(BeFalse(), "%s; %s", missing, advice) {
		return
	}
	if optional := template.optional(); len(optional) > 0 {
		bare := s.submit(template, good.without(optional...), "its parameters left out")
		s.t.Expect(bare.lost()).To(BeFalse(), "%s", bare)
		if !s.t.Prefer(bare.faulted()).To(BeFalse(), "%s; %s", bare, advice) {
			return
		}
	}
	s.expectAwkwardTaken(template, good, fetched.faulted, advice)
}

// namesOneThing reports whether the server has itself suggested the only value, and as more than the start of a path.
// Several suggestions need not go together.
func namesOneThing(values filling) bool {
	for _, value := range values {
		if value.origin != suggested || strings.ContainsAny(value.text, "/:") {
			return false
		}
	}
	return len(values) <= 1
}

// listedTemplate is one whose values cannot lead the server to a host.
type listedTemplate struct {
	uriTemplate
	mediaType string
}

func (l listedTemplate) String() string { return fmt.Sprintf("the template %.120q", l.text) }

func localTemplates(items []message.JSON) (templates []listedTemplate) {
	for _, item := range items {
		if parsed, ok := parseTemplate(item.Get(templateList.key).Text()); ok && parsed.staysLocal() {
			templates = append(templates, listedTemplate{parsed, item.Get("mimeType").Text()})
		}
	}
	return templates
}

// requireTemplates skips the case unless there is a template that is safe to fill in.
func requireTemplates(t *harness.T) []listedTemplate {
	listing := t.Server().Templates()
	skipWithoutTemplates(t, listing)
	templates := localTemplates(listing.Items)
	if len(templates) == 0 {
		t.Skip("each listed template is malformed, is one of the web, or has a variable that may name a host")
	}
	return templates
}

func templateForms(templates []listedTemplate) (forms []form) {
	for _, template := range spread(templates, maxTemplates) {
		forms = append(forms, form{title: template.String(), ref: object{"type": "ref/resource", "uri": template.text},
			fields: template.fields(), mediaType: template.mediaType, takes: staysInside,
			request: func(values filling) (string, object) {
				return "resources/read", object{"uri": template.expand(values)}
			}})
	}
	return forms
}

// staysInside reports whether a value neither climbs out of a folder nor is a URL.
func staysInside(value string) bool {
	return !strings.Contains(value, "..") && !strings.Contains(value, "//") && !strings.Contains(value, `\`)
}
