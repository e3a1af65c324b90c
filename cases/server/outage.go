package server

import (
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// connectionFailure is what runtimes and their HTTP and database clients say when they reach no peer.
var connectionFailure = lazy.Regexp(`\b(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|` +
	`ETIMEDOUT|UnknownHostException|ConnectError)\b|(?i:fetch failed|connection refused|actively refused|no such host|` +
	`network is unreachable|no route to host|name or service not known|failure in name resolution|` +
	`nodename nor servname|getaddrinfo failed|could not resolve host|all connection attempts failed|` +
	`(unable to|could not|couldn't|failed to|cannot) connect to (https?://|(the )?(server|host|database)\b))`)

const (
	saysOutage = "said that a connection of its own failed"
	endOutage  = "make what the server needs reachable"
)

// inOutage reports an error which says that the server could not reach a service. That shows nothing of its code.
func inOutage(reply message.Reply) bool { return tellsOfOutage(errorText(reply)) }

func tellsOfOutage(text string) bool { return connectionFailure().MatchString(text) }
