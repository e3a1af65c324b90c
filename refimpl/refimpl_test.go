package refimpl_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`

var _ = Describe("Serve", func() {
	serve := func(ctx context.Context, env string, values limits.Values, input string) (stdout, stderr string) {
		GinkgoT().Setenv(limits.EnvVar, env)
		var out, log strings.Builder
		Expect(refimpl.Serve(ctx,
			refimpl.Config{Limits: values, Stdin: strings.NewReader(input), Stdout: &out, Stderr: &log})).To(Succeed())
		return out.String(), log.String()
	}

	It("confirms limits only when the environment asks, and lets the environment win", func(ctx context.Context) {
		values := limits.Values{}.WithInt(limits.PageSize, 5).WithInt(limits.JSONMaxDepth, 9)
		stdout, _ := serve(ctx, `{"page_size":2}`, values, initialize)
		Expect(stdout).To(ContainSubstring(`"mcp-conform/limits":{"json_max_depth":9,"page_size":2}`))
		stdout, stderr := serve(ctx, "", values, initialize)
		Expect(stdout).To(And(ContainSubstring("serverInfo"), Not(ContainSubstring(limits.Capability))))
		Expect(stderr).To(BeEmpty())
	})

	It("still registers tools under limits that refuse other fixtures", func(ctx context.Context) {
		stdout, stderr := serve(ctx, `{"schema.max_depth":2,"schema.max_subschemas":4}`, limits.Values{}, initialize+"\n"+
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"conform_register_tool","arguments":{"name":"t","inputSchema":{"type":"object"}}}}`)
		Expect(stdout).To(ContainSubstring(`"text":"registered"`))
		Expect(stderr).To(ContainSubstring("json_schema_2020_12_tool"))
	})

	It("names the cause when it cannot start", func(ctx context.Context) {
		Expect(refimpl.Serve(ctx, refimpl.Config{URLs: []string{"ftp://127.0.0.1"}})).
			To(MatchError(ContainSubstring(`"ftp"`)))
		GinkgoT().Setenv(limits.EnvVar, `{"page_size":"many"}`)
		Expect(refimpl.Serve(ctx, refimpl.Config{})).To(MatchError(ContainSubstring(limits.EnvVar)))
	})

	It("binds loopback by default, and logs the URL that it serves", func(ctx context.Context) {
		log, stderr := io.Pipe()
		serving, stop := context.WithCancel(ctx)
		defer stop()
		served := make(chan error, 1)
		go func() { served <- refimpl.Serve(serving, refimpl.Config{URLs: []string{"http://:0"}, Stderr: stderr}) }()
		line, err := bufio.NewReader(log).ReadString('\n')
		Expect(err).NotTo(HaveOccurred())
		Expect(line).To(MatchRegexp(`^listening on http://127\.0\.0\.1:[1-9]\d*/mcp\n$`))
		Expect(http.Post(strings.Fields(line)[2], "application/json", strings.NewReader(initialize))).
			To(HaveHTTPBody(ContainSubstring("serverInfo")))
		stop()
		Expect(<-served).To(Succeed())
	})
})
