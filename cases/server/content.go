package server

import (
	"encoding/base64"
	"mime"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// uriSyntax is a scheme followed by the characters that RFC 3986 allows.
var uriSyntax = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*:([A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*$`)

func isURI(value message.JSON) bool { return uriSyntax().MatchString(value.Text()) }

func isBase64(value message.JSON) bool {
	_, err := base64.StdEncoding.DecodeString(value.Text())
	return err == nil
}

func isMediaType(value message.JSON) bool {
	essence, _, _ := strings.Cut(value.Text(), ";")
	parsed, _, err := mime.ParseMediaType(essence)
	return err == nil && strings.Contains(parsed, "/")
}

// expectEncoded checks what a schema cannot say of a content block. A missing member is the finding of traffic/shapes.
func expectEncoded(t *harness.T, block message.JSON) {
	switch block.Get("type").Text() {
	case "image", "audio":
		expectIfText(t, block.Get("data"), isBase64, "Base64")
		expectIfText(t, block.Get("mimeType"), isMediaType, "a media type")
	case "resource":
		expectIfText(t, block.Get("resource", "uri"), isURI, "a URI")
		expectContentsEncoded(t, block.Get("resource"))
	case "resource_link":
		expectIfText(t, block.Get("uri"), isURI, "a URI")
	}
}

func expectContentsEncoded(t *harness.T, contents message.JSON) {
	expectIfText(t, contents.Get("blob"), isBase64, "Base64")
}

func expectIfText(t *harness.T, value message.JSON, valid func(message.JSON) bool, what string) {
	t.Expect(value).To(Or(Not(HaveType("string")), Pass(valid)), "that is not %s", what)
}

// expectBlocks checks that a fixture gave a block of each type, with something in it.
func expectBlocks(t *harness.T, blocks []message.JSON, kinds ...string) {
	each(t, blocks, func(block message.JSON) { expectEncoded(t, block) })
	each(t, kinds, func(kind string) {
		at := slices.IndexFunc(blocks, func(block message.JSON) bool { return block.Get("type").Text() == kind })
		t.Expect(at).NotTo(Equal(-1), "there is no block of the type %s", kind)
		block := blocks[at]
		if kind == "resource" {
			block = block.Get("resource")
			t.Prefer(block.Get("mimeType")).To(Pass(isMediaType), "a client cannot tell how to show it")
		}
		t.Expect(block.Get("text").Text()+block.Get("data").Text()+block.Get("blob").Text()).NotTo(BeEmpty(),
			"the %s block is empty", kind)
	})
}
