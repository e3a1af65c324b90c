package protocol

import "github.com/go-json-experiment/json/jsontext"

// Implementation describes a client or a server.
type Implementation struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	WebsiteURL  string `json:"websiteUrl,omitzero"`
	Icons       []Icon `json:"icons,omitzero"`
}

// Supported marks a capability that has no settings.
type Supported struct{}

// ClientCapabilities is what a client offers. A nil member is not offered.
type ClientCapabilities struct {
	Elicitation  *ElicitationCapability    `json:"elicitation,omitzero"`
	Sampling     *SamplingCapability       `json:"sampling,omitzero"`
	Roots        *ListCapability           `json:"roots,omitzero"`
	Tasks        *CoreTasksCapability      `json:"tasks,omitzero"`
	Extensions   map[string]jsontext.Value `json:"extensions,omitempty"`
	Experimental map[string]jsontext.Value `json:"experimental,omitempty"`
}

// ElicitationCapability lists the modes of elicitation. With neither, the client offers forms.
type ElicitationCapability struct {
	Form *Supported `json:"form,omitzero"`
	URL  *Supported `json:"url,omitzero"`
}

// SamplingCapability lists the optional parts of sampling.
type SamplingCapability struct {
	Context *Supported `json:"context,omitzero"`
	Tools   *Supported `json:"tools,omitzero"`
}

// ListCapability says which changes to a list are announced.
type ListCapability struct {
	ListChanged bool `json:"listChanged,omitzero"`
	Subscribe   bool `json:"subscribe,omitzero"`
}

// ServerCapabilities is what a server offers. A nil member is not offered.
type ServerCapabilities struct {
	Tools        *ListCapability           `json:"tools,omitzero"`
	Resources    *ListCapability           `json:"resources,omitzero"`
	Prompts      *ListCapability           `json:"prompts,omitzero"`
	Completions  *Supported                `json:"completions,omitzero"`
	Logging      *Supported                `json:"logging,omitzero"`
	Tasks        *CoreTasksCapability      `json:"tasks,omitzero"`
	Extensions   map[string]jsontext.Value `json:"extensions,omitempty"`
	Experimental map[string]jsontext.Value `json:"experimental,omitempty"`
}

// RequestMeta is the _meta of a request. The legacy revisions use only ProgressToken.
type RequestMeta struct {
	ProtocolVersion    *Version            `json:"io.modelcontextprotocol/protocolVersion,omitzero"`
	ClientCapabilities *ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities,omitzero"`
	ClientInfo         *Implementation     `json:"io.modelcontextprotocol/clientInfo,omitzero"`
	LogLevel           *LogLevel           `json:"io.modelcontextprotocol/logLevel,omitzero"`
	ProgressToken      ID                  `json:"progressToken,omitzero"`
}

// Meta is the _meta of a result or a notification.
type Meta struct {
	ServerInfo     *Implementation           `json:"io.modelcontextprotocol/serverInfo,omitzero"`
	SubscriptionID ID                        `json:"io.modelcontextprotocol/subscriptionId,omitzero"`
	Other          map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // It knows this option only by its former name.
}

// The values of Result.ResultType.
const (
	ResultComplete      = "complete"
	ResultInputRequired = "input_required"
	ResultTask          = "task"
)

// Result holds what all results share, and is by itself the empty result.
type Result struct {
	// ResultType is absent in the legacy revisions.
	ResultType string `json:"resultType,omitzero"`
	Meta       Meta   `json:"_meta,omitzero"`
	*CacheHints
}

// Common gives access to the shared members of any result.
func (r *Result) Common() *Result { return r }

// The values of CacheHints.Scope.
const (
	CachePublic  = "public"
	CachePrivate = "private"
)

// CacheHints says for how long, and for whom, a result may be reused.
type CacheHints struct {
	TTLMs int64  `json:"ttlMs"`
	Scope string `json:"cacheScope"`
}

// InitializeParams opens a legacy session.
type InitializeParams struct {
	ProtocolVersion *Version            `json:"protocolVersion"`
	Capabilities    *ClientCapabilities `json:"capabilities"`
	ClientInfo      *Implementation     `json:"clientInfo"`
}

// InitializeResult answers initialize.
type InitializeResult struct {
	Result
	ProtocolVersion Version            `json:"protocolVersion"`
	Capabilities    ServerCapabilities `json:"capabilities"`
	ServerInfo      Implementation     `json:"serverInfo"`
	Instructions    string             `json:"instructions,omitzero"`
}

// DiscoverResult answers server/discover.
type DiscoverResult struct {
	Result
	SupportedVersions []Version          `json:"supportedVersions"`
	Capabilities      ServerCapabilities `json:"capabilities"`
	Instructions      string             `json:"instructions,omitzero"`
}
