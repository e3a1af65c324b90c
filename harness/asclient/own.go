package asclient

import (
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// findOwn notes the items of Config.Own. A gateway may serve before it has reached its upstream, so once in a run
// the lists are asked for again until such a tool shows.
func (d *Discovery) findOwn(s *Session, p *Profile) {
	isOwn := d.config.Own
	if isOwn == nil {
		return
	}
	missing := func() bool { return !slices.ContainsFunc(slices.Collect(maps.Values(p.Tools)), isOwn) }
	for deadline := time.Now().Add(s.t.Timeout()); !d.waitedForOwn && missing() && time.Now().Before(deadline); {
		s.t.Pause(s.t.Quiet())
		p.takeInventory(s)
	}
	d.waitedForOwn, p.own, p.onlyOwn = true, map[string]bool{}, !missing()
	for _, listed := range []map[string]message.JSON{p.Tools, p.Prompts, p.Resources} {
		for key, item := range listed {
			if key != "" {
				p.own[key] = isOwn(item)
			}
			p.onlyOwn = p.onlyOwn && p.own[key]
		}
	}
}
