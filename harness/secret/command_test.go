package secret

import (
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

func masked(words []Word) string {
	var texts []string
	for _, word := range words {
		texts = append(texts, word.Masked())
	}
	return strings.Join(texts, "¦")
}

func TestOrdinaryCommandsAreShownWhole(t *testing.T) {
	t.Setenv("GITHUB_PERSONAL_ACCESS_TOKEN", "ghp_Ab12Cd34")
	for _, line := range []string{
		"npx¦-y¦@modelcontextprotocol/server-everything@2026.8.31¦streamableHttp",
		"npx¦-y¦@upstash/context7-mcp@latest¦--transport=stdio¦--max-tokens¦4000",
		"uvx¦--from¦git+https://example.com/acme/notes¦mcp-server-sqlite¦--db-path¦~/data/notes.db",
		"docker¦run¦-i¦--rm¦-e¦GITHUB_PERSONAL_ACCESS_TOKEN¦-p¦127.0.0.1:{port}:8080¦ghcr.io/github/github-mcp-server:v1.2",
		"python3¦-S¦server.py¦exits-on-bad-line,save-takes=0.1,per-tool-auth¦{port}",
		"uvicorn¦main:app¦--host¦0.0.0.0¦--port¦{port}¦--no-auth¦stdio",
		"sh¦-c¦cd build && exec node dist/index.js --verbose",
		"env¦MODE=server¦LOG_LEVEL=debug¦./server¦http://127.0.0.1:{port}/api/v1/mcp¦unix://{dir}/mcp.sock",
		"mcp-remote¦https://example.com/mcp¦--header¦Authorization: Bearer ${TOKEN}",
		"uvx¦mcp-server-qdrant",
		"uvx¦--python¦3.12¦mcp-neo4j-cypher@0.2.4",
		"uv¦--directory¦notes¦run¦--with¦psycopg2¦fastmcp¦run",
		"npx¦-y¦-p¦typescript¦tsc",
		"pnpm¦dlx¦k8sgpt-mcp¦--viewport-size¦1280x720",
		"go¦run¦example.com/acme/k8s2mcp@a1b2c3d",
		"docker¦run¦-i¦--name¦notes¦-e¦PYTHONPATH=src:lib¦mcp/neo4j:5-jdk17",
		"java¦-Xmx512m¦-jar¦app-0.0.1-SNAPSHOT.jar¦-port¦80",
		"sh¦-c¦exec uvx mcp-server-qdrant",
		"/opt/k8s2mcp/bin/serve¦http://localhost:3000/@acme/mcp¦acme/notes@v1.2",
		"server¦--state=" + t.TempDir() + "/state.json¦--token-file¦token.txt",
	} {
		if got := masked(Judge{}.Command(strings.Split(line, "¦"))); got != line {
			t.Errorf("%s\nis shown as\n%s", line, got)
		}
	}
}

func TestWhatIsNotKnownToBeHarmlessIsHidden(t *testing.T) {
	t.Setenv("DB_PASSWORD", "tiger-lily")
	for line, want := range map[string]string{
		"--api-key¦tiger":               "--api-key¦***",
		"--password=tiger":              "--password=***",
		"-p¦tiger":                      "-p¦***",
		"-pS3cr3t":                      "-p***",
		"-pswordfish":                   "-p***",
		"hunter2":                       "***",
		"tiger-lily":                    "***",
		"admin:tiger":                   "***",
		"sk-xkqzvbnmwp":                 "***",
		"my-secret-value":               "***",
		"4111-1111-1111-1111":           "***",
		"--header¦X-Org: tiger":         "--header¦X-Org: ***",
		"-H¦Authorization:Bearer tiger": "-H¦Authorization:Bearer ***",
		`--config¦{"a":"tiger"}`:        "--config¦***",
		"postgres://bob:p@ss/w#rd@db.example/shop": "postgres://***@db.example/shop",
		"https://tiger@example.com/mcp":            "https://***@example.com/mcp",
		"https://example.com/s/Ab3dE9/mcp?k=tiger": "https://example.com/s/***/mcp?k=***",
		"https://example.com/mcp#tiger":            "https://example.com/mcp#***",
		"Server=db;Password=ti ger;Pooling=true":   "Server=db;Password=***",
		"bob:tiger@tcp(db:3306)/shop":              "***",
		"postgres://admin:12345/abc@localhost/db":  "postgres://***@localhost/db",
		"postgres://admin:2024#Winter@db/shop":     "postgres://***@db/shop",
		"postgres://admin:7?up@db:5432/shop":       "postgres://***@db:5432/shop",
		"postgres://db:5432/shop?password=ti@ger":  "postgres://***",
		"admin/tiger@localhost:1521/orcl":          "***@localhost:1521/orcl",
		"Server=db;Pwd=tiger":                      "Server=db;Pwd=***",
		"npx¦--otp¦Zk3abc¦notes":                   "npx¦--otp¦***¦notes",
		"npx¦--odd¦notes¦Zk3abc":                   "npx¦--odd¦notes¦***",
		"uvx¦notes¦Zk3abc":                         "uvx¦notes¦***",
		"-e¦SHOP=tiger":                            "-e¦SHOP=***",
		"-c¦exec server --token tiger --verbose":   "-c¦exec server --token ***",
	} {
		if got := masked(Judge{}.Command(strings.Split("server¦"+line, "¦"))[1:]); got != want {
			t.Errorf("%s is shown as %s, want %s", line, got, want)
		}
	}
}

func TestASettingIsShownOnlyIfItIsKnownToBeHarmless(t *testing.T) {
	for entry, shown := range map[string]bool{
		"PORT={port}": true, "MODE=server": true, "DEBUG=1": true, "LOG_LEVEL=notice": true, "PORT=3000": true,
		"DATA=" + t.TempDir(): true, "UPSTREAM=http://127.0.0.1:{port}/mcp": true, "AUTH=false": true,
		"PYTHONPATH=src": true, "TERM=xterm-256color": true, "LC_ALL=en_US.UTF-8": true, "OUT=./out/notes": true,
		"TERMINUS_TOKEN=tiger": false, "PROCESSOR_SECRET=tiger": false, "LC_API_KEY=tiger": false, "XDG_SHOP=tiger": false,
		"DBPW=summer/breeze": false, "SHOP=summer/breeze": false, "DB=admin/tiger@orcl": false, "pwd=tiger": false,
		"PIN=4821": false, "CODE=4821": false, "SHOP=tiger": false, "TOKEN=test": false, "MODE=Xy7zQ2": false,
	} {
		if got := (Judge{}).Setting(entry); got.hides() == shown {
			t.Errorf("%s is shown as %s", entry, got.Masked())
		}
	}
}

func TestAFirstWordThatIsNoProgramIsJudged(t *testing.T) {
	for first, want := range map[string]string{
		"API_KEY=Zk3abc":                   "API_KEY=***",
		"SHOP=tiger":                       "SHOP=***",
		"python3 server.py --token Zk3abc": "python3 server.py --token ***",
		"mcp-server-qdrant":                "mcp-server-qdrant",
	} {
		spec := target.Spec{Command: []string{first}}
		if got := masked(Judge{}.Command(spec.Command)); got != want {
			t.Errorf("%s is shown as %s, want %s", first, got, want)
		}
		if got := Of(spec).HideInSentence("cannot start " + first); got != "cannot start "+want {
			t.Errorf("the error is %s", got)
		}
	}
}

// The parts of a word must spell it, or a rerun line would run something else.
func FuzzCommand(f *testing.F) {
	f.Add("--header", "X-Key: Bearer a b")
	f.Add("", "A: 0 ")
	f.Add("-c", "exec a --token=b c")
	f.Add("", "https://a:b@c/d?e=f&g#h")
	f.Fuzz(func(t *testing.T, flag, argument string) {
		judge := Judge{}
		for _, word := range []Word{judge.Command([]string{"server", flag, argument})[2], judge.URL(argument)} {
			var spelt strings.Builder
			for _, part := range word {
				spelt.WriteString(part.Text)
			}
			if spelt.String() != argument {
				t.Fatalf("%q became %q", argument, spelt.String())
			}
		}
	})
}
