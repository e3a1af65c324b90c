package server

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/uritemplate"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// ResourceHandler reads the resource at uri. For a template, variables holds the values that matched.
// It returns ErrNotFound if there is no such resource.
type ResourceHandler func(ctx context.Context, r *Request, uri string,
	variables map[string]string) (protocol.ResourceResult, error)

// Resource is a resource and the code behind it.
type Resource struct {
	protocol.Resource
	Handler ResourceHandler
}

// ResourceTemplate is a family of resources and the code behind it.
type ResourceTemplate struct {
	protocol.ResourceTemplate
	Handler ResourceHandler
	// Complete suggests values for the template's variables. It may be nil.
	Complete Completer
}

type template struct {
	ResourceTemplate
	matcher *uritemplate.Template
}

// Static returns a handler that always gives these contents, under the URI that was read.
func Static(contents protocol.ResourceContents) ResourceHandler {
	return func(_ context.Context, _ *Request, uri string, _ map[string]string) (protocol.ResourceResult, error) {
		named := contents
		named.URI = uri
		return protocol.ResourceResult{Contents: []protocol.ResourceContents{named}}, nil
	}
}

// AddResource adds a resource, or replaces the one at that URI.
func (s *Server) AddResource(resource Resource) error {
	if parsed, err := url.Parse(resource.URI); err != nil || !parsed.IsAbs() {
		return fmt.Errorf("resource %q: the URI must be absolute", excerpt(resource.URI))
	}
	if resource.Handler == nil {
		return fmt.Errorf("resource %q: %w", excerpt(resource.URI), errNoHandler)
	}
	s.resources.put(resource.URI, resource)
	s.subscribers.announce(resourcesChanged, "")
	return nil
}

// RemoveResource reports whether there was a resource at that URI.
func (s *Server) RemoveResource(uri string) bool {
	return s.announceIf(s.resources.remove(uri), resourcesChanged)
}

// AddResourceTemplate adds a template, or replaces the one with that text. A URI that is no resource's
// goes to the earliest template that matches it.
func (s *Server) AddResourceTemplate(definition ResourceTemplate) error {
	matcher, err := uritemplate.Parse(definition.URITemplate, s.Limits())
	if definition.Handler == nil {
		err = errNoHandler
	}
	if err != nil {
		return fmt.Errorf("template %q: %w", excerpt(definition.URITemplate), err)
	}
	s.templates.put(definition.URITemplate, &template{definition, matcher})
	s.subscribers.announce(resourcesChanged, "")
	return nil
}

// RemoveResourceTemplate reports whether there was a template with that text.
func (s *Server) RemoveResourceTemplate(uriTemplate string) bool {
	return s.announceIf(s.templates.remove(uriTemplate), resourcesChanged)
}

// ResourceUpdated tells the clients that subscribed to uri that its contents have changed.
func (s *Server) ResourceUpdated(uri string) { s.subscribers.announce(resourceTopic(uri), uri) }

func listResources(r *Request) (result, error) {
	resources, page, err := listPage(r, &r.server.resources, func(held Resource) protocol.Resource { return held.Resource })
	return &protocol.ResourceList{Page: page, Resources: resources}, err
}

func listTemplates(r *Request) (result, error) {
	templates, page, err := listPage(r, &r.server.templates, func(held *template) protocol.ResourceTemplate {
		return held.ResourceTemplate.ResourceTemplate
	})
	return &protocol.ResourceTemplateList{Page: page, ResourceTemplates: templates}, err
}

func readResource(r *Request) (result, error) {
	var params struct {
		URI *string `json:"uri"`
		roundParams
	}
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	if err := r.checkName("uri", params.URI); err != nil {
		return nil, err
	}
	uri := *params.URI
	if err := r.resume(uri, nil, params.roundParams); err != nil {
		return nil, err
	}
	handler, variables := r.server.findResource(uri)
	if handler == nil {
		return nil, r.resourceNotFound(uri)
	}
	outcome, err := handler(r.ctx, r, uri, variables)
	if errors.Is(err, ErrNotFound) {
		return nil, r.resourceNotFound(uri)
	}
	return &outcome, err
}

func (s *Server) findResource(uri string) (ResourceHandler, map[string]string) {
	if resource, found := s.resources.get(uri); found {
		return resource.Handler, nil
	}
	if contents, found := s.findSkillFile(uri); found {
		return Static(contents), nil
	}
	for _, held := range s.templates.snapshot() {
		if variables, matches := held.value.matcher.Match(uri); matches {
			return held.value.Handler, variables
		}
	}
	return nil, nil
}

func (r *Request) resourceNotFound(uri string) *protocol.Error {
	code := protocol.CodeResourceNotFound
	if r.version.Modern() {
		code = protocol.CodeInvalidParams
	}
	return errorWithData(code, "Resource not found", map[string]string{"uri": uri})
}

type uriParams struct {
	URI string `json:"uri"`
}
