// Package survey finds what an agent host offers its model of many tool definitions, in one start of the host.
// Each probe has a server of its own, so that one which costs a server its tools hides no other.
package survey

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

type object = message.Object

// Probe is what one server lists after an ordinary tool.
type Probe struct {
	// What follows "a tool with".
	What  string
	Tools []object
	// Paged puts each tool on a page of its own.
	Paged bool
	// Server, if set, is the name that the host is given for the server.
	Server string
}

// Sight is what a host has made of one probe.
type Sight struct {
	Probe
	// Offered has what the model got for each tool, or nil.
	Offered []*model.Tool
	// ServerLost is set if the ordinary tool is gone too, and HostLost if so is that of every other server.
	ServerLost, HostLost bool

	// Host and Neighbour are good for calls unless the host was lost with any probe of the survey.
	Host      *contract.Client
	Neighbour *contract.Neighbour
	// listed are the tools as they were sent, after the ordinary one.
	listed []object
}

// Take starts the host with all the probes. If that fails, it does so with each alone.
func Take(t *harness.T, probes ...Probe) (sights []Sight) {
	if sights = takeTogether(t, probes); len(probes) == 1 || !sights[0].HostLost {
		return sights
	}
	t.AllowTime(t.StartupTimeout() * 2)
	return slices.Concat(Take(t, probes[:len(probes)/2]...), Take(t, probes[len(probes)/2:]...))
}

func takeTogether(t *harness.T, probes []Probe) []Sight {
	s := t.Driver().Unconnected()
	sights := make([]Sight, len(probes))
	for i, probe := range probes {
		sights[i] = Sight{Probe: probe, Host: s, Neighbour: s.AddNeighbour(), Offered: make([]*model.Tool, len(probe.Tools))}
		sights[i].list()
	}
	allListed := func() bool {
		return !slices.ContainsFunc(sights, func(sight Sight) bool { return len(sight.Neighbour.Seen("tools/list")) == 0 })
	}
	// A host may offer a server's tools only from the turn after it has read them.
	works := s.Connect(nil).Succeeded() && s.Call().Delivered()
	if works && !s.Await(allListed) {
		t.Skip("the host did not list the tools of each of %d servers", len(probes)+1)
	}
	for tries := 0; works && tries < 2 && !look(s, sights); tries++ {
		s.Idle(t.Quiet())
		works = s.Call().Delivered()
	}
	look(s, sights)
	for i := range sights {
		sights[i].HostLost = !works
	}
	return sights
}

// marker begins the description of a tool, since a host changes names.
func (s *Sight) marker(index int) string { return fmt.Sprintf("Probe %s %d.", s.Neighbour.Name, index) }

func (s *Sight) list() {
	server := s.Neighbour
	if s.Server != "" {
		server.Name = s.Server
	}
	for i, tool := range slices.Concat([]object{{"name": "ordinary"}}, s.Tools) {
		description, _ := tool["description"].(string)
		server.Tools = append(server.Tools, message.With(message.With(object{"inputSchema": object{"type": "object",
			"properties": object{}}}, tool), object{"description": strings.TrimSpace(s.marker(i) + " " + description)}))
	}
	if s.listed = server.Tools[1:]; !s.Paged {
		return
	}
	server.On("tools/list", func(in *asserver.Inbound) {
		number, _ := strconv.Atoi(in.Params.Get("cursor").Text()) // The first page has none.
		number = min(max(number, 0), len(server.Tools)-1)
		page := message.With(server.Result(in), object{"tools": server.Tools[number : number+1]})
		if number+1 < len(server.Tools) {
			page["nextCursor"] = strconv.Itoa(number + 1)
		}
		in.Reply(page)
	})
}

// look reads the latest turn, and reports whether it has every tool.
func look(s *contract.Client, sights []Sight) (complete bool) {
	offered := s.Offered()
	find := func(marker string) *model.Tool {
		if i := slices.IndexFunc(offered, func(t model.Tool) bool { return strings.Contains(t.Description, marker) }); i >= 0 {
			return &offered[i]
		}
		return nil
	}
	complete = true
	for i := range sights {
		sight := &sights[i]
		for index := range sight.Offered {
			sight.Offered[index] = find(sight.marker(index + 1))
		}
		sight.ServerLost = find(sight.marker(0)) == nil
		complete = complete && !sight.ServerLost && !slices.Contains(sight.Offered, nil)
	}
	return complete
}

// Evidence puts one tool into the wire log, as it was listed and as it was offered, and returns the line to cite.
func (s Sight) Evidence(t *harness.T, index int) message.Message {
	t.Transcribe(verdict.Note, s.Neighbour.Name+" had listed "+message.Encode(s.listed[index]))
	text := "the model was not offered it"
	switch tool := s.Offered[index]; {
	case s.ServerLost:
		text = "the model was offered no tool of " + s.Neighbour.Name
	case tool != nil:
		text = fmt.Sprintf("the model was offered %s with the schema %s and the description %q", tool.FullName(),
			tool.Schema.Raw, tool.Description)
	}
	return message.Message{LogLine: t.Log.Add(verdict.Note, message.Excerpt(text, message.Long))}
}

// Named returns tools that have only these names.
func Named(names ...string) (tools []object) {
	for _, name := range names {
		tools = append(tools, object{"name": name})
	}
	return tools
}

// DescriptionKept returns how much of the start of a tool's description the model got.
func (s Sight) DescriptionKept(index int) (size int, whole bool) {
	listed := s.listed[index]["description"].(string)
	if tool := s.Offered[index]; tool != nil {
		size = sort.Search(len(listed), func(n int) bool { return !strings.Contains(tool.Description, listed[:n+1]) })
	}
	return size, size == len(listed)
}
