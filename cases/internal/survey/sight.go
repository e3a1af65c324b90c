package survey

import (
	"cmp"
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
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	// A marker begins the description of each tool, since a host changes names.
	markers     = lazy.Regexp(`Probe conform\w+ \d+\.`)
	punctuation = lazy.Regexp(`[^a-z0-9]`)
)

// Sight is what a host has made of one probe.
type Sight struct {
	Probe
	// Offered has what the model got for each tool, or nil. Reached has the name under which a call of it arrived.
	Offered []*model.Tool
	Reached []string
	// ServerLost is set if the ordinary tool is gone too, and HostLost if so are those of other servers.
	ServerLost, HostLost bool

	server *contract.Neighbour
}

// newSight has the server list the probe. No two servers have a name in common, as a host may not tell them apart.
func newSight(probe Probe, server *contract.Neighbour) Sight {
	own := server.Name[len(server.Name)-2:]
	server.Name = cmp.Or(probe.Server, server.Name)
	s := Sight{Probe: probe, server: server, Offered: make([]*model.Tool, len(probe.Tools)),
		Reached: make([]string, len(probe.Tools))}
	for i, tool := range slices.Concat(Named("ordinary_"+own), probe.Tools) {
		description, _ := tool["description"].(string)
		tool = message.With(object{"name": "unusual_" + own, "inputSchema": object{"type": "object", "properties": object{}}},
			tool)
		tool["description"] = strings.TrimSpace(s.marker(i) + " " + description)
		server.Tools = append(server.Tools, tool)
	}
	if probe.Paged {
		server.On("tools/list", s.servePage)
	}
	return s
}

func (s Sight) marker(place int) string { return fmt.Sprintf("Probe %s %d.", s.server.Name, place) }

func (s Sight) servePage(in *asserver.Inbound) {
	tools := s.server.Tools
	number, _ := strconv.Atoi(in.Params.Get("cursor").Text()) // The first page has none.
	number = min(max(number, 0), len(tools)-1)
	page := message.With(s.server.Result(in), object{"tools": tools[number : number+1]})
	if number+1 < len(tools) {
		page["nextCursor"] = strconv.Itoa(number + 1)
	}
	in.Reply(page)
}

// find goes by the marker and by the start or the end of the name. A tool of the host's own may quote descriptions, as
// one that searches or scripts the others does, and the model must never call that.
func (s Sight) find(offered []model.Tool, place int) *model.Tool {
	const part = 8
	bare := func(name string) string { return punctuation().ReplaceAllString(strings.ToLower(name), "") }
	name := bare(s.server.Tools[place]["name"].(string))
	start, end := name[:min(part, len(name))], name[max(0, len(name)-part):]
	for i, tool := range offered {
		if slices.Equal(markers().FindAllString(tool.Description, 2), []string{s.marker(place)}) &&
			(strings.Contains(bare(tool.Name), start) || strings.Contains(bare(tool.Name), end)) {
			return &offered[i]
		}
	}
	return nil
}

// Pages counts the host's requests for the list.
func (s Sight) Pages() int { return len(s.server.Seen("tools/list")) }

// DescriptionKept returns how much of the start of a tool's description the model got.
func (s Sight) DescriptionKept(index int) (size int, whole bool) {
	listed := s.server.Tools[index+1]["description"].(string)
	if tool := s.Offered[index]; tool != nil {
		size = sort.Search(len(listed), func(n int) bool { return !strings.Contains(tool.Description, listed[:n+1]) })
	}
	return size, size == len(listed)
}

// Evidence puts one tool into the wire log, as it was listed and as it was offered, and returns the line to cite.
func (s Sight) Evidence(t *harness.T, index int) message.Message {
	t.Transcribe(verdict.Note, s.server.Name+" had listed "+message.Encode(s.server.Tools[index+1]))
	text := "the model was not offered it"
	switch tool := s.Offered[index]; {
	case s.ServerLost:
		text = "the model was offered no tool of " + s.server.Name
	case tool != nil:
		text = fmt.Sprintf("the model was offered %s with the schema %s and the description %q", tool.FullName(),
			tool.Schema.Raw, tool.Description)
	}
	return message.Message{LogLine: t.Log.Add(verdict.Note, message.Excerpt(text, message.Long))}
}
