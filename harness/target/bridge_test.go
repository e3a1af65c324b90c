package target

import (
	"strings"
	"testing"
)

func TestRemoteHostsAreThoseThatACommandNames(t *testing.T) {
	for line, want := range map[string]string{
		"npx¦mcp-remote¦https://MCP.example.com/sse":                 "mcp.example.com",
		"proxy¦--url=wss://user:pw@mcp.example:8443/x":               "mcp.example",
		"sh¦-c¦exec proxy 'http://intranet/mcp'":                     "intranet",
		`proxy¦{"url":"https:\/\/mcp.example\/mcp"}`:                 "mcp.example",
		"proxy¦http://[2001:db8::1]:80/":                             "2001:db8::1",
		"proxy¦http://127.0.0.1@mcp.example/":                        "mcp.example",
		"ssh¦-p¦2222¦-i¦key¦bob@build¦server":                        "build",
		"socat¦-¦TCP:build:9000":                                     "build",
		"nc¦192.0.2.1¦9000":                                          "192.0.2.1",
		"proxy¦--host¦build":                                         "build",
		"proxy¦mcp.example.de:9000":                                  "mcp.example.de",
		"proxy¦mcp.example.com":                                      "mcp.example.com",
		"npx¦mcp-remote¦http://localhost:3000/mcp":                   "",
		"server¦--host¦0.0.0.0¦http://127.0.0.1:{port}/mcp¦[::1]:80": "",
		"python3¦server.py¦main:app¦sqlite:///a.db¦notes://diary":    "",
		"docker¦run¦ghcr.io/acme/server:1¦node:22":                   "",
		"uvx¦--from¦git+https://example.com/acme/notes¦notes@1.2.3":  "",
		"go¦run¦example.com/acme/notes@latest":                       "",

		"bridge¦--server¦mcp.example.com/mcp":                "mcp.example.com",
		"bridge¦--upstream¦192.0.2.5/mcp":                    "192.0.2.5",
		"bridge¦--url¦mcp.acme.app:443/mcp":                  "mcp.acme.app",
		"bridge¦--server=acme.de":                            "acme.de",
		"bridge¦mcp.acme.de":                                 "mcp.acme.de",
		"bridge¦--connect¦prodbox:8080":                      "prodbox",
		"srv¦u:p@tcp(db.example.com:3306)/prod":              "db.example.com",
		"srv¦Server=db.acme.co;Database=x":                   "db.acme.co",
		"srv¦Database=x;Data Source=tcp:db,1433":             "db",
		"srv¦postgres://u:p@db/prod":                         "db",
		"srv¦postgres://u:123/p@db.example/prod":             "db.example",
		"srv¦redis://cache":                                  "cache",
		"srv¦admin/tiger@db:1521/orcl":                       "db",
		"docker¦run¦-e¦TO=prodbox:8080¦image:1234":           "prodbox",
		"npx¦-y¦bridge¦mcp.example.com/mcp":                  "mcp.example.com",
		"python¦-m¦app.dev":                                  "",
		"dotnet¦run¦--project¦My.Server.Net":                 "",
		"docker¦run¦-i¦-p¦8080:8080¦-u¦1000:1000¦image:1234": "",
		"sh¦-c¦exec docker run --rm -e A=b image:1234":       "",
		"runner¦--server¦notes.py¦--target¦stdio¦a.test.js":  "",
		"srv¦Server=localhost;Database=x¦Data Source=a.db;":  "",
		"srv¦postgres://admin:12345/abc@localhost/db":        "",
	} {
		if got := strings.Join(Spec{Command: strings.Split(line, "¦")}.RemoteHosts(), " "); got != want {
			t.Errorf("%s names %q, want %q", line, got, want)
		}
	}
}

func TestLoadNeedsEveryRemoteHostToBeAllowed(t *testing.T) {
	spec := Spec{URL: "https://a.example/mcp", Command: []string{"proxy"}, Env: []string{"UPSTREAM=https://b.example"},
		AllowLoad: []string{"A.example"}}
	if got := spec.OffLimits(); len(got) != 1 || got[0] != "b.example" {
		t.Errorf("got %v", got)
	}
}
