package listen

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// A packet is a kind, a 16-bit length and data. All that passes between the harness and a relay shares one
// connection, so that an exit or a signal keeps its place among the bytes.
type packetKind byte

const (
	// From the relay. The first packet is helloServer or helloChild, with the listener's secret.
	helloServer packetKind = iota
	helloChild
	stdinData
	stdinEnded
	signalled
	// These come before any input. The second has the name of a variable.
	canaryInherited
	keyInherited

	// To the relay.
	stdoutData
	stderrData
	closeStdout
	exit
	outliveInput
	ignoreSignals
	spawnChild
	pauseInput
	resumeInput
	// mark goes to the relay and comes back.
	mark
)

func writePacket(w io.Writer, kind packetKind, data []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint16([]byte{byte(kind)}, uint16(len(data))), data...))
	return err
}

func readPacket(r io.Reader) (packetKind, []byte, error) {
	var head [3]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	data := make([]byte, binary.BigEndian.Uint16(head[1:]))
	_, err := io.ReadFull(r, data)
	return packetKind(head[0]), data, err
}

// packetWriter sends a stream of bytes as packets of one kind.
type packetWriter struct {
	to   io.Writer
	kind packetKind
}

func (w packetWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, math.MaxUint16) {
		if err := writePacket(w.to, w.kind, part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
