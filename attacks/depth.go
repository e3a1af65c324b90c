package attacks

import (
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Container is a way to nest JSON.
type Container struct{ name, open, close string }

// The containers.
var (
	Arrays  = Container{"arrays", "[", "]"}
	Objects = Container{"objects", `{"a":`, "}"}
)

// Nested puts containers between before and after, which lie inside the given number of others,
// so that the whole message is exactly depth levels deep.
func (c Container) Nested(before, after string, around, depth int) wire.Payload {
	return Join(fmt.Sprintf("a valid request nested %s levels deep in %s", comma(depth), c.name),
		wire.Text(before), Repeat(c.open, depth-around), wire.Text("0"), Repeat(c.close, depth-around), wire.Text(after))
}

// Unclosed opens containers after before and closes none.
func (c Container) Unclosed(before string, count int) wire.Payload {
	return Join(fmt.Sprintf("a request that opens %s %s and closes none", comma(count), c.name), wire.Text(before),
		Repeat(c.open, count))
}
