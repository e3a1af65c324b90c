package protocol

import "github.com/go-json-experiment/json/jsontext"

// Content is one block of a result or a message. Type says which of the other members apply.
type Content struct {
	// Type is "text", "image", "audio", "resource" or "resource_link".
	Type        string            `json:"type"`
	Text        *string           `json:"text,omitzero"`
	Data        []byte            `json:"data,omitzero"`
	MIMEType    string            `json:"mimeType,omitzero"`
	Resource    *ResourceContents `json:"resource,omitzero"`
	URI         string            `json:"uri,omitzero"`
	Name        string            `json:"name,omitzero"`
	Description string            `json:"description,omitzero"`
	Size        int64             `json:"size,omitzero"`
	Annotations *Annotations      `json:"annotations,omitzero"`
	Meta        jsontext.Value    `json:"_meta,omitzero"`
}

// Text returns a text block.
func Text(text string) Content { return Content{Type: "text", Text: &text} }

// Image returns an image block.
func Image(mimeType string, data []byte) Content {
	return Content{Type: "image", MIMEType: mimeType, Data: data}
}

// Audio returns an audio block.
func Audio(mimeType string, data []byte) Content {
	return Content{Type: "audio", MIMEType: mimeType, Data: data}
}

// Embed returns a block that holds a resource.
func Embed(contents ResourceContents) Content { return Content{Type: "resource", Resource: &contents} }

// Link returns a block that points at a resource.
func Link(to Resource) Content {
	return Content{Type: "resource_link", URI: to.URI, Name: to.Name, Description: to.Description,
		MIMEType: to.MIMEType, Size: to.Size}
}

// Annotations tell a client how to use or show content.
type Annotations struct {
	Audience     []string `json:"audience,omitzero"`
	Priority     *float64 `json:"priority,omitzero"`
	LastModified string   `json:"lastModified,omitzero"`
}

// Icon is an image that stands for a server, tool, resource or prompt.
type Icon struct {
	Src      string   `json:"src"`
	MIMEType string   `json:"mimeType,omitzero"`
	Sizes    []string `json:"sizes,omitzero"`
	Theme    string   `json:"theme,omitzero"`
}

// Message roles.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
)

// RoleMessage is one turn of a prompt.
type RoleMessage struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}
