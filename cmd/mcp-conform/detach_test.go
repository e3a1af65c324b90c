package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

const rerunStart = "mcp-conform server --run a/b "

func detached(result reports.Result, setup reports.Setup, rest string) reports.Target {
	result.Verdict, result.Reproduce = reports.Fail, rerunStart+rest
	if result.Case == "" {
		result.Case = "a/b"
	}
	sent := reports.Target{Name: rest, Setup: setup, Results: []reports.Result{result}}
	detach(&sent)
	return sent
}

var _ = Describe("The rerun line of an extract", func() {
	var none reports.Setup
	plain, limited := reports.Result{Transport: "stdio"}, reports.Result{Rows: []string{"row"}}

	DescribeTable("needs no file of the sender's",
		func(result reports.Result, setup reports.Setup, given, want, supply string) {
			got := detached(result, setup, given).Results[0]
			Expect(got.Reproduce).To(Equal(rerunStart + want))
			Expect(got.Supply).To(MatchRegexp(supply))
		},
		Entry("none", plain, none, "--seed=2 -- npx -y a@1 --config x", "--seed=2 -- npx -y a@1 --config x", "^$"),
		Entry("those that cannot bear", plain, none, "--cwd='/a b' --hosts=h --limits=l -- npx a", "-- npx a", "^$"),
		Entry("the reference's limits", limited, none, "--limits=reference -- npx a", "--limits=reference -- npx a", "^$"),
		Entry("limits that were not recorded", limited, none, "--limits=l -- npx a",
			`--limits "${LIMITS_FILE:?}" -- npx a`, "^Set LIMITS_FILE"),
		Entry("hosts", reports.Result{Kind: reports.Budget}, none, "--hosts=h -- npx a",
			`--hosts "${HOSTS_FILE:?}" -- npx a`, "^Set HOSTS_FILE"),
		Entry("a step", reports.Result{Case: "calls/x"}, none, "--calls=c -- npx a",
			`--calls "${CALLS_FILE:?}" -- npx a`, "^Set CALLS_FILE"),
		Entry("other steps", plain, none, "--calls=c --skip calls/x -- npx a", "-- npx a", "with --call"),
		Entry("certificates and secrets", plain, none, "--ca=ca.pem --header 'X-Key: @k' --other-token=@t https://a.example",
			`--ca "${CA_FILE:?}" --header 'X-Key: '"${X_KEY:?}" --other-token "${OTHER_TOKEN:?}" https://a.example`,
			"^Set CA_FILE.* in X_KEY, OTHER_TOKEN.$"),
		Entry("absolute paths", plain, none, `--env DB=/home/ann/a.db -- /opt/bin/node 'C:\Users\ann b\s.js' /home/ann`,
			`--env DB="${LOCAL_PATH:?}" -- node "${LOCAL_PATH_2:?}" "${LOCAL_PATH_3:?}"`,
			`path to a.db. .* path to s.js. Set LOCAL_PATH_3 to a path on your machine. Put your own`),
		Entry("the path of the URL", plain, none, "http://127.0.0.1:1/v1/mcp -- npx a --at /v1/mcp",
			"http://127.0.0.1:1/v1/mcp -- npx a --at /v1/mcp", "^$"),
		Entry("a relative path", plain, none, "-- npx a ./data", "-- npx a ./data", "^Put your own"),
		Entry("a local address", plain, none, "http://localhost:1/mcp", "http://localhost:1/mcp", "^Start the server"),
		Entry("an entry", plain, reports.Setup{Arguments: "-- uvx a", EnvFile: true},
			"--allow-load other --ca=c --inherit-env=true --seed=2 --config mcp.json -- -own", "--seed=2 -- uvx a", "--env"),
		Entry("an entry with TLS", reports.Result{}, reports.Setup{Arguments: "https://a.example"},
			"--insecure=true --config mcp.json own", "--insecure=true https://a.example", "^$"),
		Entry("an entry that was not recorded", plain, none, "--config mcp.json own",
			`-- sh -c "${SERVER_COMMAND:?}"`, "^Set SERVER_COMMAND [^.]*.$"),
	)

	DescribeTable("tells the package",
		func(command, want string) { Expect(detached(plain, none, "-- "+command).Package).To(Equal(want)) },
		Entry(nil, "npx -y @a/server@1.2.3 stdio", "@a/server@1.2.3"),
		Entry(nil, "uvx --with extra a==2.0", "a==2.0"),
		Entry(nil, "docker run -i --rm ghcr.io/a/b:1.4", "ghcr.io/a/b:1.4"),
		Entry(nil, "node /x/node_modules/@a/b/dist/index.js", "@a/b"),
		Entry(nil, "npx tsx src/server.ts", ""),
		Entry(nil, "uv run server.py", ""),
	)

	It("leaves the sender's folders out of the target's name", func() {
		Expect(detached(plain, none, "node /home/ann/s.js /home/ann").Name).To(Equal("node …/s.js …"))
	})

	It("has limits that load as they were declared", func() {
		path := filepath.Join(GinkgoT().TempDir(), "limits")
		declared, err := limits.Values{}.Set("rate_limits.tool_calls", "5/90s burst 10")
		Expect(err).NotTo(HaveOccurred())
		for _, id := range limits.Reference().IDs() {
			values := limits.Values{}.WithInt(id, limits.Reference().Int(id))
			if row, _ := limits.Lookup(id); row.Unit == limits.Time {
				values = limits.Values{}.WithDuration(id, limits.Reference().Duration(id))
			}
			values = values.Merge(declared)
			Expect(os.WriteFile(path, []byte(limitsLine(values)), 0o600)).To(Succeed())
			Expect(limits.Load(path)).To(Equal(values), string(id))
		}
	})

	It("hides what a config took from a variable, and a header that looks like a file", func() {
		spec := target.Spec{Command: []string{"npx", "a", "--database", "production"}, Secrets: []string{"production"}}
		Expect(entrySetup(spec, false).Arguments).To(And(HavePrefix("-- npx a --database"), Not(ContainSubstring("production"))))
		spec = target.Spec{URL: "https://a.example"}
		spec.Header.Add("X-Key", "@hunter2")
		Expect(entrySetup(spec, false).Arguments).To(Equal(`--header 'X-Key: '"${X_KEY:?}" https://a.example`))
	})
})
