package client

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	maxCacheEntries = 4096
	maxCacheBytes   = 32 << 20
	maxCacheTTL     = 24 * time.Hour
)

var cacheableMethods = []string{
	"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read",
	"skills/list", "skills/get",
}

// cache keeps results for as long as their ttlMs allows.
type cache struct {
	mu      sync.Mutex
	entries map[cacheKey]cacheEntry
	bytes   int
	// generation grows with each invalidation, so that a result which crossed one on the wire is not kept.
	generation int
}

type cacheKey struct {
	method string
	params [sha256.Size]byte
}

type cacheEntry struct {
	result  jsontext.Value
	expires time.Time
	public  bool
	owner   [sha256.Size]byte
}

// cacheSlot is where one request's result is found or kept. The zero slot holds nothing.
type cacheSlot struct {
	cache      *cache
	key        cacheKey
	credential [sha256.Size]byte
	generation int
}

func (c *cache) slotFor(r *request) cacheSlot {
	if !slices.Contains(cacheableMethods, r.method) || r.params["inputResponses"] != nil ||
		r.params["requestState"] != nil {
		return cacheSlot{}
	}
	params, err := json.Marshal([]members{r.params, r.meta}, json.Deterministic(true))
	if err != nil {
		return cacheSlot{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return cacheSlot{c, cacheKey{r.method, sha256.Sum256(params)}, sha256.Sum256([]byte(r.token)), c.generation}
}

func (s cacheSlot) get() (jsontext.Value, bool) {
	if s.cache == nil {
		return nil, false
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	entry := s.cache.entries[s.key]
	if !time.Now().Before(entry.expires) || !entry.public && entry.owner != s.credential {
		return nil, false
	}
	return entry.result.Clone(), true
}

func (s cacheSlot) put(result jsontext.Value, hints outcome, keepPrivate bool) {
	var ttlMs float64
	var scope string
	if s.cache == nil || json.Unmarshal(hints.TTLMs, &ttlMs) != nil || ttlMs <= 0 || len(result) > maxCacheBytes {
		return
	}
	public := json.Unmarshal(hints.CacheScope, &scope) == nil && scope == protocol.CachePublic
	c := s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.generation != s.generation || !public && !keepPrivate {
		return
	}
	c.remove(s.key)
	for key := range c.entries {
		if len(c.entries) < maxCacheEntries && c.bytes+len(result) <= maxCacheBytes {
			break
		}
		c.remove(key)
	}
	if c.entries == nil {
		c.entries = map[cacheKey]cacheEntry{}
	}
	ttl := time.Duration(min(ttlMs*float64(time.Millisecond), float64(maxCacheTTL)))
	c.entries[s.key] = cacheEntry{result.Clone(), time.Now().Add(ttl), public, s.credential}
	c.bytes += len(result)
}

func (c *cache) remove(key cacheKey) {
	c.bytes -= len(c.entries[key].result)
	delete(c.entries, key)
}

// forget drops the results of the methods that begin with prefix.
func (c *cache) forget(prefix string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generation++
	for key := range c.entries {
		if strings.HasPrefix(key.method, prefix) {
			c.remove(key)
		}
	}
}

// invalidate drops what a notification makes stale. An update may name a part of a resource, so it drops every read.
func (c *Client) invalidate(notification string) {
	switch notification {
	case "notifications/tools/list_changed":
		c.cache.forget("tools/")
		c.tools.forget()
	case "notifications/prompts/list_changed":
		c.cache.forget("prompts/")
	case "notifications/resources/list_changed":
		c.cache.forget("resources/")
		c.cache.forget("skills/")
	case "notifications/resources/updated":
		c.cache.forget("resources/read")
		c.cache.forget("skills/")
	}
}

// knowsCredential reports whether a request goes out with the token that was fetched for it.
// A WebSocket keeps the one with which it was opened.
func (c *Client) knowsCredential() bool {
	overWebSocket := c.endpoint != nil && strings.HasPrefix(c.endpoint.Scheme, "ws")
	return c.options.WrapHTTP == nil && (!overWebSocket || c.options.Token == nil)
}
