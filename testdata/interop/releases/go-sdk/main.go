// Command go-sdk is a server on the defaults of the official Go SDK. It takes a port.
// Each .mod file beside it pins one release, for go build -modfile.
package main

import (
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "go-sdk-release", Version: "1"}, nil)
	http.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
