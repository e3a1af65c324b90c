package callfile

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// content is what an answer says, without the protocol's wrapping, whose words no expectation may match.
type content struct {
	texts []string
	// documents are the structured content, and then each text that is JSON.
	documents []message.JSON
}

func contentOf(reply message.Reply) (c content) {
	if structured := reply.Result.Get("structuredContent"); structured.Exists() {
		c.documents = append(c.documents, structured)
	}
	blocks := slices.Concat(reply.Result.Get("content").Items(), reply.Result.Get("contents").Items())
	for _, m := range reply.Result.Get("messages").Items() {
		blocks = append(blocks, m.Get("content"))
	}
	for _, block := range blocks {
		if embedded := block.Get("resource"); embedded.Exists() {
			block = embedded
		}
		if block.Get("type").Text() == "resource_link" {
			c.addText(block.Get("uri"))
		}
		c.addText(block.Get("text"))
		if blob, err := base64.StdEncoding.DecodeString(block.Get("blob").Text()); err == nil && len(blob) > 0 {
			c.add(string(blob))
		}
	}
	c.addText(reply.Error.Get("message"))
	if data := reply.Error.Get("data"); data.Exists() {
		c.documents = append(c.documents, data)
	}
	// JSON is searched in one spelling too, so that it makes no difference how a server indents or escapes it.
	for _, document := range c.documents {
		plain := document.Raw.Clone()
		if plain.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) == nil {
			c.texts = append(c.texts, string(plain))
		}
	}
	return c
}

func (c *content) addText(text message.JSON) {
	if text.Type() == "string" {
		c.add(text.Text())
	}
}

func (c *content) add(text string) {
	c.texts = append(c.texts, text)
	if document := (message.JSON{Raw: []byte(strings.TrimSpace(text))}); document.Valid() {
		c.documents = append(c.documents, document)
	}
}

// opensWith allows for a prefix such as an error's code.
func (c content) opensWith(words string) bool {
	const longestPrefix = 40
	return len(c.texts) > 0 && strings.Contains(message.Excerpt(c.texts[0], longestPrefix+len(words)), words)
}

// contains also looks into the strings of JSON, where quotes and line ends are escaped.
func (c content) contains(wanted string) bool {
	return slices.ContainsFunc(c.texts, func(text string) bool { return strings.Contains(text, wanted) }) ||
		slices.ContainsFunc(c.documents, func(document message.JSON) bool {
			decoder := jsontext.NewDecoder(bytes.NewBuffer(document.Raw), jsontext.AllowDuplicateNames(true),
				jsontext.AllowInvalidUTF8(true))
			for {
				token, err := decoder.ReadToken()
				if err != nil || token.Kind() == '"' && strings.Contains(token.String(), wanted) {
					return err == nil
				}
			}
		})
}
