package portable

import (
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
)

// maxBaseBytes keeps nested relative ids from making the cost of a reference grow with the schema.
const maxBaseBytes = 1000

// resource is a schema with a URI of its own, against which the references inside it are resolved.
type resource struct {
	base *url.URL
	uri  string
}

func unnamedResource() *resource {
	base := &url.URL{Scheme: "https", Host: "schema.invalid", Path: "/"}
	return &resource{base, base.String()}
}

// resolve returns the resource that a reference leads to, and its decoded fragment.
func (r *resource) resolve(reference string) (*resource, string, error) {
	address, fragment, _ := strings.Cut(reference, "#")
	// Validators take a fragment that should have been encoded and was not.
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if address == "" {
		return r, fragment, nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, "", err
	}
	base := r.base.ResolveReference(parsed)
	return &resource{base, base.String()}, fragment, nil
}

type ref struct {
	*value
	// target is nil if the reference leads to a boolean or a meta-schema, or has a fault.
	target *subschema
	fault  string
}

// name records the URIs by which a subschema is known.
func (s *schema) name(sub *subschema) error {
	id := sub.get("$id")
	if id == nil && strings.Contains(s.dialect, "draft-04") {
		id = sub.get("id")
	}
	if id.is('"') {
		if own, anchor, err := sub.resource.resolve(id.text); err == nil {
			if sub.resource = own; len(own.uri) > maxBaseBytes {
				return errTooComplex
			}
			// Before 2019-09, an id with a fragment is how an anchor is written.
			if anchor != "" {
				s.named[own.uri+"#"+anchor] = sub
			}
		}
	}
	if s.named[sub.resource.uri] == nil {
		s.named[sub.resource.uri] = sub
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := sub.get(keyword); anchor.is('"') {
			s.named[sub.resource.uri+"#"+anchor.text] = sub
		}
	}
	return nil
}

// link resolves every reference. A target under a keyword that holds no schemas, such as components, becomes one.
func (s *schema) link() error {
	for i := 0; i < len(s.all); i++ {
		sub := s.all[i]
		for _, keyword := range []string{"$ref", "$dynamicRef"} {
			if reference := sub.get(keyword); reference.is('"') {
				target, within, fault := s.follow(sub.resource, reference.text)
				if err := s.walk(target, subschema{resource: within, inDefinitions: true}); err != nil {
					return err
				}
				sub.refs = append(sub.refs, ref{value: reference, target: s.byValue[target], fault: fault})
			}
		}
	}
	if root := s.byValue[s.root]; root != nil {
		root.markUsed(map[*subschema]bool{})
	}
	return nil
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

func (s *schema) follow(from *resource, reference string) (target *value, within *resource, fault string) {
	within, fragment, err := from.resolve(reference)
	switch {
	case err != nil:
		return nil, nil, "is not a URI"
	case s.named[within.uri] != nil:
		target = s.named[within.uri].value
	case within.base.Host == "json-schema.org":
		return nil, nil, "" // Validators have the meta-schemas built in.
	default:
		return nil, nil, "is outside the schema, and hosts do not fetch it"
	}
	switch anchored := s.named[within.uri+"#"+fragment]; {
	case fragment == "" || fragment == "/": // Ajv, which many hosts use, reads both as the root.
	case anchored != nil:
		target = anchored.value
	case fragment[0] == '/':
		for token := range strings.SplitSeq(fragment[1:], "/") {
			target = target.get(pointerUnescapes.Replace(token))
		}
	default:
		target = nil
	}
	switch {
	case target == nil:
		return nil, nil, "leads to nothing"
	case !target.is('{') && !target.isBoolean():
		return nil, nil, "leads to a value that is not a schema"
	}
	return target, within, ""
}

// markUsed visits each subschema once, however many references lead to it. Those on the way to it are open.
func (sub *subschema) markUsed(open map[*subschema]bool) {
	if sub == nil {
		return
	}
	if sub.onCycle = sub.onCycle || open[sub]; sub.used {
		return
	}
	sub.used, open[sub] = true, true
	for _, reference := range sub.refs {
		reference.target.markUsed(open)
	}
	for _, inner := range sub.applied {
		inner.markUsed(open)
	}
	delete(open, sub)
}

func danglingRefs(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		for _, reference := range sub.refs {
			if reference.fault != "" {
				spots = append(spots, s.spot(sub, reference.value, "is "+quoted(reference.text)+", which "+reference.fault))
			}
		}
	}
	return spots
}

func recursiveRefs(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		if sub.onCycle {
			spots = append(spots, s.spot(sub, sub.value, "is recursive"))
		}
	}
	return spots
}
