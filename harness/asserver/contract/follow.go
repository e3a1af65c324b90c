package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// followRevisions discovers a client that declares nothing and cannot be told which revision to speak. Unless the user
// has chosen, the server takes the one that the client opens with and, if that is modern, the one that it falls back on.
func (d *Discovery) followRevisions(on *instance.Instance) error {
	for _, revision := range d.config.Revisions {
		if err := d.step(on, revision, (*Driver).meet); err != nil {
			return fmt.Errorf("on %s at revision %s: %w", d.config.Transport, revision, err)
		}
	}
	if len(d.config.Revisions) > 0 {
		return nil
	}
	var failure error
	for _, era := range message.NewestOfEachEra(message.Revisions()) {
		opened := message.Revision("")
		err := d.step(on, era, func(driver *Driver) error {
			driver.opened = &opened
			return driver.meet()
		})
		if failure = cmp.Or(failure, err); !opened.Modern() {
			break
		}
	}
	if len(d.Revisions) == 0 {
		return fmt.Errorf("on %s: %w", d.config.Transport, failure)
	}
	return nil
}

// follow moves the server of a discovery to the revision of the client's opening.
func (d *Driver) follow(in *asserver.Inbound) (taken bool) {
	if in.IsRequest() && *d.opened == "" && (d.t.Modern() || !in.IsModern()) {
		*d.opened = revisionAsked(d.discovery.config.Transport, in)
		d.client.SetRevision(*d.opened)
	}
	return false
}

// revisionAsked returns the one that suits a client's first request best.
func revisionAsked(transport wire.Transport, first *asserver.Inbound) message.Revision {
	served := ServedOn(transport, message.Revisions())
	if asked := message.Revision(first.Params.Get("protocolVersion").Text()); !first.IsModern() {
		if served = slices.DeleteFunc(served, message.Revision.Modern); slices.Contains(served, asked) {
			return asked
		}
	}
	return served[0]
}

// meet has the client make an ordinary call, and takes what it says of itself on the way.
func (d *Driver) meet() error {
	found := d.discovery
	if found.config.Contract == Agent {
		if err := d.converse(d.Unconnected()); err != nil {
			return err
		}
		d.client.run.probed = true
	} else if err := d.Control(); err != nil {
		return err
	}
	c := d.client
	found.Name, found.Revisions = cmp.Or(found.Name, c.ClientName()), append(found.Revisions, c.Revision())
	found.speaks = found.Revisions
	if made := found.config.Recipe.Version; made != "" &&
		!strings.HasSuffix(strings.Replace(found.Name, " v", " ", 1), " "+strings.TrimPrefix(made, "v")) {
		found.Caveat = "the recipe was made for version " + message.Excerpt(made, message.Short)
	}
	for _, in := range c.Seen() {
		found.features = append(found.features, capabilitiesOf(in)...)
	}
	if found.config.Contract == OneShot {
		c.On("tools/call", refuse)
		c.Call()
		found.showsFailure = d.instance.Process().ExitCode() > 0
	}
	return nil
}

func capabilitiesOf(in *asserver.Inbound) []string {
	return slices.Concat(in.Params.Get("capabilities").Names(), in.Params.Get("_meta", message.MetaCapabilities).Names())
}

// unmetCapability is for a client whose features are the capabilities that it has declared to the server.
func (d *Discovery) unmetCapability(features []string, bothEras bool) string {
	switch missing := d.lacks(features); {
	case len(missing) > 0:
		return "the client does not declare the capability " + strings.Join(missing, ", ")
	case bothEras && !d.speaksBothEras():
		return "the client was seen to work in only one era"
	}
	return ""
}
