package protocol

import "github.com/go-json-experiment/json/jsontext"

// InputRequest is a question from a server to a client: ElicitParams, SamplingParams or RootsParams.
type InputRequest interface {
	// Method names the request on the wire.
	Method() string
}

// ElicitParams asks the user to fill in a form or, with Mode "url", to visit a page.
type ElicitParams struct {
	Mode            string         `json:"mode,omitzero"`
	Message         string         `json:"message"`
	RequestedSchema jsontext.Value `json:"requestedSchema,omitzero"`
	URL             string         `json:"url,omitzero"`
	// ElicitationID is required with a URL in revision 2025-11-25 only.
	ElicitationID string `json:"elicitationId,omitzero"`
}

// Method implements InputRequest.
func (ElicitParams) Method() string { return "elicitation/create" }

// ElicitResult answers ElicitParams.
type ElicitResult struct {
	// Action is "accept", "decline" or "cancel".
	Action  string         `json:"action"`
	Content jsontext.Value `json:"content,omitzero"`
}

// SamplingParams asks the client's model for a message.
type SamplingParams struct {
	Meta             RequestMeta       `json:"_meta,omitzero"`
	Messages         []SamplingMessage `json:"messages"`
	MaxTokens        int               `json:"maxTokens"`
	SystemPrompt     string            `json:"systemPrompt,omitzero"`
	Temperature      *float64          `json:"temperature,omitzero"`
	StopSequences    []string          `json:"stopSequences,omitzero"`
	ModelPreferences jsontext.Value    `json:"modelPreferences,omitzero"`
	Tools            []Tool            `json:"tools,omitzero"`
}

// Method implements InputRequest.
func (SamplingParams) Method() string { return "sampling/createMessage" }

// SamplingMessage is one turn of a request for sampling.
type SamplingMessage struct {
	Role string `json:"role"`
	// Content is one block or an array of blocks.
	Content jsontext.Value `json:"content"`
}

// SamplingResult answers SamplingParams.
type SamplingResult struct {
	Role string `json:"role"`
	// Content is one block or an array of blocks.
	Content    jsontext.Value `json:"content"`
	Model      string         `json:"model"`
	StopReason string         `json:"stopReason,omitzero"`
}

// RootsParams asks for the client's roots.
type RootsParams struct{}

// Method implements InputRequest.
func (RootsParams) Method() string { return "roots/list" }

// RootsResult answers RootsParams.
type RootsResult struct {
	Roots []Root `json:"roots"`
}

// Root is a directory or file that the server may work in.
type Root struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitzero"`
}

// EmbeddedRequest is an InputRequest as a result or a task carries it.
type EmbeddedRequest struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`
}

// InputRequiredResult asks the client to send its request again, with answers and with the state.
type InputRequiredResult struct {
	Result
	InputRequests map[string]EmbeddedRequest `json:"inputRequests,omitempty"`
	RequestState  string                     `json:"requestState,omitzero"`
}
