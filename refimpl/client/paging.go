package client

import (
	"context"
	"iter"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// listAll starts over once if the server refuses a cursor, which may have come from the cache.
func listAll[T any](
	ctx context.Context, c *Client, method string, params map[string]string, options []CallOption,
) ([]T, error) {
	collect := func() (all []T, err error) {
		for raw, err := range c.items(ctx, method, params, options) {
			var item T
			if err == nil {
				err = decode(raw, &item)
			}
			if err != nil {
				return all, err
			}
			all = append(all, item)
		}
		return all, nil
	}
	all, err := collect()
	if len(all) > 0 && rpcCode(err) == protocol.CodeInvalidParams {
		c.cache.forget(method)
		return collect()
	}
	return all, err
}

// items fetches pages as their items are wanted. Cursors are opaque, so only the count of pages ends a loop of them.
func (c *Client) items(
	ctx context.Context, method string, fixed map[string]string, options []CallOption,
) iter.Seq2[jsontext.Value, error] {
	return func(yield func(jsontext.Value, error) bool) {
		params := map[string]string{}
		maps.Copy(params, fixed)
		for range c.limit(limits.MaxAutoPages) {
			items, next, err := c.page(ctx, method, params, options)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == nil {
				return
			}
			params["cursor"] = *next
		}
		yield(nil, c.over(ErrTooManyPages, limits.MaxAutoPages))
	}
}

func (c *Client) page(
	ctx context.Context, method string, params map[string]string, options []CallOption,
) (items []jsontext.Value, next *string, err error) {
	form, known := resultForms[method]
	if !known || !strings.HasSuffix(method, "/list") && method != "resources/directory/read" {
		return nil, nil, because(ErrInvalidRequest, "%q is not a list method", method)
	}
	raw, err := c.Request(ctx, method, params, options...)
	if err != nil {
		return nil, nil, err
	}
	var page struct {
		Next *string `json:"nextCursor"`
	}
	if err := decode(raw, &page); err != nil {
		return nil, nil, err
	}
	err = decode(member(raw, form.member), &items)
	return items, page.Next, err
}
