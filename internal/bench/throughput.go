package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	callsAtOnce = 16
	loadTime    = 2 * time.Second
	tool        = "test_simple_text"
	// A rate that no round reaches keeps the buckets, which are off by default, on the path of each call.
	unreachedRate = "10000000/s"
)

// callRate loads a server and returns the calls that it served in a second.
type callRate func(server []string) (float64, error)

func (p programs) throughput() error {
	reference := []string{p.conform, "ref", "serve", "--set", "rate_limits.tool_calls=" + unreachedRate, "--set",
		"rate_limits.tool_calls_total=" + unreachedRate}
	return errors.Join(
		p.compareRates("stdio", stdioRate, reference, []string{p.goSDK}, []string{p.mcpGo}),
		p.compareRates("HTTP", httpRate, append(reference, "http://127.0.0.1:{port}/mcp"), p.goSDKOnHTTP(),
			[]string{p.mcpGo, "{port}"}))
}

func (p programs) compareRates(transport string, rate callRate, reference, goSDK, mcpGo []string) error {
	what := "Reference `tools/call` on " + transport
	byGoSDK := comparison{what: what, format: "%.0f/s", against: "go-sdk"}
	byMCPGo := comparison{what: what, format: "%.0f/s", against: "mcp-go"}
	for range p.rounds {
		var rates [3]float64
		for i, server := range [][]string{reference, goSDK, mcpGo} {
			var err error
			if rates[i], err = rate(server); err != nil {
				return fmt.Errorf("%s on %s: %w", server[0], transport, err)
			}
		}
		byGoSDK.add(rates[0], rates[1])
		byMCPGo.add(rates[0], rates[2])
	}
	byGoSDK.print()
	byMCPGo.print()
	return nil
}

func call(id int64) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"`+tool+
		`","arguments":{},"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"`+revision+`","io.modelcontextprotocol/clientCapabilities":{},`+
		`"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}}}`+"\n", id)
}

// served keeps a server from being fast by refusing.
func served(answer []byte, err error) error {
	if err == nil && (!bytes.Contains(answer, []byte(`"type":"text"`)) ||
		bytes.Contains(answer, []byte(`"isError":true`))) {
		return fmt.Errorf("a call got %q", answer)
	}
	return err
}

func stdioRate(words []string) (float64, error) {
	server := exec.Command(words[0], words[1:]...)
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return 0, err
	}
	defer end(server)
	lines := bufio.NewReader(out)
	var sent int64
	send := func() {
		sent++
		_, _ = io.WriteString(in, call(sent)) // A server that is gone shows in the read.
	}
	send()
	if err := served(lines.ReadSlice('\n')); err != nil {
		return 0, err
	}
	for range callsAtOnce {
		send()
	}
	answered, started := 0, time.Now()
	for ; time.Since(started) < loadTime; answered++ {
		if err := served(lines.ReadSlice('\n')); err != nil {
			return 0, err
		}
		send()
	}
	return float64(answered) / time.Since(started).Seconds(), nil
}

// httpRate writes its requests by hand: the client shares the cores with the server, so it has to be cheap.
func httpRate(words []string) (float64, error) {
	address, stop, err := listening(words...)
	if err != nil {
		return 0, err
	}
	defer stop()
	head := "POST /mcp HTTP/1.1\r\nHost: " + address +
		"\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n" +
		"MCP-Protocol-Version: " + revision + "\r\nMcp-Method: tools/call\r\nMcp-Name: " + tool +
		"\r\nContent-Length: %d\r\n\r\n%s"
	var callers errgroup.Group
	var calls atomic.Int64
	started := time.Now()
	for range callsAtOnce {
		callers.Go(func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			responses := bufio.NewReader(conn)
			for err == nil && time.Since(started) < loadTime {
				body := call(calls.Add(1))
				_, _ = fmt.Fprintf(conn, head, len(body), body) // As on stdio.
				var response *http.Response
				if response, err = http.ReadResponse(responses, nil); err == nil {
					err = errors.Join(served(io.ReadAll(response.Body)), response.Body.Close())
				}
			}
			return err
		})
	}
	err = callers.Wait()
	return float64(calls.Load()) / time.Since(started).Seconds(), err
}
