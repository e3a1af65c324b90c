package hostconfig_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func inCodex(lines ...string) hostconfig.Server {
	return load("[mcp_servers.one]\n" + strings.Join(lines, "\n"))[0]
}

var _ = Describe("An entry of Codex", func() {
	const command, url = `command = "x"`, `url = "https://example.com/mcp"`

	It("has no variables", func() {
		Expect(inCodex(command, `args = ["${HOME}", "$HOME", 'C:\new', 8_080, 0x10, 1.5, true]`)).
			To(runs("x", "${HOME}", "$HOME", `C:\new`, "8080", "16", "1.5", "true"))
	})

	It("gets the variables that it lists, under its env", func() {
		GinkgoT().Setenv("BOTH", "yours")
		Expect(inCodex(command, `env = {BOTH = "own"}`,
			`env_vars = ["BOTH", {name = "TICKETS_TOKEN", source = "local"}, "UNSET_ANYWHERE"]`)).
			To(And(HaveField("Spec.Env", ConsistOf("BOTH=own", "TICKETS_TOKEN="+secret)),
				HaveField("Spec.Secrets", ContainElement(secret)), warns("UNSET_ANYWHERE")))
	})

	It("has the headers of variables over its fixed ones", func() {
		Expect(inCodex(url, `http_headers = {x-key = "fixed", X-Team = "fixed", authorization = "fixed"}`,
			`env_http_headers = {X-Key = "TICKETS_TOKEN", X-Team = "UNSET_ANYWHERE"}`,
			`bearer_token_env_var = "TICKETS_TOKEN"`)).To(And(warns("its header is left out"),
			HaveField("Spec.Header", wire.Header{{Name: "Authorization", Value: "Bearer " + secret},
				{Name: "X-Key", Value: secret}, {Name: "X-Team", Value: "fixed"}})))
	})

	DescribeTable("has a start-up timeout",
		func(lines string, want time.Duration) {
			Expect(inCodex(command, lines)).To(And(runs("x"), HaveField("StartupTimeout", want)))
		},
		Entry(nil, "startup_timeout_sec = 2.5", 2500*time.Millisecond),
		Entry(nil, "startup_timeout_ms = 20_000", 20*time.Second),
		Entry(nil, "startup_timeout_ms = 1\nstartup_timeout_sec = 3", 3*time.Second),
		Entry(nil, "startup_timeout_sec = inf", time.Duration(0)),
		Entry(nil, "startup_timeout_sec = -1", time.Duration(0)),
	)

	DescribeTable("that is broken gives its line and stops no other",
		func(lines, want string) {
			text := "[mcp_servers.a]\n" + command + "\n\n[mcp_servers.b]\n" + lines + "\n[mcp_servers.a.env]\nA = 1"
			Expect(load(text)).
				To(HaveExactElements(And(runs("x"), HaveField("Spec.Env", ConsistOf("A=1"))),
					And(fails("mcp.json: line 4: "), fails(want))))
		},
		Entry(nil, "", `either a "command" or a "url"`),
		Entry(nil, command+"\n"+command, "duplicate"),
		Entry(nil, command+"\nenv = {A = 1}\nenv.B = 2", "duplicate"),
		Entry(nil, command+"\nargs = '"+secret+"'", "/args has the wrong type"),
		Entry(nil, command+"\nenv_vars = [['"+secret+"']]", "/env_vars/0 has the wrong type"),
		Entry(nil, command+"\n[[mcp_servers.b.env_vars]]\nname = 'A'\nsource = 'remote'", "other than this machine"),
		Entry(nil, url+"\nbearer_token = '"+secret+"'", `"bearer_token" is refused`),
		Entry(nil, url+"\nbearer_token_env_var = 'UNSET_ANYWHERE'", "UNSET_ANYWHERE"),
		Entry(nil, url+"\nbearer_token_env_var = '"+secret+"'", `that "bearer_token_env_var" names has no value`),
	)
})

var _ = Describe("A config in TOML", func() {
	DescribeTable("reads the same",
		func(text string) {
			Expect(load(text)).To(ConsistOf(And(HaveField("Name", "a.b"), runs("x", "y"),
				HaveField("Spec.Env", ConsistOf("A=b")))))
		},
		Entry("inline", `mcp_servers = {"a.b" = {command = "x", args = ["y"], env.A = "b"}}`),
		Entry("with dotted keys", "[mcp_servers]\n'a.b'.command = 'x'\n'a.b'.args = ['y']\n'a.b'.env.A = 'b'"),
		Entry("with the inner table first",
			"[mcp_servers.'a.b'.env]\nA='b'\n[mcp_servers.'a.b']\ncommand='x'\nargs=['y']"),
		Entry("with comments and trailing commas",
			"# it's ours\n[ mcp_servers . \"a.b\" ] # {\ncommand = \"\"\"\nx\"\"\"\n"+
				"args = [\n'y', # one\n]\nenv = {A = \"\\u0062\",}\n[[profiles.mcp_servers]]\ncommand = 'z'"),
	)

	DescribeTable("is refused, with the place and the cause and no value,",
		func(text, want string) {
			_, err := hostconfig.Load(save("config.toml", text))
			Expect(err).To(MatchError(And(HavePrefix("config config.toml: "), MatchRegexp(want),
				Not(ContainSubstring(secret)), Not(ContainSubstring("U+")))))
		},
		Entry("without servers", "# ours\n[mcpServers.a]\ncommand = 'x'", `no server .*\[mcp_servers.NAME\]`),
		Entry("for a key that needs quotes", "a = 1\nü = 1", "line 2, column 1: not valid TOML"),
		Entry("for an unquoted value", "a = 1\nkey = "+secret, "line 2, column 7: not valid TOML"),
		Entry("for an open string", "a = 1\nkey = \""+secret+"\n", "line 2, column 22: .*new lines"),
		Entry("for a Windows path", `a = "C:\Users"`, `line 1, column \d+: .*backslash`),
		Entry("if it is cut off", "[mcp_servers.a]\nargs = [", "line 2, column 8: .*incomplete"),
		Entry("for a fence", "```toml\n[mcp_servers.a]", "line 1, column 1: not valid TOML.*fence"),
		Entry("for a server listed twice", "[mcp_servers.a]\n\n[mcp_servers.a]",
			`line 3: the server "a" is listed twice`),
		Entry("for a list of servers", "\n[[mcp_servers]]\ncommand = 'x'", "line 2: want an object that maps"),
		Entry("for too many servers", numbered(1001, "[mcp_servers.a%d]\n"), "line 1001: .*more than 1,000 servers"),
	)

	DescribeTable("loads in memory in proportion",
		func(settings func() string) {
			text := settings() + "\n[mcp_servers.one]\ncommand = 'x'"
			Expect(loadWithin(2+6*len(text)>>20, text)).To(ConsistOf(runs("x")))
		},
		Entry("with many tables",
			func() string { return numbered(300_000, "[projects.'/%d']\ntrust_level = 'trusted'\n") }),
		Entry("with brackets in strings and comments", func() string {
			noise := strings.Repeat("[{,", 260_000)
			return `a = """"` + noise + `\"""""` + "\nb = ['\\', '" + noise + "'] # " + noise
		}),
	)

	DescribeTable("is refused in bounded memory, with the place and the cause,",
		func(open, piece string, count int, end string, mebibytes int, want string) {
			_, err := loadWithin(mebibytes, open+strings.Repeat(piece, count)+end)
			Expect(err).To(MatchError(MatchRegexp(want)))
		},
		Entry("for brackets", "\na = ", "[", 240_000, "", 8, "line 2, column 1005: it is nested more than 1,000 deep"),
		Entry("for a long key", "\n[mcp_servers", ".a", 2000, "]", 8, "line 2.*nested more than 1,000 deep"),
		Entry("for a long array", "\na = [", "0,", 500_000, "]", 8, "line 2.*a setting holds more than 250,000"),
		Entry("for many keys", "[mcp_servers.a]\n", "a=1\n", 500_000, "", 64, `"mcp_servers" holds more than 250,000`),
	)
})
