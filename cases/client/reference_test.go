package client_test

import (
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func describeReference() {
	reference := gate.Reference{Cases: catalogue()}
	add := func(name string, options harness.Options) {
		options.Parallel, options.Timeout, options.Patience = harness.DefaultParallel, harness.DefaultTimeout, 2*time.Second
		reference.Runs = append(reference.Runs, gate.Run{Name: name, Options: options, Cases: catalogue()})
	}
	for _, transport := range listen.Transports() {
		add("on "+string(transport), pristine.on(transport))
	}
	options := pristine.on(wire.HTTP)
	options.Client.Contract = contract.Official
	add("under the official contract", options)
	options = pristine.on(wire.HTTP)
	options.Parallel = harness.DefaultParallel
	asCommand(&options)
	reference.Runs = append(reference.Runs, gate.Run{Name: "as a command", Options: options, Cases: lightCases()})
	// The command self gives the reference host every case, on both transports.
	for transport, cases := range map[wire.Transport][]harness.Case{
		wire.HTTP: hostCases(), wire.Stdio: {caseByID("host/servers-ended")},
	} {
		options = pristine.on(transport)
		asHost(&options)
		reference.Runs = append(reference.Runs, gate.Run{Name: "as a host on " + string(transport), Options: options,
			Cases: cases})
	}
	patient := pristine.on(wire.Stdio)
	outlastProbe(&patient)
	reference.Runs = append(reference.Runs, gate.Run{Name: "with time for its probe", Options: patient,
		Cases: []harness.Case{caseByID("era/fallback-on-silence")}})
	reference.Describe()
}
