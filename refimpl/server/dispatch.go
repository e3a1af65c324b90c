package server

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

type result interface{ Common() *protocol.Result }

type era int

const (
	bothEras era = iota
	modernOnly
	legacyOnly
)

type method struct {
	run     func(*Request) (result, error)
	era     era
	offered func(*Server) bool
	// ordered methods change what later requests see, and so run before the next frame is read.
	ordered   bool
	cacheable bool
}

var methods = map[string]method{
	"server/discover":          {run: discover, era: modernOnly, cacheable: true},
	"subscriptions/listen":     {run: listen, era: modernOnly, ordered: true},
	"initialize":               {run: initialize, era: legacyOnly, ordered: true},
	"ping":                     {run: ping, era: legacyOnly},
	"logging/setLevel":         {run: setLevel, era: legacyOnly, ordered: true},
	"resources/subscribe":      {run: subscribe, era: legacyOnly, ordered: true, offered: (*Server).hasResources},
	"resources/unsubscribe":    {run: unsubscribe, era: legacyOnly, ordered: true, offered: (*Server).hasResources},
	"tools/list":               {run: listTools, cacheable: true, offered: (*Server).hasTools},
	"tools/call":               {run: callTool, offered: (*Server).hasTools},
	"resources/list":           {run: listResources, cacheable: true, offered: (*Server).hasResources},
	"resources/templates/list": {run: listTemplates, cacheable: true, offered: (*Server).hasResources},
	"resources/read":           {run: readResource, cacheable: true, offered: (*Server).hasResources},
	"prompts/list":             {run: listPrompts, cacheable: true, offered: (*Server).hasPrompts},
	"prompts/get":              {run: getPrompt, offered: (*Server).hasPrompts},
	"completion/complete":      {run: complete, offered: (*Server).hasCompletions},
	"tasks/get":                {run: getTask, era: modernOnly, offered: (*Server).hasTasks},
	"tasks/update":             {run: updateTask, era: modernOnly, offered: (*Server).hasTasks},
	"tasks/cancel":             {run: cancelTask, era: modernOnly, offered: (*Server).hasTasks},
	"skills/list":              {run: listSkills, era: modernOnly, cacheable: true, offered: (*Server).hasSkills},
	"skills/get":               {run: getSkill, era: modernOnly, cacheable: true, offered: (*Server).hasSkills},
	"resources/directory/read": {run: readDirectory, era: modernOnly, offered: (*Server).hasSkills},
}

// coreTaskMethods take the place of those of the extension, in the revision that has them.
var coreTaskMethods = map[string]method{
	"tasks/get":    {run: getCoreTask},
	"tasks/result": {run: awaitCoreTask},
	"tasks/cancel": {run: cancelCoreTask},
}

func (c *Conn) beginRequest(ctx context.Context, frame *Frame, exchange Exchange) (Reply, func() Reply) {
	r := &Request{server: c.server, conn: c, message: frame.message, meta: frame.meta, exchange: exchange}
	id := frame.message.ID
	if err := r.settleVersion(frame); err != nil {
		return c.malformed(id, err), nil
	}
	m, known := methods[r.message.Method]
	if c.server.options.Relay != nil {
		m, known = relayed(r.message.Method), true
	} else if core, ok := coreTaskMethods[r.message.Method]; ok && c.server.hasCoreTasks(r.version) {
		m, known = core, true
	}
	modern := r.version.Modern()
	if !known || m.era == modernOnly && !modern || m.era == legacyOnly && modern ||
		m.offered != nil && !m.offered(c.server) {
		err := protocol.Errorf(protocol.CodeMethodNotFound, "Method not found: %s", excerpt(r.message.Method))
		return Reply{Body: protocol.EncodeError(id, err), Err: err}, nil
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if err := c.track(r); err != nil {
		r.cancel()
		return c.malformed(id, err), nil
	}
	if !m.ordered {
		return Reply{}, func() Reply { return r.finish(m) }
	}
	outcome, err := m.run(r)
	if r.listener != nil {
		return Reply{}, func() Reply { return r.finish(method{run: follow}) }
	}
	return r.reply(m, outcome, err), nil
}

// settleVersion decides under which revision the request is served, and checks the metadata that this needs.
func (r *Request) settleVersion(frame *Frame) *protocol.Error {
	c := r.conn
	c.mu.Lock()
	legacy := c.session
	c.mu.Unlock()
	if frame.metaErr != nil {
		return describeDecodeError(frame.metaErr)
	}
	namesSession := r.meta.ProtocolVersion != nil && legacy.version != "" && *r.meta.ProtocolVersion == legacy.version
	if c.notify == nil || frame.Modern() && !namesSession {
		return r.settleModern()
	}
	_, known := methods[r.message.Method]
	if (known || c.server.options.Relay != nil) && legacy.version == "" && r.message.Method != "initialize" &&
		r.message.Method != "ping" {
		return invalidParams("send initialize first, or give the protocol version and the client's capabilities in _meta")
	}
	r.version, r.capabilities, r.meta.ClientInfo = legacy.version, legacy.capabilities, legacy.client
	return nil
}

func (r *Request) settleModern() *protocol.Error {
	if err := r.checkVersionHeader(); err != nil {
		return err
	}
	requested := r.meta.ProtocolVersion
	if requested == nil {
		return invalidParams("_meta lacks io.modelcontextprotocol/protocolVersion")
	}
	if !requested.Modern() {
		return unsupportedVersion(*requested)
	}
	if r.meta.ClientCapabilities == nil {
		return invalidParams("_meta lacks io.modelcontextprotocol/clientCapabilities")
	}
	if r.meta.LogLevel != nil && r.meta.LogLevel.Severity() < 0 {
		return invalidParams("unknown log level")
	}
	r.version, r.capabilities = *requested, *r.meta.ClientCapabilities
	return r.checkHeader("Mcp-Method", r.message.Method, false)
}

func (r *Request) finish(m method) Reply {
	if r.ctx.Err() != nil {
		return r.reply(m, nil, r.ctx.Err())
	}
	outcome, err := contain(r.server, func() (result, error) { return m.run(r) })
	if err == nil {
		err = r.Reserve(protocol.ContentBytes(outcome))
	}
	return r.handOver(r.reply(m, outcome, err))
}

// contain turns a panic in application code into the failure of that one request.
func contain[T any](s *Server, run func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger().Error("handler panicked", "cause", cause, "stack", string(debug.Stack()))
			err = internalError()
		}
	}()
	return run()
}

func (r *Request) reply(m method, outcome result, err error) Reply {
	cancelled := r.ctx.Err() != nil
	if cancelled {
		// A request that the server gave up is answered, unlike one that the client did.
		if reason, given := errors.AsType[*protocol.Error](context.Cause(r.ctx)); given {
			cancelled, err = false, reason
		}
	}
	r.conn.release(r)
	r.awaitSends()
	if cancelled {
		return Reply{}
	}
	if early, ok := errors.AsType[*earlyResult](err); ok {
		outcome, err = early.result, nil
	}
	if err == nil {
		r.stamp(outcome.Common(), m.cacheable)
		var body []byte
		if body, err = protocol.EncodeResult(r.message.ID, outcome); err == nil {
			return Reply{Body: body}
		}
	}
	failure := r.server.publicError(err)
	return Reply{Body: protocol.EncodeError(r.message.ID, failure), Err: failure,
		Malformed: failure.Code == protocol.CodeHeaderMismatch}
}

// stamp fills in the members that revision 2026-07-28 adds to results.
func (r *Request) stamp(common *protocol.Result, cacheable bool) {
	if !r.version.Modern() {
		common.ResultType, common.CacheHints = "", nil
		return
	}
	common.Meta.ServerInfo = &r.server.options.Info
	if common.ResultType == "" {
		common.ResultType = protocol.ResultComplete
	}
	switch {
	case !cacheable || common.ResultType != protocol.ResultComplete:
		common.CacheHints = nil
	case r.rounds.resumed || len(r.rounds.offered) > 0:
		common.CacheHints = &protocol.CacheHints{Scope: protocol.CachePrivate}
	case common.CacheHints == nil:
		common.CacheHints = &r.server.options.Cache
	}
}

func discover(r *Request) (result, error) {
	return &protocol.DiscoverResult{
		SupportedVersions: protocol.Versions(),
		Capabilities:      r.server.capabilities(r.version),
		Instructions:      r.server.options.Instructions,
	}, nil
}
