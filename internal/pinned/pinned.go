// Package pinned tells which release of which package an interop peer is built on. It reads from the repository's root.
package pinned

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// packages gives, for the first prefix that fits a peer's name, the package that the peer is built on.
var packages = []struct{ prefix, name string }{
	{"go-sdk", "github.com/modelcontextprotocol/go-sdk"},
	{"mcp-go", "github.com/mark3labs/mcp-go"},
	{"grpc-go", "google.golang.org/grpc"},
	{"typescript-client", "@modelcontextprotocol/client"},
	{"typescript-v1", "@modelcontextprotocol/sdk"},
	{"typescript", "@modelcontextprotocol/server"},
	{"server-everything", "@modelcontextprotocol/server-everything"},
	{"ws-", "ws"},
	{"oidc-provider", "oidc-provider"},
	{"python", "mcp"},
	{"mcp-proxy", "mcp-proxy"},
	{"mcp-remote", "mcp-remote"},
	{"supergateway", "supergateway"},
	{"claude", "@anthropic-ai/claude-code"},
	{"codex", "@openai/codex"},
	{"gemini", "@google/gemini-cli"},
	{"opencode", "opencode-ai"},
	{"mcporter", "mcporter"},
}

// olderPins are the files that pin an earlier release, for a peer with "-older" in its name.
var olderPins = []string{"testdata/interop/go-sdk/older.mod", "testdata/interop/package.json"}

var pinFiles = []string{"testdata/interop/go.mod", "testdata/interop/package.json", ".ci/tools.txt",
	"testdata/interop/releases/package.json", "testdata/interop/hosts/package.json"}

// Package reads the version from where it is pinned, as a peer's own name and version are those of our test program.
func Package(peerName string) (name, version string, err error) {
	for _, candidate := range packages {
		if !strings.HasPrefix(peerName, candidate.prefix) {
			continue
		}
		files, before := pinFiles, `(?m)^[\s"]*`
		if strings.Contains(peerName, "-older") {
			files, before = olderPins, `(?:require |"npm:)`
		}
		pin := regexp.MustCompile(before + regexp.QuoteMeta(candidate.name) + `[":= @]+(v?\d[\w.+-]*)`)
		for _, path := range files {
			pins, err := os.ReadFile(path)
			if err != nil {
				return "", "", err
			}
			if found := pin.FindSubmatch(pins); found != nil {
				return candidate.name, string(found[1]), nil
			}
		}
	}
	return "", "", fmt.Errorf("%s: no pinned package is known for this peer", peerName)
}
