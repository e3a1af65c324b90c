package protocol

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// The error codes.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternalError  = -32603

	// CodeResourceNotFound belongs to the legacy revisions; later ones use CodeInvalidParams.
	CodeResourceNotFound   = -32002
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
	// CodeURLElicitationRequired is that of revision 2025-11-25 only.
	CodeURLElicitationRequired = -32042

	// CodeRateLimited is not part of MCP, and so lies outside the range that JSON-RPC reserves.
	CodeRateLimited = -31429
)

// Error is a JSON-RPC error object.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

// Errorf returns an error without data.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// UnsupportedVersionData is the data of CodeUnsupportedVersion.
type UnsupportedVersionData struct {
	Supported []Version `json:"supported"`
	Requested Version   `json:"requested"`
}

// MissingCapabilityData is the data of CodeMissingCapability.
type MissingCapabilityData struct {
	RequiredCapabilities ClientCapabilities `json:"requiredCapabilities"`
}

// RateLimitedData is the data of CodeRateLimited.
type RateLimitedData struct {
	Reason       string `json:"reason"`
	RetryAfterMs int64  `json:"retryAfterMs"`
	// Limit names the bucket that was empty: "caller", "tool" or "total".
	Limit string `json:"limit"`
}
