// Package survey finds what an agent host offers its model of many tool definitions, in one start of the host.
// Each probe has a server of its own, so that one which costs a server its tools hides no other.
package survey

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
)

type object = message.Object

// Probe is what one server lists after an ordinary tool.
type Probe struct {
	// What follows "a tool with".
	What string
	// Tools get a name and an input schema where they have none.
	Tools []object
	// Paged puts each tool on a page of its own, and Called has the model call each that it is offered.
	Paged, Called bool
	// Server, if set, is the name that the host is given for the server.
	Server string
}

// Named returns tools that have only these names.
func Named(names ...string) (tools []message.Object) {
	for _, name := range names {
		tools = append(tools, object{"name": name})
	}
	return tools
}

// Take starts the host with all the probes, between two plain servers. If that costs the host's own server or a plain
// one, as where the host caps the number of tools, it tries each half. It skips the case if plain servers alone do that.
func Take(t *harness.T, probes ...Probe) []Sight {
	sights, controlled := takeTogether(t, probes)
	if controlled {
		return sights
	}
	if _, controlled := takeTogether(t, nil); !controlled {
		t.Skip("the host does not offer the model the plain tools of three servers")
	}
	return takeApart(t, probes, sights)
}

func takeApart(t *harness.T, probes []Probe, together []Sight) (sights []Sight) {
	if len(probes) == 1 {
		together[0].HostLost = true
		return together
	}
	for half := range slices.Chunk(probes, (len(probes)+1)/2) {
		t.AllowTime(t.StartupTimeout())
		found, controlled := takeTogether(t, half)
		if !controlled {
			found = takeApart(t, half, found)
		}
		sights = append(sights, found...)
	}
	return sights
}

// takeTogether reports whether the host worked, and offered the tools of the plain servers.
func takeTogether(t *harness.T, probes []Probe) (sights []Sight, controlled bool) {
	s := t.Driver().Unconnected()
	for _, probe := range slices.Concat([]Probe{{}}, probes, []Probe{{}}) {
		sights = append(sights, newSight(probe, s.AddNeighbour()))
	}
	// A host may offer a server's tools only from the turn after it has read them.
	works := s.Connect(nil).Succeeded() && s.Call().Delivered()
	if works && !s.Await(func() bool {
		return !slices.ContainsFunc(sights, func(sight Sight) bool { return sight.Pages() == 0 })
	}) {
		t.Skip("the host did not list the tools of each of %d servers", len(sights)+1)
	}
	for tries := 0; works && !look(s.Offered(), sights) && tries < 2; tries++ {
		s.Idle(t.Quiet())
		works = s.Call().Delivered()
	}
	last := len(sights) - 1
	if controlled = works && !sights[0].ServerLost && !sights[last].ServerLost; controlled {
		for i := range sights {
			sights[i].call(s)
		}
	}
	return sights[1:last], controlled
}

// look reads a turn, and reports whether it has every tool.
func look(offered []model.Tool, sights []Sight) (complete bool) {
	complete = true
	for i := range sights {
		sight := &sights[i]
		for index := range sight.Offered {
			sight.Offered[index] = sight.find(offered, index+1)
		}
		sight.ServerLost = sight.find(offered, 0) == nil
		complete = complete && !sight.ServerLost && !slices.Contains(sight.Offered, nil)
	}
	return complete
}

func (s *Sight) call(host *contract.Client) {
	for i, tool := range s.Offered {
		if s.Called && tool != nil {
			before := len(s.server.Seen("tools/call"))
			host.StartModelCall(*tool, "{}").Await()
			if calls := s.server.Seen("tools/call")[before:]; len(calls) > 0 {
				s.Reached[i] = calls[0].Params.Get("name").Text()
			}
		}
	}
}
