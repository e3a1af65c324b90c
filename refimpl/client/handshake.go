package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// errLegacy is the outcome of a probe that no modern server would have answered in that way.
var errLegacy = fmt.Errorf("%w: the server does not speak revision %s", ErrUnsupported, protocol.Version20260728)

// negotiate opens a session. The era of the previous one is assumed until the server refuses it.
func (c *Client) negotiate(ctx context.Context, previous *session) (*session, error) {
	pinned := c.options.Version
	if pinned.Legacy() {
		return c.openLegacy(ctx, pinned)
	}
	if previous != nil && previous.version().Legacy() {
		if s, err := c.openLegacy(ctx, previous.version()); !isRPCError(err) {
			return s, err
		}
	}
	s, err := c.newSession(ctx, c.open)
	if err != nil {
		return nil, err
	}
	legacy, err := s.probe(ctx)
	if legacy == "" || pinned.Modern() {
		return s.settle(err)
	}
	if s.ctx.Err() != nil { // Some legacy servers exit on a request that comes before initialize.
		<-s.closed
		return c.openLegacy(ctx, legacy)
	}
	s, err = c.initialize(ctx, s, legacy)
	if isRPCError(err) && s.silent { // A modern server that was slow to start.
		if _, again := s.probe(ctx); again == nil {
			err = nil
		}
	}
	return s.settle(err)
}

func (c *Client) openLegacy(ctx context.Context, version protocol.Version) (*session, error) {
	s, err := c.newSession(ctx, c.open)
	if err != nil {
		return nil, err
	}
	s, err = c.initialize(ctx, s, version)
	return s.settle(err)
}

// settle returns the session if its handshake succeeded, and otherwise closes it.
func (s *session) settle(err error) (*session, error) {
	if err != nil {
		s.end(err)
		<-s.closed
		return nil, err
	}
	return s, nil
}

// initialize performs the legacy handshake on s or, where that reveals the old HTTP+SSE transport, on a new session.
func (c *Client) initialize(ctx context.Context, s *session, version protocol.Version) (*session, error) {
	err := s.initialize(ctx, version)
	_, overHTTP := s.link.(*streamable)
	refused := slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed},
		httpStatus(err))
	if !overHTTP || !refused || isModernError(err) || rpcCode(err) == protocol.CodeMethodNotFound {
		return s, err
	}
	old, oldErr := c.newSession(ctx, openOldSSE)
	if httpStatus(oldErr) != 0 {
		return s, err
	} else if oldErr != nil {
		return s, oldErr
	}
	s.end(err)
	return old, old.initialize(ctx, version)
}

func isModernError(err error) bool {
	code := rpcCode(err)
	return code == protocol.CodeHeaderMismatch || code == protocol.CodeMissingCapability ||
		code == protocol.CodeUnsupportedVersion
}

// probe tries the modern era. If it fails, legacy is the revision to offer in initialize, or "" to give up.
func (s *session) probe(ctx context.Context) (legacy protocol.Version, err error) {
	const modern = protocol.Version20260728
	s.server.Store(&Server{Version: modern})
	if overGRPC, ok := s.link.(*grpcLink); ok && s.client.options.TypedGRPC {
		s.server.Store(&Server{Version: modern, Capabilities: typedCapabilities()})
		_, err := overGRPC.connection(ctx)
		return "", err
	}
	var found protocol.DiscoverResult
	err = s.discover(ctx, &found)
	if slices.Contains(offeredVersions(err), modern) {
		err = s.discover(ctx, &found)
	}
	switch status := httpStatus(err); {
	case err == nil && slices.Contains(found.SupportedVersions, modern):
		info := cmp.Or(found.Meta.ServerInfo, new(protocol.Implementation))
		s.server.Store(&Server{modern, *info, found.Capabilities, found.Instructions})
		return "", nil
	case err == nil:
		return newestLegacy(found.SupportedVersions), errLegacy
	case isModernError(err):
		return newestLegacy(offeredVersions(err)), err
	case ctx.Err() != nil, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "", err
	case s.link.traits().modernOnly:
		return "", err
	case isRPCError(err), status != 0, errors.Is(err, ErrInvalidResponse):
		return protocol.Version20251125, err
	case !s.link.traits().perRequest && (errors.Is(err, ErrTimeout) || errors.Is(err, ErrConnectionLost)):
		s.silent = errors.Is(err, ErrTimeout)
		return protocol.Version20251125, err
	default:
		return "", err
	}
}

func (s *session) discover(ctx context.Context, found *protocol.DiscoverResult) error {
	options := &s.client.options
	if !s.link.traits().perRequest && options.Version == "" && !s.silent {
		var cancel context.CancelFunc
		ctx, cancel = expiring(ctx, options.ProbeTimeout)
		defer cancel()
	}
	return s.ask(ctx, "server/discover", nil, found)
}

func offeredVersions(err error) []protocol.Version {
	var data protocol.UnsupportedVersionData
	failure, ok := errors.AsType[*protocol.Error](err)
	if !ok || failure.Code != protocol.CodeUnsupportedVersion || json.Unmarshal(failure.Data, &data) != nil {
		return nil
	}
	return data.Supported
}

func newestLegacy(offered []protocol.Version) protocol.Version {
	for _, version := range protocol.Versions() {
		if version.Legacy() && slices.Contains(offered, version) {
			return version
		}
	}
	return ""
}

func (s *session) initialize(ctx context.Context, version protocol.Version) error {
	options := &s.client.options
	if s.link.traits().modernOnly {
		return because(ErrUnsupported, "this transport has no revision %s", version)
	}
	s.server.Store(&Server{Version: version})
	var agreed protocol.InitializeResult
	if err := s.ask(ctx, "initialize", options.initializeParams(version), &s.greeting); err != nil {
		return err
	}
	if err := decode(s.greeting, &agreed); err != nil {
		return err
	}
	if !agreed.ProtocolVersion.Legacy() {
		return because(ErrUnsupported, "the server chose revision %s", excerpt(string(agreed.ProtocolVersion)))
	}
	s.server.Store(&Server{agreed.ProtocolVersion, agreed.ServerInfo, agreed.Capabilities, agreed.Instructions})
	if err := s.notify(ctx, "notifications/initialized", nil); err != nil {
		return err
	}
	if overHTTP, ok := s.link.(*streamable); ok {
		overHTTP.openStandalone(ctx)
	}
	if options.LogLevel != "" && agreed.Capabilities.Logging != nil {
		// A server that refuses the level is still of use.
		if err := s.ask(ctx, "logging/setLevel", map[string]protocol.LogLevel{"level": options.LogLevel},
			new(protocol.Result)); !isRPCError(err) {
			return err
		}
	}
	return nil
}

// ask makes one request on this session, with no retry and no further round.
func (s *session) ask(ctx context.Context, method string, params, result any) error {
	r, err := newRequest(method, params, callOptions{})
	if err != nil {
		return err
	}
	ctx, cancel := s.client.timed(ctx, 0)
	defer cancel()
	if r.token, err = s.client.options.token(ctx); err != nil {
		return err
	}
	raw, err := s.exchange(ctx, r)
	if err != nil {
		return err
	}
	if _, err := s.client.readOutcome(method, raw); err != nil {
		return err
	}
	return decode(raw, result)
}
