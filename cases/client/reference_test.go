package client_test

import (
	"time"

	clientcases "github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/ginkgospec"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// describeReference is called by the suite, since every mutant process would pay for it in an initializer.
func describeReference() {
	describe := func(name string, options harness.Options) {
		options.Parallel, options.Timeout, options.Patience = harness.DefaultParallel, harness.DefaultTimeout, 2*time.Second
		ginkgospec.Describe("the reference "+name, ginkgospec.Suite{Options: options, Cases: clientcases.Cases(), Strict: true})
	}
	for _, transport := range listen.Transports() {
		describe("on "+string(transport), pristine.on(transport))
	}
	options := pristine.on(wire.HTTP)
	options.Client.Contract = harness.OfficialContract
	describe("under the official contract", options)
}
