package listen

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const pipeBytes = 32 << 10

func openStdio(config Config) (Listener, error) {
	if len(config.Relay) == 0 {
		return Listener{}, errors.New("testing a client on stdio needs a relay command")
	}
	socket, err := config.socket()
	if err != nil {
		return Listener{}, err
	}
	secret := rand.Text()
	if config.Port != 0 {
		secret = "host" // A config that names the port must stay good for the next run.
	}
	return Listener{Connect: map[string]any{"command": slices.Concat(config.Relay,
		[]string{socket.Addr().String(), secret})},
		Close: acceptAll(socket, func(ctx context.Context, conn net.Conn) { attend(ctx, conn, secret, config) })}, nil
}

// Process is the Channel of a stdio server, with what only a process can do.
type Process struct {
	out    *outbox
	ctx    context.Context
	conn   net.Conn
	stdout *bufio.Writer
	canary atomic.Bool
	key    atomic.Pointer[string]
}

func attend(ctx context.Context, conn net.Conn, secret string, config Config) {
	reader, sink := bufio.NewReader(conn), config.Sink
	kind, data, err := readPacket(reader)
	if err != nil || string(data) != secret {
		return
	}
	p := &Process{out: newOutbox(), ctx: ctx, conn: conn,
		stdout: bufio.NewWriterSize(packetWriter{conn, stdoutData}, pipeBytes)}
	go func() { _ = p.out.run(ctx) }() // The reader reports the end of the connection.
	if kind == helloChild {
		sink.emit(Spawned, p)
	} else {
		sink.emit(Opened, p)
	}
	defer sink.emit(Closed, p)
	lines := lineSplitter{sink: sink, channel: p, most: config.frameBytes()}
	for {
		if kind, data, err = readPacket(reader); err != nil {
			return
		}
		switch kind {
		case stdinData:
			lines.add(data)
		case stdinEnded:
			sink.emit(InputEnded, p)
		case signalled:
			sink.emit(Signalled, p)
		case canaryInherited:
			p.canary.Store(true)
		case keyInherited:
			p.key.CompareAndSwap(nil, new(string(data)))
		case mark:
			sink.emit(Flushed, p)
		}
	}
}

// lineSplitter emits a Frame for each line of a byte stream.
type lineSplitter struct {
	sink    Sink
	channel Channel
	most    int
	line    []byte
}

func (l *lineSplitter) add(data []byte) {
	for part := range bytes.Lines(data) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		if len(l.line) <= l.most {
			l.line = append(l.line, text...)
		}
		if ended {
			l.sink(Event{Kind: Frame, At: time.Now(), Channel: l.channel, Data: l.line,
				Truncated: len(l.line) > l.most})
			l.line = nil
		}
	}
}

func (p *Process) order(kind packetKind) {
	p.out.add(func() error { return writePacket(p.conn, kind, nil) })
}

// HasCanary reports whether the server has inherited Canary. It is known by the first Frame.
func (p *Process) HasCanary() bool { return p.canary.Load() }

// KeyVariable names a variable in which the server has got PlaceholderKey, or is empty. It is known by the first Frame.
func (p *Process) KeyVariable() string { return *cmp.Or(p.key.Load(), new("")) }

// Head does nothing.
func (p *Process) Head(int, http.Header) {}

// Send writes a line to stdout.
func (p *Process) Send(payload wire.Payload) {
	p.out.add(func() error { return writeFramed(p.ctx, p.stdout, "", payload, "\n") })
}

// Finish is Send.
func (p *Process) Finish(payload wire.Payload) { p.Send(payload) }

// Raw writes to stdout.
func (p *Process) Raw(payload wire.Payload) {
	p.out.add(func() error { return writeFramed(p.ctx, p.stdout, "", payload, "") })
}

// End does nothing.
func (p *Process) End() {}

// Drop exits with status 1.
func (p *Process) Drop() { p.order(exit) }

// Mark asks for a Flushed event, which comes when the process has done all that it was told before.
func (p *Process) Mark() { p.order(mark) }

// Stderr writes to stderr. Later output waits for it, as in a server with one thread.
func (p *Process) Stderr(payload wire.Payload) {
	p.out.add(func() error {
		return writeFramed(p.ctx, bufio.NewWriterSize(packetWriter{p.conn, stderrData}, pipeBytes), "", payload, "")
	})
}

// CloseStdout ends the output of a process that keeps running.
func (p *Process) CloseStdout() { p.order(closeStdout) }

// OutliveInput keeps the process running after its input has ended.
func (p *Process) OutliveInput() { p.order(outliveInput) }

// IgnoreSignals keeps the process running until it is killed.
func (p *Process) IgnoreSignals() { p.order(ignoreSignals) }

// SpawnChild starts a child that holds none of the standard streams and ends on any signal.
func (p *Process) SpawnChild() { p.order(spawnChild) }

// PauseInput has the server stop reading its stdin, after the read that is under way.
func (p *Process) PauseInput() { p.order(pauseInput) }

// ResumeInput ends a pause.
func (p *Process) ResumeInput() { p.order(resumeInput) }
