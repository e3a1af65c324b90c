package message

import "github.com/mcp-conform/mcp-conform/internal/lazy"

const (
	keyLabel  = `[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?`
	keyPrefix = keyLabel + `(\.` + keyLabel + `)*/`
	keyName   = `([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?`
)

var (
	// MetaKey matches a key of _meta.
	MetaKey = lazy.Regexp(`^(` + keyPrefix + `)?` + keyName + `$`)
	// ExtensionID matches the identifier of an extension, which is a key with a prefix.
	ExtensionID = lazy.Regexp(`^` + keyPrefix + keyName + `$`)
)
