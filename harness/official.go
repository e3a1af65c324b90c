package harness

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	controlScenario = "tools_call"
	internalError   = -32603
)

// officialApplication runs a client that was written for https://github.com/modelcontextprotocol/conformance.
// Such a client plays one scenario against the URL in its last argument, and tells no more than its exit status.
type officialApplication struct{}

func (officialApplication) survey(t *T) ([]Revision, error) {
	if transport := t.bench.Client.Transport; transport != "" && transport != wire.HTTP {
		return nil, fmt.Errorf("the official contract has no transport but %s", wire.HTTP)
	}
	t.bench.client.transports = []wire.Transport{wire.HTTP}
	return Revisions(), nil
}

// surveyExitStatus finds out whether a failed call shows in the exit status, which the contract does not promise.
func (t *T) surveyExitStatus() {
	name := t.stage.clientName()
	t.bench.client.name, t.Profile().name = name, name
	t.bench.client.revisions = append(t.bench.client.revisions, t.revision)
	s := t.Stage()
	s.On("tools/call", func(in *Inbound) { in.Refuse(internalError, "Internal error", nil) })
	t.bench.client.showsFailure = s.Call().Failed()
}

func (officialApplication) unmet(profile *clientProfile, needs ClientNeeds) string {
	switch {
	case needs.Scenario == "":
		return "no scenario of the official suite has a client do this; write a driver, as docs/clients.md describes"
	case !needs.WireOnly && !profile.showsFailure:
		return "the client exits with status 0 even when its call fails, so the outcome cannot be seen"
	case needs.BothEras && len(newestOfEachEra(profile.revisions)) < 2:
		return "the client was seen to work in only one era"
	}
	return ""
}

func (officialApplication) ready(t *T) error {
	t.lane.damaged = false
	return nil
}

func (officialApplication) give(s *Stage, order *Order) {
	t := s.t
	s.lastOrder++
	order.id, order.unseen = s.lastOrder, true
	switch {
	case order.do == "connect" && order.routine:
		order.conclude(Report{state: succeeded})
	case s.played != nil:
		order.conclude(*s.played)
	case s.exited == nil:
		scenario := controlScenario
		if !order.routine {
			scenario = cmp.Or(t.job.Needs.Client.Scenario, scenario)
		}
		s.launch(scenario)
	}
}

// UnderOfficialContract reports whether the client plays a scenario by itself, and takes no orders.
func (t *T) UnderOfficialContract() bool { return t.bench.Client.Contract == OfficialContract }

func (s *Stage) untouched() bool { return len(s.seen) == 0 && !s.visited }

func (s *Stage) launch(scenario string) {
	t := s.t
	t.lane.logStderr(t)
	t.lane.stop()
	spec := t.bench.Target
	spec.Command = append(slices.Clip(spec.Command), s.URL())
	env := append(slices.Clip(withoutProxies), "MCP_CONFORMANCE_SCENARIO="+scenario, "MCP_CONFORMANCE_PROTOCOL_VERSION="+string(t.revision))
	if s.Context != nil {
		env = append(env, "MCP_CONFORMANCE_CONTEXT="+encode(with(s.Context, Object{"name": scenario})))
	}
	t.log.add("note", "launched the client in the scenario "+scenario)
	instance, err := spec.Start(t.ctx, env...)
	if err != nil {
		t.Block("%v", err)
	}
	t.lane.instance, s.exited, s.scenario = instance, instance.Process.Exited(), scenario
	s.proven = false                                                    // A stage plays one scenario, so the next input needs a new one.
	go func() { _, _ = io.Copy(io.Discard, instance.Process.Stdout) }() // Stop closes the pipe.
}

// hearExit ends every order with the exit of the scenario's process.
func (s *Stage) hearExit() {
	t := s.t
	ending := t.Process().Ending()
	t.log.add("note", ending)
	report := Report{state: failed, Message: ending}
	switch code := t.Process().ExitCode(); {
	case code == 0:
		report = Report{state: succeeded}
	case code < 0:
		report.state = ended
	}
	if s.untouched() && s.scenario != controlScenario {
		report = Report{state: unsupportedOrder, Message: fmt.Sprintf("it made no request in the scenario %s", s.scenario)}
	}
	s.played, s.exited = &report, nil
	for _, order := range s.pending {
		order.conclude(report)
	}
}

// probe knows a crash only by a signal: a panic and a reported error both end in a status other than 0.
func (officialApplication) probe(t *T) Health {
	if s := t.stage; s != nil && s.played != nil && s.played.state == ended {
		return Health{reports.Exited, s.played.Message}
	}
	return healthy
}

func (officialApplication) leave(s *Stage) {
	if s.exited != nil {
		s.t.lane.logStderr(s.t)
		s.t.lane.stop()
	}
}

func (s *Stage) clientName() string {
	for _, in := range s.seen {
		for _, info := range []JSON{in.Params.Get("clientInfo"), in.Params.Get("_meta", MetaClientInfo)} {
			if info.Exists() {
				return excerpt(info.Get("name").Text()+" "+info.Get("version").Text(), shortExcerpt)
			}
		}
	}
	return ""
}
