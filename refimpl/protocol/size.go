package protocol

import "encoding/base64"

// ContentBytes returns about how many bytes the content of a result takes as JSON, or 0 if it is a kind without any.
func ContentBytes(result any) (bytes int) {
	switch result := result.(type) {
	case *ToolResult:
		bytes = len(result.StructuredContent)
		for i := range result.Content {
			bytes += result.Content[i].bytes()
		}
	case *ResourceResult:
		for i := range result.Contents {
			bytes += result.Contents[i].bytes()
		}
	case *PromptResult:
		for i := range result.Messages {
			bytes += result.Messages[i].Content.bytes()
		}
	case *Task:
		if result.Outcome != nil {
			bytes = ContentBytes(result.Outcome)
		}
	}
	return bytes
}

// toolListBytes spares the encoder from growing its buffer again and again for a long list.
func toolListBytes(result any) (bytes int) {
	const memberNames = len(`{"name":"","description":"","inputSchema":},`)
	if list, ok := result.(*ToolList); ok {
		for i := range list.Tools {
			tool := &list.Tools[i]
			bytes += memberNames + len(tool.Name) + len(tool.Description) + len(tool.InputSchema) + len(tool.OutputSchema)
		}
	}
	return bytes
}

func (c *Content) bytes() int {
	if c.Resource != nil {
		return c.Resource.bytes()
	}
	return textAndBinaryBytes(c.Text, c.Data)
}

func (c *ResourceContents) bytes() int { return textAndBinaryBytes(c.Text, c.Blob) }

func textAndBinaryBytes(text *string, binary []byte) int {
	bytes := base64.StdEncoding.EncodedLen(len(binary))
	if text != nil {
		bytes += len(*text)
	}
	return bytes
}
