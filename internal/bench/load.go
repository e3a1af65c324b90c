package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	callsAtOnce   = 16
	loadTime      = 2 * time.Second
	longestAnswer = 2 * mebibyte
)

// workload is one request, which is sent again and again.
type workload struct {
	what, method, tool string
	// An answer has the mark and the size, so that no server is fast by refusing or cutting.
	mark       string
	leastBytes int
}

// served is what a server did under a workload.
type served struct {
	answers            int64
	elapsed, processor time.Duration
}

func (s served) rate() float64 { return float64(s.answers) / s.elapsed.Seconds() }

func (s served) microsecondsEach() float64 {
	return float64(s.processor.Microseconds()) / float64(s.answers)
}

func (w workload) request(id int64) string {
	named := ""
	if w.tool != "" {
		named = `"name":"` + w.tool + `","arguments":{},`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":{%s"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"`+revision+`","io.modelcontextprotocol/clientCapabilities":{},`+
		`"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}}}`+"\n", id, w.method, named)
}

func (w workload) check(answer []byte, err error) error {
	start := answer[:min(len(answer), 1000)]
	if err == nil && (len(answer) < w.leastBytes || !bytes.Contains(start, []byte(w.mark)) || bytes.Contains(start, []byte(`"isError":true`))) {
		return fmt.Errorf("a request got %d bytes: %q", len(answer), start)
	}
	return err
}

func (w workload) onStdio(words []string) (done served, _ error) {
	server := exec.Command(words[0], words[1:]...)
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return done, err
	}
	defer end(server)
	lines, requests := bufio.NewReaderSize(out, longestAnswer), bufio.NewWriter(in)
	var sent int64
	send := func() {
		sent++
		_, _ = requests.WriteString(w.request(sent)) // A server that is gone shows in the read.
	}
	// The client shares the cores with the server, so the answers of one read are followed up in one write.
	receive := func() error {
		if held, _ := lines.Peek(lines.Buffered()); bytes.IndexByte(held, '\n') < 0 {
			_ = requests.Flush()
		}
		return w.check(lines.ReadSlice('\n'))
	}
	send()
	if err := receive(); err != nil {
		return done, err
	}
	before, started := processorTime(server), time.Now()
	for range callsAtOnce {
		send()
	}
	for ; time.Since(started) < loadTime; done.answers++ {
		if err := receive(); err != nil {
			return done, err
		}
		send()
	}
	return served{done.answers, time.Since(started), processorTime(server) - before}, nil
}

// onHTTP writes its requests by hand: the client shares the cores with the server, so it has to be cheap.
func (w workload) onHTTP(words []string) (served, error) {
	address, server, err := listening(words...)
	if err != nil {
		return served{}, err
	}
	defer end(server)
	head := "POST /mcp HTTP/1.1\r\nHost: " + address +
		"\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n" +
		"MCP-Protocol-Version: " + revision + "\r\nMcp-Method: " + w.method
	if w.tool != "" {
		head += "\r\nMcp-Name: " + w.tool
	}
	var callers errgroup.Group
	var calls atomic.Int64
	before, started := processorTime(server), time.Now()
	for range callsAtOnce {
		callers.Go(func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			responses := bufio.NewReader(conn)
			var answer bytes.Buffer
			for err == nil && time.Since(started) < loadTime {
				body := w.request(calls.Add(1))
				_, _ = fmt.Fprintf(conn, "%s\r\nContent-Length: %d\r\n\r\n%s", head, len(body), body) // As on stdio.
				var response *http.Response
				if response, err = http.ReadResponse(responses, nil); err == nil {
					answer.Reset()
					_, err = answer.ReadFrom(response.Body)
					err = cmp.Or(w.check(answer.Bytes(), err), response.Body.Close())
				}
			}
			return err
		})
	}
	err = callers.Wait()
	return served{calls.Load(), time.Since(started), processorTime(server) - before}, err
}
