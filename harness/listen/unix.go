package listen

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

func openUnix(config Config) (Listener, error) {
	directory, err := os.MkdirTemp("", "mcp")
	if err != nil {
		return Listener{}, err
	}
	path := filepath.Join(directory, "s")
	socket, err := net.Listen("unix", path)
	if err != nil {
		_ = os.RemoveAll(directory)
		return Listener{}, err
	}
	stop := acceptAll(socket, func(ctx context.Context, conn net.Conn) {
		channel := newConnection(ctx, conn, config.Sink)
		channel.self = channel
		config.Sink.emit(Opened, channel)
		defer config.Sink.emit(Closed, channel)
		lines := lineSplitter{sink: config.Sink, channel: channel, most: config.frameBytes()}
		for buffer := make([]byte, pipeBytes); ; {
			n, err := conn.Read(buffer)
			if lines.add(buffer[:n]); err != nil {
				return
			}
		}
	})
	return Listener{Connect: map[string]any{"url": "unix://" + filepath.ToSlash(path)}, Close: func() {
		stop()
		_ = os.RemoveAll(directory)
	}}, nil
}
