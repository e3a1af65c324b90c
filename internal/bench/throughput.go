package main

import (
	"errors"
	"fmt"
)

// A rate that no round reaches keeps the buckets, which are off by default, on the path of each call.
const unreachedRate = "10000000/s"

var (
	smallCall = workload{what: "`tools/call`", method: "tools/call", tool: "test_simple_text", mark: `"type":"text"`}
	largeCall = workload{what: "`tools/call` of 1 MiB", method: "tools/call", tool: "find_0", mark: `"type":"text"`, leastBytes: mebibyte}
	longList  = workload{what: "`tools/list` of 1,000 tools", method: "tools/list", mark: `"tools":[`, leastBytes: 200_000}
)

// contender is a server's command line, with the name that its rows have.
type contender struct {
	name  string
	words []string
}

func (p programs) throughput() error {
	reference := []string{p.conform, "ref", "serve", "--set", "rate_limits.tool_calls=" + unreachedRate, "--set",
		"rate_limits.tool_calls_total=" + unreachedRate}
	return errors.Join(
		p.compareRates(smallCall, "stdio", reference, contender{"go-sdk", []string{p.goSDK}}, contender{"mcp-go", []string{p.mcpGo}}),
		p.compareRates(smallCall, "HTTP", append(reference, "http://127.0.0.1:{port}/mcp"), contender{"go-sdk", p.goSDKOnHTTP()},
			contender{"mcp-go", []string{p.mcpGo, "{port}"}}, contender{"bare net/http", []string{p.subject, "bare", "0", "{port}"}}))
}

func (p programs) largeAnswers() (err error) {
	for _, load := range []workload{largeCall, longList} {
		for _, transport := range []string{"stdio", "HTTP"} {
			words := func(program, kind string) []string {
				if transport == "HTTP" {
					return []string{program, kind, "1000", "{port}"}
				}
				return []string{program, kind, "1000"}
			}
			err = errors.Join(err, p.compareRates(load, transport, words(p.subject, "reference"),
				contender{"go-sdk", words(p.peer, "go-sdk")}, contender{"mcp-go", words(p.peer, "mcp-go")}))
		}
	}
	return err
}

func (p programs) compareRates(load workload, transport string, reference []string, peers ...contender) error {
	run := map[string]func([]string) (served, error){"stdio": load.onStdio, "HTTP": load.onHTTP}[transport]
	what := "Reference " + load.what + " on " + transport
	var rates, costs []comparison
	for _, peer := range peers {
		rates = append(rates, comparison{what: what, format: "%.0f/s", against: peer.name})
		costs = append(costs, comparison{what: "The same: processor time for each", format: "%.0f µs", against: peer.name})
	}
	for range p.rounds {
		ours, err := run(reference)
		if err != nil {
			return fmt.Errorf("the reference on %s: %w", transport, err)
		}
		for i, peer := range peers {
			theirs, err := run(peer.words)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", peer.name, transport, err)
			}
			rates[i].add(ours.rate(), theirs.rate())
			costs[i].add(ours.microsecondsEach(), theirs.microsecondsEach())
		}
	}
	for _, row := range append(rates, costs...) {
		row.print()
	}
	return nil
}
