package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
)

// wholeRuns times each command that runs cases, on the reference, against the longest wait that a case may have.
func (p programs) wholeRuns() error {
	serving := func(url string, flags ...string) []string {
		return slices.Concat([]string{"server", url}, flags, []string{"--", p.conform, "ref", "serve", url})
	}
	const onPort = "://127.0.0.1:{port}"
	for _, run := range []struct {
		what      string
		arguments []string
	}{
		{"`server` on stdio", []string{"server", "--", p.conform, "ref", "serve"}},
		{"`server` on HTTP", serving("http" + onPort + "/mcp")},
		{"`server` on HTTPS", serving("https"+onPort+"/mcp", "--insecure")},
		{"`server` on HTTP+SSE", serving("sse" + onPort + "/mcp")},
		{"`server` on WebSocket", serving("ws" + onPort + "/mcp")},
		{"`server` on gRPC", serving("grpc" + onPort)},
		{"`server` on typed gRPC", serving("grpc-typed" + onPort)},
		{"`server` on a Unix socket", serving("unix://{dir}/socket")},
		{"`client` on stdio and HTTP", []string{"client", "--transport", "stdio,http", "--", p.conform, "ref", "client"}},
		{"`gateway`", []string{"gateway", "--", p.conform, "ref", "gateway", "--upstream", "{upstream-url}"}},
	} {
		wall := comparison{what: "Whole run: " + run.what, format: "%.1f s", against: "its patience"}
		for range p.rounds {
			seconds, err := finish(exec.Command(p.conform, run.arguments...), nil)
			if err != nil {
				return err
			}
			wall.add(seconds, harness.DefaultPatience.Seconds())
		}
		wall.print()
	}
	return nil
}

// growth times each command on an input and on one of a tenth the size. A ratio over 10 is growth beyond the job's.
func (p programs) growth() error {
	peer := func(tools int) []string { return []string{"--", p.peer, "mcp-go", strconv.Itoa(tools)} }
	saved := func(tools int) string { return filepath.Join(p.scratch, fmt.Sprint(tools, ".json")) }
	config := func(servers int) string { return filepath.Join(p.scratch, fmt.Sprint(servers, "-servers.json")) }
	for _, servers := range []int{2, 20} {
		var entries []string
		for i := range servers {
			entries = append(entries, fmt.Sprintf(`"s%d":{"command":%q,"args":["mcp-go","%d"]}`, i, p.peer, 10+i))
		}
		if err := os.WriteFile(config(servers), []byte(`{"mcpServers":{`+strings.Join(entries, ",")+"}}"), 0o600); err != nil {
			return err
		}
	}
	return errors.Join(
		p.compareSizes("`inspect`: 10,000 tools", 10_000, func(n int) []string { return append([]string{"inspect"}, peer(n)...) }),
		p.compareSizes("`server`: 5,000 tools", 5000, func(n int) []string {
			return append([]string{"server", "--kind", "conformance", "--json", saved(n)}, peer(n)...)
		}),
		p.compareSizes("`report` of that run, in each format", 5000, func(n int) []string {
			arguments := []string{"report", saved(n)}
			for _, format := range []string{"html", "markdown", "junit", "sarif", "scenarios"} {
				arguments = append(arguments, "--"+format, filepath.Join(p.scratch, "out."+format))
			}
			return arguments
		}),
		p.compareSizes("`inspect --config`: 20 servers", 20, func(n int) []string { return []string{"inspect", "--config", config(n)} }),
		p.compareSizes("`server --config`: 20 servers", 20, func(n int) []string { return []string{"server", "--config", config(n)} }))
}

func (p programs) compareSizes(what string, size int, arguments func(size int) []string) error {
	wall := comparison{what: what, format: "%.2f s", against: "a tenth of the size"}
	for range p.rounds {
		large, largeErr := finish(exec.Command(p.conform, arguments(size)...), nil)
		small, smallErr := finish(exec.Command(p.conform, arguments(size/10)...), nil)
		if err := errors.Join(largeErr, smallErr); err != nil {
			return err
		}
		wall.add(large, small)
	}
	wall.print()
	return nil
}
