package server

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// ErrNotFound is what a ResourceHandler returns for a URI that names nothing.
var ErrNotFound = errors.New("resource not found")

// errClientLacks is a missing capability in the legacy era. Its text is for the client to see.
var errClientLacks = errors.New("the client lacks a capability")

// earlyResult travels up through a handler as an error, and is then sent in place of the handler's result.
type earlyResult struct{ result result }

func (*earlyResult) Error() string {
	return "the request continues later: return this error from the handler"
}

func invalidParams(format string, args ...any) *protocol.Error {
	return protocol.Errorf(protocol.CodeInvalidParams, "Invalid params: "+format, args...)
}

func internalError() *protocol.Error {
	return protocol.Errorf(protocol.CodeInternalError, "Internal error")
}

func errorWithData(code int, message string, data any) *protocol.Error {
	encoded, err := json.Marshal(data, json.Deterministic(true))
	if err != nil {
		return internalError()
	}
	return &protocol.Error{Code: code, Message: message, Data: encoded}
}

func unsupportedVersion(requested protocol.Version) *protocol.Error {
	data := protocol.UnsupportedVersionData{Supported: protocol.Versions(), Requested: requested}
	if requested.Legacy() {
		// Offering the refused version again would send the client round in a circle.
		data.Supported = []protocol.Version{protocol.Version20260728}
	}
	return errorWithData(protocol.CodeUnsupportedVersion, "Unsupported protocol version", data)
}

// describeDecodeError names the member at fault, and none of the Go types that the decoder's own text would.
func describeDecodeError(err error) *protocol.Error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return invalidParams("wrong type of value at %s", excerpt(string(semantic.JSONPointer)))
	}
	return invalidParams("params cannot be read")
}

// publicError keeps the text of an unforeseen error in the log, since it may describe the server's insides.
func (s *Server) publicError(err error) *protocol.Error {
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return failure
	}
	if errors.Is(err, errClientLacks) {
		return protocol.Errorf(protocol.CodeInternalError, "%s", err)
	}
	s.Logger().Error("request failed", "error", err)
	return internalError()
}

// excerpt shortens a peer's text for an error or a log.
func excerpt(text string) string {
	const longest = 128
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}
