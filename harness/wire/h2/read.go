package h2

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// What is kept of a hostile server's output.
const (
	maxHeaderListBytes = 1 << 20
	maxBodyBytes       = 4 << 10
	maxOwedFrames      = 64
	maxSettings        = 64
)

var errNoGreeting = errors.New("the answer is not HTTP/2")

func (c *Conn) read() error {
	input := bufio.NewReader(c.socket)
	const typeOffset = 3
	if start, err := input.Peek(typeOffset + 1); err != nil {
		return err
	} else if http2.FrameType(start[typeOffset]) != http2.FrameSettings {
		return errNoGreeting
	}
	framer := http2.NewFramer(nil, input)
	framer.SetMaxReadFrameSize(FrameBytes)
	framer.ReadMetaHeaders, framer.MaxHeaderListSize = hpack.NewDecoder(TableBytes, nil), maxHeaderListBytes
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return err
		}
		c.options.Log("received", describeHeader(frame.Header())+detail(frame))
		c.update(func() { c.record(frame) })
	}
}

func detail(frame http2.Frame) (text string) {
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		for i := range min(frame.NumSettings(), maxSettings) {
			text += " " + frame.Setting(i).String()
		}
	case *http2.MetaHeadersFrame:
		for _, field := range frame.Fields {
			if slices.Contains([]string{":status", "grpc-status", "grpc-message"}, field.Name) && len(text) < maxBodyBytes {
				text += " " + field.Name + "=" + field.Value
			}
		}
	case *http2.WindowUpdateFrame:
		return fmt.Sprintf(" +%d", frame.Increment)
	case *http2.RSTStreamFrame:
		return " " + frame.ErrCode.String()
	case *http2.GoAwayFrame:
		return fmt.Sprintf(" %s last=%d %s", frame.ErrCode, frame.LastStreamID, frame.DebugData())
	}
	return text
}

func (c *Conn) record(frame http2.Frame) {
	s := c.streams[frame.Header().StreamID]
	if s == nil {
		s = &Stream{}
	}
	state, response := &c.state, &s.response
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		c.recordSettings(frame)
	case *http2.PingFrame:
		if frame.IsAck() {
			state.pong = frame.Data
		} else {
			c.owe(Frame{Type: http2.FramePing, Flags: http2.FlagPingAck, Payload: slices.Clone(frame.Data[:])})
		}
	case *http2.WindowUpdateFrame:
		if s.credit += int(frame.Increment); frame.StreamID == 0 {
			state.Window += int(frame.Increment)
			state.PeakWindow = max(state.PeakWindow, state.Window)
		}
	case *http2.GoAwayFrame:
		if state.lastServed = frame.LastStreamID; state.GoAway == http2.ErrCodeNo {
			state.WentAway, state.GoAway = true, frame.ErrCode
		}
	case *http2.RSTStreamFrame:
		if frame.ErrCode != http2.ErrCodeNo {
			state.Resets, state.LastReset = state.Resets+1, frame.ErrCode
		}
		if !response.Reset {
			response.Reset, response.Code = true, frame.ErrCode
		}
	case *http2.MetaHeadersFrame:
		if status, err := strconv.Atoi(frame.PseudoValue("status")); err == nil && status >= 200 {
			response.Status = status
		}
		for _, field := range frame.RegularFields() {
			if code, err := strconv.Atoi(field.Value); field.Name == "grpc-status" && err == nil {
				response.GRPCStatus = strconv.Itoa(code)
			}
		}
		response.Ended = response.Ended || frame.StreamEnded()
	case *http2.DataFrame:
		data := frame.Data()
		response.Body += string(data[:min(len(data), maxBodyBytes-len(response.Body))])
		response.BodyBytes += len(data)
		response.Ended = response.Ended || frame.StreamEnded()
	}
}

func (c *Conn) recordSettings(frame *http2.SettingsFrame) {
	if frame.IsAck() {
		c.state.Acknowledged = true
		return
	}
	if !c.state.Greeted {
		c.state.Greeted, c.state.settings = true, map[http2.SettingID]uint32{}
	}
	for i := range frame.NumSettings() {
		if setting := frame.Setting(i); setting.ID < maxSettings {
			c.state.settings[setting.ID] = setting.Val
		}
	}
	c.owe(Frame{Type: http2.FrameSettings, Flags: http2.FlagSettingsAck})
}

func (c *Conn) owe(frame Frame) {
	if len(c.owed) < maxOwedFrames {
		c.owed = append(c.owed, frame)
	}
}
