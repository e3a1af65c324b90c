package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// members is a JSON object whose values stay as they were written.
type members = map[string]jsontext.Value

// request is what a caller asks for. It may go on the wire several times, as a call each time.
type request struct {
	callOptions
	method string
	// params is never nil, and lacks _meta.
	params members
	token  string
	// onEvent gets the notifications of a subscriptions/listen request.
	onEvent func(Notification)
	// forward is set for the request of another client, and gets its notifications.
	forward func(Notification)
}

var ownedMetaKeys = []string{
	"progressToken",
	"io.modelcontextprotocol/protocolVersion",
	"io.modelcontextprotocol/clientInfo",
	"io.modelcontextprotocol/clientCapabilities",
	"io.modelcontextprotocol/logLevel",
	"io.modelcontextprotocol/subscriptionId",
}

var metaKeyForm = sync.OnceValue(func() *regexp.Regexp {
	const label = `[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?`
	return regexp.MustCompile(`^(` + label + `(\.` + label + `)*/)?([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$`)
})

// readParams takes an object, null or nothing.
func (r *request) readParams(params jsontext.Value) error {
	var given struct {
		Meta  members `json:"_meta"`
		Other members `json:",embed"` //nolint:staticcheck // It knows this option only by its former name.
	}
	if params != nil {
		if err := json.Unmarshal(params, &given); err != nil {
			return because(ErrInvalidRequest, "params must be a JSON object: %w", err)
		}
	}
	r.params, r.meta = members{}, members{}
	maps.Copy(r.params, given.Other)
	maps.Copy(r.meta, given.Meta)
	return nil
}

func newRequest(method string, params any, options callOptions) (*request, error) {
	encoded, err := json.Marshal(params, json.Deterministic(true))
	if err != nil {
		return nil, because(ErrInvalidRequest, "params must be a JSON object: %w", err)
	}
	r := &request{callOptions: options, method: method}
	if err := r.readParams(encoded); err != nil {
		return nil, err
	}
	maps.Copy(r.meta, options.meta)
	for key := range r.meta {
		if slices.Contains(ownedMetaKeys, key) {
			return nil, because(ErrInvalidRequest, "the client owns the _meta key %q", key)
		}
		if !metaKeyForm().MatchString(key) {
			return nil, because(ErrInvalidRequest, "%q is not a valid _meta key", key)
		}
	}
	return r, nil
}

// text returns a member of the params if it is a string.
func (r *request) text(name string) string {
	text, _ := jsontext.AppendUnquote(nil, r.params[name])
	return string(text)
}

// Request sends any request and returns its final result. params is nil or whatever marshals to a JSON object.
// It does all that the typed calls do: caching, retries, further rounds, tasks and the checks on a result.
func (c *Client) Request(ctx context.Context, method string, params any, options ...CallOption) (jsontext.Value, error) {
	r, err := newRequest(method, params, gather(options))
	if err != nil {
		return nil, err
	}
	ctx, release := either(ctx, c.ctx)
	defer release()
	if c.ctx.Err() != nil {
		return nil, ErrClosed
	}
	if r.token, err = c.options.token(ctx); err != nil {
		return nil, err
	}
	if c.asCoreTask(r) {
		raw, err := c.runCoreTask(ctx, r)
		if err != nil {
			return nil, err
		}
		return c.checkResult(r, raw)
	}
	slot := c.cache.slotFor(r)
	if result, fresh := slot.get(); fresh {
		return result, nil
	}
	for round := 0; ; round++ {
		raw, err := c.sendMirrored(ctx, r)
		if err != nil {
			return nil, err
		}
		got, err := c.readOutcome(method, raw)
		if err != nil {
			return nil, err
		}
		switch got.ResultType {
		case protocol.ResultTask:
			if raw, err = c.follow(ctx, raw, r.callOptions); err != nil {
				return nil, err
			}
		case protocol.ResultInputRequired:
			if round >= c.limit(limits.MRTRMaxRoundsClient) {
				return nil, c.over(ErrTooManyRounds, limits.MRTRMaxRoundsClient)
			}
			if r, err = c.nextRound(ctx, r, raw); err != nil {
				return nil, err
			}
			continue
		}
		if raw, err = c.checkResult(r, raw); err == nil && round == 0 && c.Server().Version.Modern() {
			slot.credential = sha256.Sum256([]byte(r.token)) // A challenge may have changed it.
			slot.put(raw, got, c.knowsCredential())
		}
		return raw, err
	}
}

// sendMirrored sends a request, and once more with fresh tool definitions if the server finds fault with its headers.
func (c *Client) sendMirrored(ctx context.Context, r *request) (jsontext.Value, error) {
	result, err := c.send(ctx, r)
	if r.method != "tools/call" || rpcCode(err) != protocol.CodeHeaderMismatch || !c.current.Load().mirrors() {
		return result, err
	}
	c.cache.forget("tools/list")
	for item, listErr := range c.items(ctx, "tools/list", nil, nil) {
		if listErr != nil {
			return nil, listErr
		}
		var tool protocol.Tool
		if json.Unmarshal(item, &tool) == nil && tool.Name == r.text("name") {
			return c.send(ctx, r)
		}
	}
	return nil, err
}

// send answers the challenges that a request meets. The time that they take is outside the request's timeout.
func (c *Client) send(ctx context.Context, r *request) (result jsontext.Value, err error) {
	send := c.sendRepeating
	if r.forward != nil {
		send = c.sendForwarded
	}
	err = c.authorized(ctx, &r.token, func() error {
		result, err = send(ctx, r)
		return err
	})
	return result, err
}

// sendRepeating repeats a request whose stream was lost. A legacy server may still be working on it, so there it does not.
func (c *Client) sendRepeating(ctx context.Context, r *request) (jsontext.Value, error) {
	ctx, cancel := c.timed(ctx, r.timeout)
	defer cancel()
	renegotiated := false
	for retry := 0; ; retry++ {
		s, err := c.session(ctx)
		if err != nil {
			return nil, err
		}
		if !s.server.Load().offers(r.method) {
			return nil, because(ErrUnsupported, "the server has not declared the capability for %s", r.method)
		}
		result, err := s.exchange(ctx, r)
		if len(offeredVersions(err)) > 0 && s.version().Modern() && !renegotiated {
			renegotiated = true
			if offered := offeredVersions(err); slices.Contains(offered, s.version()) {
				continue
			} else if newestLegacy(offered) != "" && c.options.Version == "" {
				s.end(because(ErrConnectionLost, "the server has changed its revisions"))
				continue
			}
		}
		repeatable := errors.Is(err, errSessionExpired) || errors.Is(err, ErrConnectionLost) && s.version().Modern()
		if !repeatable || retry >= c.limit(limits.MaxLostStreamRetries) {
			return result, err
		}
		if err := pause(ctx, backoff(retry)); err != nil {
			return nil, err
		}
	}
}

// offers reports whether a method may be sent. Only a legacy session binds a client to the core capabilities.
func (s *Server) offers(method string) bool {
	has := s.Capabilities
	feature, _, _ := strings.Cut(method, "/")
	var skills struct {
		DirectoryRead bool `json:"directoryRead"`
	}
	switch {
	case method == "resources/directory/read":
		return json.Unmarshal(has.Extensions[protocol.ExtensionSkills], &skills) == nil && skills.DirectoryRead
	case feature == "skills":
		return has.Extensions[protocol.ExtensionSkills] != nil
	case s.Version.Modern():
		return true
	case method == "resources/subscribe", method == "resources/unsubscribe":
		return has.Resources != nil && has.Resources.Subscribe
	}
	declared, known := map[string]bool{
		"tools": has.Tools != nil, "prompts": has.Prompts != nil, "resources": has.Resources != nil,
		"logging":    has.Logging != nil,
		"completion": has.Completions != nil || s.Version == protocol.Version20241105,
	}[feature]
	return declared || !known
}

// nextRound answers an input_required result, and returns the request to send next.
func (c *Client) nextRound(ctx context.Context, r *request, raw jsontext.Value) (*request, error) {
	var wanted struct {
		Questions map[string]protocol.EmbeddedRequest `json:"inputRequests"`
		State     jsontext.Value                      `json:"requestState"`
	}
	if err := decode(raw, &wanted); err != nil {
		return nil, err
	}
	if wanted.State == nil && wanted.Questions == nil || wanted.State != nil && wanted.State.Kind() != '"' {
		return nil, because(ErrInvalidResponse, "an input_required result needs inputRequests or a requestState string")
	}
	next := *r
	next.params = maps.Clone(r.params)
	delete(next.params, "inputResponses")
	delete(next.params, "requestState")
	if wanted.State != nil {
		next.params["requestState"] = wanted.State
	}
	answers, err := c.answerAll(ctx, wanted.Questions)
	if err == nil && len(answers) > 0 {
		next.params["inputResponses"], err = json.Marshal(answers, json.Deterministic(true))
	}
	if err == nil {
		next.token, err = c.options.token(ctx) // The user may have taken longer than a token lasts.
	}
	return &next, err
}
