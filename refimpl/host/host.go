// Package host is a small agent host on the reference client, for testing the cases about hosts. It offers the tools of
// its servers to a model, and makes the calls that the model asks for without asking anyone.
package host

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Recipe says how the harness runs this host; see docs/hosts.md.
//
//go:embed recipe.yaml
var Recipe []byte

// KeyVariable holds the key to the model.
const KeyVariable = "MODEL_API_KEY"

// Config is the host's config file.
type Config struct {
	// Model is the base URL of an API like Anthropic's Messages.
	Model   string   `json:"model"`
	Servers []Server `json:"servers"`

	// Client is what each connection starts from, and HTTP carries the requests to the model.
	Client client.Options `json:"-"`
	HTTP   *http.Client   `json:"-"`
}

// Server has a URL or a command.
type Server struct {
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	Command []string `json:"command"`
}

// ReadConfig reads a file of JSON.
func ReadConfig(path string) (config Config, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	config.HTTP = http.DefaultClient
	return config, err
}

// Run holds one conversation, until the model asks for no more tools. It goes on without a server that fails.
func Run(ctx context.Context, config Config) error {
	connections := make([]connection, len(config.Servers))
	each(connections, func(i int, c *connection) {
		if err := c.open(ctx, config.Servers[i], config.Client); err != nil {
			_, _ = fmt.Fprintf(os.Stderr, "%s is left out: %v\n", config.Servers[i].Name, err)
		}
	})
	defer each(connections, func(_ int, c *connection) {
		if c.client != nil {
			c.client.Close()
		}
	})
	return converse(ctx, config, offer(connections))
}

// each works on all items at once.
func each[Item any](items []Item, work func(int, *Item)) {
	var working sync.WaitGroup
	for i := range items {
		working.Go(func() { work(i, &items[i]) })
	}
	working.Wait()
}

type connection struct {
	name   string
	client *client.Client
	tools  []protocol.Tool
}

func (c *connection) open(ctx context.Context, server Server, options client.Options) (err error) {
	// There is no user to fill in a form.
	options.Elicit = func(context.Context, protocol.ElicitParams) (protocol.ElicitResult, error) {
		return protocol.ElicitResult{Action: "decline"}, nil
	}
	if c.name = server.Name; server.URL != "" {
		c.client, err = client.Dial(ctx, server.URL, options)
	} else {
		c.client, err = client.Launch(ctx, client.Command{Args: server.Command, Env: client.BasicEnv()}, options)
	}
	if err == nil {
		c.tools, err = c.client.ListTools(ctx)
	}
	return err
}
