package server

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	// typeAliases maps a subtype, less any x-, to the usual name of its format.
	typeAliases = map[string]string{"jpg": "jpeg", "pjpeg": "jpeg", "apng": "png", "yml": "yaml", "md": "markdown",
		"ecmascript": "javascript", "js": "javascript", "mp3": "mpeg", "wave": "wav", "vnd.wave": "wav",
		"ms-bmp": "bmp", "vnd.microsoft.icon": "icon", "ico": "icon", "zip-compressed": "zip", "svg+xml": "svg",
		"xhtml+xml": "html", "jsonl": "ndjson", "jsonlines": "ndjson", "shellscript": "sh", "script.python": "python",
		"comma-separated-values": "csv", "m4a": "mp4", "acrobat": "pdf"}
	// signedFormats always begin with bytes that tell them apart.
	signedFormats = []string{"png", "jpeg", "gif", "webp", "pdf"}
)

func essenceOf(mediaType string) string {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

// formatOf gives one name to all spellings of a type, such as text/xml and application/xml. A generic type has none.
func formatOf(mediaType string) string {
	_, subtype, _ := strings.Cut(essenceOf(mediaType), "/")
	if subtype = strings.TrimPrefix(subtype, "x-"); slices.Contains([]string{"octet-stream", "plain", "*"}, subtype) {
		return ""
	}
	return cmp.Or(typeAliases[subtype], subtype)
}

// typesAgree also takes a type for the syntax that its suffix names, as application/ld+json is JSON.
func typesAgree(a, b string) bool {
	builtOn := func(a, b string) bool { return strings.HasSuffix(essenceOf(a), "+"+formatOf(b)) }
	return formatOf(a) == "" || formatOf(b) == "" || formatOf(a) == formatOf(b) || builtOn(a, b) || builtOn(b, a)
}

// typeFault words how the contents of a resource, or a block of media, belie their type, or returns "".
// It quotes none of the content. Bad Base64 is another case's finding.
func typeFault(contents message.JSON, listedType string) string {
	ownType := contents.Get("mimeType").Text()
	if !typesAgree(listedType, ownType) && formatOf(listedType) != "directory" {
		return fmt.Sprintf("is listed as %.60q and read as %.60q", essenceOf(listedType), essenceOf(ownType))
	}
	declared := ownType
	if formatOf(ownType) == "" && listedType != "" {
		declared = listedType
	}
	data, isText := []byte(contents.Get("text").Text()), contents.Get("text").Type() == "string"
	if !isText {
		var err error
		if data, err = base64.StdEncoding.DecodeString(contents.Get("blob").Text() + contents.Get("data").Text()); err != nil {
			return ""
		}
	}
	if fault := formatFault(formatOf(declared), data, isText); fault != "" {
		return fmt.Sprintf("is declared as %.60q, but %s", essenceOf(declared), fault)
	}
	return ""
}

func formatFault(format string, data []byte, isText bool) string {
	// A PDF may have other bytes before its header, and may be all ASCII.
	isPDF := format == "pdf" && bytes.Contains(data[:min(len(data), kib)], []byte("%PDF-"))
	sniffed := essenceOf(http.DetectContentType(data))
	switch {
	case len(data) == 0 || isPDF:
	case format == "json" || strings.HasSuffix(format, "+json"):
		// A blob may be in an encoding other than UTF-8, which has zero bytes.
		if !isJSONText(data) && (isText || !bytes.Contains(data, []byte{0})) {
			return "does not parse as JSON"
		}
	case !slices.Contains(signedFormats, format):
	case isText:
		return "comes as text and not as a blob"
	case slices.Contains(signedFormats, formatOf(sniffed)) && formatOf(sniffed) != format:
		return "its bytes are those of " + sniffed
	case formatOf(sniffed) != format:
		return "its bytes do not begin as that format does"
	}
	return ""
}

// isJSONText allows a byte-order mark, as RFC 8259 lets a parser do.
func isJSONText(data []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if decoder.SkipValue() != nil {
		return false
	}
	_, err := decoder.ReadToken()
	return errors.Is(err, io.EOF)
}
