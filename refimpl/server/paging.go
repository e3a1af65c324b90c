package server

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

func listPage[T, D any](r *Request, g *registry[T], describe func(T) D) ([]D, protocol.Page, error) {
	return cutPage(r, g.snapshot(), g.last.Load(), describe)
}

// cutPage returns the page that the request's cursor asks for. Cursors are valid for one method, up to serial last.
func cutPage[T, D any](r *Request, entries []entry[T], last int64, describe func(T) D) ([]D, protocol.Page, error) {
	var page protocol.Page
	var params struct {
		Cursor string `json:"cursor"`
	}
	if err := r.decode(&params); err != nil {
		return nil, page, err
	}
	prefix := r.message.Method + "@"
	if params.Cursor != "" {
		text, undecodable := base64.RawURLEncoding.Strict().DecodeString(params.Cursor)
		digits, ours := strings.CutPrefix(string(text), prefix)
		after, err := strconv.ParseInt(digits, 10, 64)
		if undecodable != nil || !ours || err != nil || after < 1 || after > last {
			return nil, page, invalidParams("the cursor is not one of this list")
		}
		entries = entries[position(entries, after+1):]
	}
	if size := max(r.server.Limits().Int(limits.PageSize), 1); len(entries) > size {
		entries = entries[:size]
		page.NextCursor = base64.RawURLEncoding.EncodeToString(strconv.AppendInt([]byte(prefix),
			entries[size-1].serial, 10))
	}
	items := make([]D, len(entries))
	for i, held := range entries {
		items[i] = describe(held.value)
	}
	return items, page, nil
}
