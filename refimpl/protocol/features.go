package protocol

import "github.com/go-json-experiment/json/jsontext"

// Page holds what the results of list requests share.
type Page struct {
	Result
	NextCursor string `json:"nextCursor,omitzero"`
}

// Tool describes a function that a model can call.
type Tool struct {
	Name         string           `json:"name"`
	Title        string           `json:"title,omitzero"`
	Description  string           `json:"description,omitzero"`
	InputSchema  jsontext.Value   `json:"inputSchema"`
	OutputSchema jsontext.Value   `json:"outputSchema,omitzero"`
	Annotations  *ToolAnnotations `json:"annotations,omitzero"`
	// Execution is listed in revision 2025-11-25 only.
	Execution *ToolExecution `json:"execution,omitzero"`
	Icons     []Icon         `json:"icons,omitzero"`
	Meta      jsontext.Value `json:"_meta,omitzero"`
}

// ToolAnnotations are hints about what a tool does.
type ToolAnnotations struct {
	ReadOnlyHint    *bool `json:"readOnlyHint,omitzero"`
	DestructiveHint *bool `json:"destructiveHint,omitzero"`
	IdempotentHint  *bool `json:"idempotentHint,omitzero"`
	OpenWorldHint   *bool `json:"openWorldHint,omitzero"`
}

// ToolList answers tools/list.
type ToolList struct {
	Page
	Tools []Tool `json:"tools"`
}

// ToolResult answers tools/call.
type ToolResult struct {
	Result
	Content           []Content      `json:"content"`
	StructuredContent jsontext.Value `json:"structuredContent,omitzero"`
	IsError           bool           `json:"isError,omitzero"`
}

// Resource describes data that a client can read.
type Resource struct {
	URI         string         `json:"uri"`
	Name        string         `json:"name"`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description,omitzero"`
	MIMEType    string         `json:"mimeType,omitzero"`
	Size        int64          `json:"size,omitzero"`
	Annotations *Annotations   `json:"annotations,omitzero"`
	Icons       []Icon         `json:"icons,omitzero"`
	Meta        jsontext.Value `json:"_meta,omitzero"`
}

// ResourceList answers resources/list and resources/directory/read.
type ResourceList struct {
	Page
	Resources []Resource `json:"resources"`
}

// ResourceTemplate describes a family of resources by an RFC 6570 template.
type ResourceTemplate struct {
	URITemplate string         `json:"uriTemplate"`
	Name        string         `json:"name"`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description,omitzero"`
	MIMEType    string         `json:"mimeType,omitzero"`
	Annotations *Annotations   `json:"annotations,omitzero"`
	Icons       []Icon         `json:"icons,omitzero"`
	Meta        jsontext.Value `json:"_meta,omitzero"`
}

// ResourceTemplateList answers resources/templates/list.
type ResourceTemplateList struct {
	Page
	ResourceTemplates []ResourceTemplate `json:"resourceTemplates"`
}

// ResourceContents holds either Text or Blob.
type ResourceContents struct {
	URI      string         `json:"uri"`
	MIMEType string         `json:"mimeType,omitzero"`
	Text     *string        `json:"text,omitzero"`
	Blob     []byte         `json:"blob,omitzero"`
	Meta     jsontext.Value `json:"_meta,omitzero"`
}

// ResourceResult answers resources/read.
type ResourceResult struct {
	Result
	Contents []ResourceContents `json:"contents"`
}

// Prompt describes a message template.
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Arguments   []PromptArgument `json:"arguments,omitzero"`
	Icons       []Icon           `json:"icons,omitzero"`
	Meta        jsontext.Value   `json:"_meta,omitzero"`
}

// PromptArgument describes one argument of a prompt.
type PromptArgument struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required,omitzero"`
}

// PromptList answers prompts/list.
type PromptList struct {
	Page
	Prompts []Prompt `json:"prompts"`
}

// PromptResult answers prompts/get.
type PromptResult struct {
	Result
	Description string        `json:"description,omitzero"`
	Messages    []RoleMessage `json:"messages"`
}

// CompleteResult answers completion/complete.
type CompleteResult struct {
	Result
	Completion Completion `json:"completion"`
}

// Completion holds the first of Total suggestions.
type Completion struct {
	Values  []string `json:"values"`
	Total   int      `json:"total"`
	HasMore bool     `json:"hasMore"`
}
