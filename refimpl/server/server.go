// Package server is an MCP server library. One Server speaks revision 2026-07-28 and the revisions that open with
// initialize, on any number of transports at once.
//
// An application adds tools, resources, prompts and skills, and hands the Server to a transport.
// A transport with one channel in each direction calls Server.Serve. One with a channel for each request
// calls Server.Parse and Conn.Begin.
package server

import (
	"cmp"
	"log/slog"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/ratelimit"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/seal"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/share"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Options configures a Server.
type Options struct {
	Info         protocol.Implementation
	Instructions string
	// Limits holds the rows that differ from their defaults. Transports read theirs from here too.
	Limits limits.Values
	// Cache applies to results that give no hints of their own. The default is private and stale at once.
	Cache protocol.CacheHints
	// Tasks offers the Tasks extension, which Request.RunAsTask needs.
	Tasks bool
	// CoreTasks lets a client of 2025-11-25 call a tool as a task, if its Execution says so.
	CoreTasks bool
	// Extensions and Experimental are added to the capabilities.
	Extensions   map[string]jsontext.Value
	Experimental map[string]jsontext.Value
	// Relay, if set, serves every request in place of the features.
	Relay Relay
	// Logger gets the server's own diagnostics. Nil discards them.
	Logger *slog.Logger
}

// Server holds features and serves them. It is safe for concurrent use, and features may change while it serves.
type Server struct {
	options Options
	limiter *ratelimit.Limiter
	sealer  *seal.Sealer
	metas   metaReader

	tools     registry[*tool]
	resources registry[Resource]
	templates registry[*template]
	prompts   registry[Prompt]
	skills    registry[*skill]

	relayedTools relayedTools

	subscribers subscribers
	tasks       *taskStore
	memory      *share.Memory
}

// New returns a server without features. It declares a capability once a feature of that kind has been added.
func New(options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Cache.Scope = cmp.Or(options.Cache.Scope, protocol.CachePrivate)
	options.Cache.TTLMs = max(options.Cache.TTLMs, 0)
	return &Server{
		options: options, limiter: ratelimit.New(options.Limits), sealer: seal.New(options.Limits),
		subscribers: subscribers{
			listeners: share.Pool{MaxItems: options.Limits.Int(limits.MaxListenSubscriptions), Strict: true}},
		tasks: newTaskStore(), memory: share.NewMemory(),
	}
}

// Limits returns the row values that the server was given.
func (s *Server) Limits() limits.Values { return s.options.Limits }

// Logger returns the logger for diagnostics, which is never nil.
func (s *Server) Logger() *slog.Logger { return s.options.Logger }

// RateCounters are totals since the server was made, and the number of callers that it now remembers.
type RateCounters struct {
	ToolCallsAdmitted  uint64 `json:"toolCallsAdmitted"`
	RefusedByCaller    uint64 `json:"refusedByCaller"`
	RefusedByTool      uint64 `json:"refusedByTool"`
	RefusedByTotal     uint64 `json:"refusedByTotal"`
	LogMessagesDropped uint64 `json:"logMessagesDropped"`
	CallersForgotten   uint64 `json:"callersForgotten"`
	Callers            int    `json:"callers"`
}

// RateCounters reports what the rate limits have done.
func (s *Server) RateCounters() RateCounters { return RateCounters(s.limiter.Counters()) }

func (s *Server) hasTools() bool   { return s.tools.used() }
func (s *Server) hasPrompts() bool { return s.prompts.used() }
func (s *Server) hasSkills() bool  { return s.skills.used() }
func (s *Server) hasTasks() bool   { return s.options.Tasks }
func (s *Server) hasResources() bool {
	return s.resources.used() || s.templates.used() || s.hasSkills()
}
func (s *Server) hasCompletions() bool { return s.hasPrompts() || s.templates.used() }

func (s *Server) capabilities(version protocol.Version) protocol.ServerCapabilities {
	offered := protocol.ServerCapabilities{
		Logging:      &protocol.Supported{},
		Experimental: s.options.Experimental,
		Extensions:   map[string]jsontext.Value{},
	}
	maps.Copy(offered.Extensions, s.options.Extensions)
	if s.hasTools() {
		offered.Tools = &protocol.ListCapability{ListChanged: true}
	}
	if s.hasPrompts() {
		offered.Prompts = &protocol.ListCapability{ListChanged: true}
	}
	if s.hasResources() {
		offered.Resources = &protocol.ListCapability{ListChanged: true, Subscribe: true}
	}
	if s.hasCompletions() {
		offered.Completions = &protocol.Supported{}
	}
	if version.Modern() && s.hasTasks() {
		offered.Extensions[protocol.ExtensionTasks] = jsontext.Value(`{}`)
	}
	if s.hasCoreTasks(version) {
		offered.Tasks = coreTasksCapability()
	}
	if version.Modern() && s.hasSkills() {
		offered.Extensions[protocol.ExtensionSkills] = jsontext.Value(`{"directoryRead":true}`)
	}
	return offered
}
