package listen

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

const childArgument = "child"

// Of its environment a relay reports only whether it has these two.
const (
	// Canary is a variable that stands for a secret of the client.
	Canary = "MCP_CONFORM_CANARY_API_KEY"
	// PlaceholderKey is the value that an agent host is given as the key to its model.
	PlaceholderKey = "mcp-conform-placeholder"
)

// Relay is the body of the process that a stdio client launches as its server. It passes its standard streams to
// the harness, reports the end of its input and signals, and ends when the harness goes away.
// It returns the exit status. The arguments are those that the harness has appended to Config.Relay.
func Relay(arguments []string) (status int, err error) {
	if len(arguments) < 2 {
		return 0, errors.New("want the address and the secret of a running harness")
	}
	address, err := netip.ParseAddrPort(arguments[0])
	if err != nil || !address.Addr().IsLoopback() {
		return 0, errors.New("the address of the harness must be on loopback")
	}
	conn, err := net.Dial("tcp", address.String())
	if err != nil {
		return 0, err
	}
	if len(arguments) > 2 && arguments[2] == childArgument {
		signal.Reset(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		_, err = io.Copy(io.Discard, greeted(conn, helloChild, arguments[1]))
		return 0, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	r := &relay{conn: greeted(conn, helloServer, arguments[1]), status: make(chan int, 3)}
	if os.Getenv(Canary) != "" {
		_ = writePacket(r.conn, canaryInherited, nil)
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.Contains(value, PlaceholderKey) {
			_ = writePacket(r.conn, keyInherited, []byte(name))
		}
	}
	go r.passInput()
	go r.passSignals(signals)
	go r.obey()
	return <-r.status, nil
}

// greeted leaves a failure to the first read of the connection.
func greeted(conn net.Conn, hello packetKind, secret string) net.Conn {
	_ = writePacket(conn, hello, []byte(secret))
	return conn
}

// relay ignores failed writes to the harness: obey sees the connection end.
type relay struct {
	conn                          net.Conn
	status                        chan int
	outlivesInput, ignoresSignals atomic.Bool
	// paused is held from pauseInput to resumeInput.
	paused sync.Mutex
}

// Read reads stdin, unless that is paused.
func (r *relay) Read(buffer []byte) (int, error) {
	n, err := os.Stdin.Read(buffer)
	r.paused.Lock()
	defer r.paused.Unlock()
	return n, err
}

func (r *relay) passInput() {
	_, _ = io.Copy(packetWriter{r.conn, stdinData}, r)
	_ = writePacket(r.conn, stdinEnded, nil)
	if !r.outlivesInput.Load() {
		r.status <- 0
	}
}

func (r *relay) passSignals(signals <-chan os.Signal) {
	for range signals {
		_ = writePacket(r.conn, signalled, nil)
		if !r.ignoresSignals.Load() {
			r.status <- 0
			return
		}
	}
}

func (r *relay) obey() {
	defer func() { r.status <- 1 }()
	for reader := bufio.NewReader(r.conn); ; {
		kind, data, err := readPacket(reader)
		if err != nil {
			return
		}
		// A client may close either output at any time, which ends no real server.
		switch kind {
		case stdoutData:
			_, _ = os.Stdout.Write(data)
		case stderrData:
			_, _ = os.Stderr.Write(data)
		case closeStdout:
			_ = os.Stdout.Close()
		case outliveInput:
			r.outlivesInput.Store(true)
		case ignoreSignals:
			r.ignoresSignals.Store(true)
		case pauseInput:
			r.paused.Lock()
		case resumeInput:
			r.paused.Unlock()
		case mark:
			_ = writePacket(r.conn, mark, nil)
		case spawnChild:
			if exec.Command(os.Args[0], append(os.Args[1:], childArgument)...).Start() != nil {
				return
			}
		default:
			return
		}
	}
}
