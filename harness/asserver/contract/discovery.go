package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// beyondTyped are the features of a driver for which the typed gRPC service has no message.
var beyondTyped = []string{"listen", "progress", "logging", "tasks", "skills", "sampling-tools"}

// Config is what the user has said about the client.
type Config struct {
	Options
	// Revisions are those to test at, newest first. With none, the newest that the client speaks in each era is taken.
	Revisions []message.Revision
	// NewTrial begins a step of the discovery.
	NewTrial func(message.Revision, monitor.Tap) *trial.Trial
	// Monitor takes what a host sends outside the cases.
	Monitor *monitor.Monitor
}

// Discovery is what a client has declared or shown of itself before any case runs. It does not change afterwards.
type Discovery struct {
	Name string
	// Caveat is set for an agent host of another version than its recipe's.
	Caveat string
	// Revisions are those of the run, newest first.
	Revisions []message.Revision
	// Limits are those that the driver declares.
	Limits limits.Values
	// Host is set under Listen.
	Host *Host

	config Config
	// peers maps each *instance.Instance to its *Peer.
	peers    sync.Map
	contract contract
	// transports, speaks and features are all that the client has, whatever the run covers.
	transports []wire.Transport
	speaks     []message.Revision
	features   []string
	// showsFailure is set for a client whose exit status says whether its call failed.
	showsFailure bool
	// unanswered names a command that was bound to fail, and that the driver left with no answer. exitsAtConnect is set
	// if it ended at one to connect.
	unanswered     string
	exitsAtConnect bool
	// naming is set for an agent host.
	naming *naming
}

// Transports returns those that a client can be tested on. It may launch the driver to ask it.
func Transports(config Config, on *instance.Instance) ([]wire.Transport, error) {
	config.Transport = ""
	d, _, err := declared(config, on)
	return d.transports, err
}

// declared returns what the client says of itself, and the revisions that may be tried.
func declared(config Config, on *instance.Instance) (d *Discovery, offered []message.Revision, err error) {
	d = &Discovery{config: config, contract: official{}, transports: []wire.Transport{wire.HTTP}}
	switch config.Contract {
	case JSONLines:
		d.contract = jsonLines{}
		err = d.step(on, "", (*Driver).readDeclaration)
		return d, d.speaks, err
	case Agent:
		d.contract, d.transports = agentHost{}, config.Recipe.Transports
	case OneShot:
		d.contract = oneShot{}
	}
	if config.Transport != "" && !slices.Contains(d.transports, config.Transport) {
		return d, nil, fmt.Errorf("the %s contract has no transport but %s", config.Contract,
			strings.Trim(fmt.Sprint(d.transports), "[]"))
	}
	return d, message.Revisions(), nil
}

// Discover has the client make an ordinary call at each revision. It may leave the instance running.
func Discover(config Config, on *instance.Instance) (*Discovery, error) {
	if config.Contract == Listen {
		return discoverHost(config)
	}
	d, offered, err := declared(config, on)
	if err != nil {
		return nil, err
	}
	if config.TLS && !slices.Contains(d.features, "ca") {
		return nil, errors.New("--tls needs a driver that declares the feature ca")
	}
	if config.Contract == Agent || config.Contract == OneShot {
		return d, d.followRevisions(on)
	}
	wanted, chosen := config.Revisions, len(config.Revisions) > 0
	if !chosen {
		wanted = message.NewestOfEachEra(offered)
	}
	failure := fmt.Errorf("%s carries none of the revisions %v", config.Transport, wanted)
	for _, revision := range ServedOn(config.Transport, wanted) {
		if !slices.Contains(offered, revision) {
			return nil, fmt.Errorf("the driver does not declare revision %s, only %v", revision, offered)
		}
		err := d.step(on, revision, (*Driver).tryOut)
		if err == nil {
			d.Revisions = append(d.Revisions, revision)
			continue
		}
		// A client of the official suite declares nothing, so it may well lack an era.
		failure = fmt.Errorf("on %s at revision %s: %w", config.Transport, revision, err)
		if chosen || config.Contract != Official {
			return nil, failure
		}
	}
	if len(d.Revisions) == 0 {
		return nil, failure
	}
	return d, nil
}

// step runs a part of the discovery, and adds the client's stderr to its failure.
func (d *Discovery) step(on *instance.Instance, revision message.Revision, part func(*Driver) error) error {
	t := d.config.NewTrial(revision, monitor.Tap{})
	defer t.Close()
	driver := d.Peer(on).Begin(t, Needs{})
	driver.discovering = true
	defer t.Guard(driver.Close)
	_, err := t.Step(func() error { return part(driver) })
	if err != nil && on.Process() != nil {
		on.Process().Stop() // Its stderr is a pipe of its own, and is complete only then.
		return on.Explain(err)
	}
	return err
}

func (d *Driver) tryOut() error {
	if err := d.Control(); err != nil {
		return err
	}
	if d.PlaysScenarios() {
		d.tryExitStatus()
		return nil
	}
	if len(d.discovery.Revisions) > 0 {
		return nil
	}
	return d.checkDriver()
}

// Unmet says why a case does not apply to this client, or returns "".
func (d *Discovery) Unmet(needs Needs) string {
	typed := ""
	for _, feature := range slices.Backward(needs.Features) {
		if d.config.Transport == wire.GRPCTyped && slices.Contains(beyondTyped, feature) {
			typed = "the typed gRPC service has no message for the feature " + feature
		}
	}
	return cmp.Or(d.config.Unmet(needs), d.contract.unmet(d, needs), typed)
}

// lacks returns those of the features that the client does not have.
func (d *Discovery) lacks(features []string) []string {
	return slices.DeleteFunc(slices.Clone(features), func(feature string) bool { return slices.Contains(d.features, feature) })
}

func (d *Discovery) speaksBothEras() bool { return len(message.NewestOfEachEra(d.speaks)) > 1 }
