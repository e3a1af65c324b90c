package harness

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Profile is what the target offers at one revision, found before any case runs.
type Profile struct {
	// Hello is the result of initialize or server/discover.
	Hello JSON
	// Control is the method of the control request.
	Control string
	// Sessions reports whether the server gives out session ids.
	Sessions bool
	// Tools and Prompts are by name, Resources by URI.
	Tools, Prompts, Resources map[string]JSON

	// name is set where Hello does not give it.
	name    string
	latency time.Duration
	tunable bool
	// gaps says, by capability, why a list may lack items. Endless holds, by method, the lists not to follow again.
	gaps    map[string]string
	endless map[string]Listing
}

// Declares reports whether the server has the capability at that path.
func (p *Profile) Declares(path ...string) bool {
	capability := p.Hello.Get("capabilities").Get(path...)
	return capability.Type() == "object" || capability.True()
}

func (p *Profile) implementation() string {
	if p.name != "" {
		return p.name
	}
	info := p.Hello.Get("serverInfo")
	if !info.Exists() {
		info = p.Hello.Get("_meta", "io.modelcontextprotocol/serverInfo")
	}
	return excerpt(strings.TrimSpace(info.Get("name").Text()+" "+info.Get("version").Text()), shortExcerpt)
}

func confirmedLimits(capabilities JSON) (values limits.Values, ok bool) {
	confirmation := capabilities.Get("experimental", limits.Capability)
	return values, confirmation.Type() == "object" && json.Unmarshal(confirmation.Raw, &values) == nil
}

// takeInventory lists what the profile's capabilities promise. A list that fails is left for its own case to report.
func (p *Profile) takeInventory(s *Session) {
	p.gaps, p.endless = map[string]string{}, map[string]Listing{}
	index := func(capability, key string) map[string]JSON {
		items, method := map[string]JSON{}, capability+"/list"
		if !p.Declares(capability) {
			return items
		}
		listing := s.follow(method, capability)
		if p.gaps[capability] = listing.gap(method); listing.Endless != "" {
			p.endless[method] = listing
		}
		for _, item := range listing.Items {
			items[item.Get(key).Text()] = item
		}
		return items
	}
	p.Tools, p.Prompts, p.Resources = index("tools", "name"), index("prompts", "name"), index("resources", "uri")
}

// chooseControl finds a request that the target serves, so that a missing ping is one finding and blocks nothing.
func (p *Profile) chooseControl(s *Session) (refusal Reply, ok bool) {
	methods := []string{"ping", "tools/list", "prompts/list", "resources/list"}
	if s.revision.Modern() {
		methods[0] = "server/discover"
	}
	if s.transport == wire.GRPCTyped {
		methods = methods[1:]
	}
	for i, method := range methods {
		reply := s.Call(method, nil)
		if i == 0 {
			refusal = reply
		}
		if reply.Outcome == Served {
			p.Control, p.latency = method, min(reply.Elapsed, s.Call(method, nil).Elapsed)
			return reply, true
		}
	}
	return refusal, false
}
