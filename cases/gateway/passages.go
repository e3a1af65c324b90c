package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/shape"
)

// passage is what has become of messages that are like one of the upstream's items.
type passage struct {
	// up are the changes on the way to the upstream, and down those on the way to the client.
	up, down []change
	// reached is set if any request has come as far as the upstream.
	reached bool
}

// definitions compares each list's item that has the marker.
func definitions(t *harness.T, like gateway.Marker) (changes []change) {
	for _, list := range gateway.Lists {
		listing, offered := listed(t, t.Open(), list)
		if !offered || !slices.ContainsFunc(listing.Items, gateway.Plain.Marks) {
			continue
		}
		i := slices.IndexFunc(listing.Items, like.Marks)
		if i < 0 {
			changes = append(changes, lost(listing.Pages[0].Message, "%s lacks the item %s", list.Method, like)...)
			continue
		}
		sent, arrived := list.Item(t.Gateway().Shared(), like), listing.Items[i]
		for _, schema := range []string{"inputSchema", "outputSchema"} {
			if sent[schema] != nil && !strings.Contains(string(arrived.Get(schema).Raw), `"$ref"`) {
				sent[schema] = gateway.Schema(true)
			}
		}
		changes = append(changes, compare("an item of "+list.Method, sent, arrived, listing.Pages[0].Message)...)
	}
	return changes
}

// addressed gives the params by which each method that a gateway passes on names the plain item. An item that is not
// offered is "".
func addressed(tool, prompt, uri string, completes bool) map[string]object {
	all := map[string]object{"tools/call": {"name": tool, "arguments": object{"note": "some note"}}}
	if uri != "" {
		all["resources/read"] = object{"uri": uri}
	}
	if prompt != "" {
		all["prompts/get"] = object{"name": prompt, "arguments": object{"topic": "some topic"}}
	}
	if prompt != "" && completes {
		all["completion/complete"] = object{"ref": object{"type": "ref/prompt", "name": prompt},
			"argument": object{"name": "topic", "value": "so"}}
	}
	return all
}

var passedOn = []string{"tools/call", "prompts/get", "resources/read", "completion/complete"}

// requests sends each method with all its params, and has the upstream answer with all that its result may hold.
func requests(t *harness.T, like gateway.Marker) (p passage) {
	const plain = string(gateway.Plain)
	revision, profile := string(t.Gateway().Shared()), t.Server().Profile()
	given := addressed(t.Gateway().PlainTool, find(t, t.Open(), gateway.Prompts, gateway.Plain).Get("name").Text(),
		find(t, t.Open(), gateway.Resources, gateway.Plain).Get("uri").Text(), profile.Declares("completions"))
	meant := addressed(plain, plain, gateway.Plain.URI(), true)
	for _, method := range passedOn {
		if given[method] == nil {
			continue
		}
		params := shape.ParamsExamples(revision, method, gateway.Recipe(like, given[method]))[0]
		for _, result := range shape.ResultExamples(revision, method, gateway.Recipe(like, nil)) {
			p.add(exchange(t, method, params, message.With(params, meant[method]), result))
		}
	}
	return p
}

func (p *passage) add(more passage) {
	p.up, p.down, p.reached = append(p.up, more.up...), append(p.down, more.down...), p.reached || more.reached
}

// requireReached skips a case that has had no result to judge.
func (p passage) requireReached(t *harness.T) {
	if !p.reached {
		t.Skip("no request reached the upstream; see gateway/fidelity/params")
	}
}

// exchange sends one request through the gateway, whose params should arrive as meant, and one result back. A cache may
// answer in the upstream's place.
func exchange(t *harness.T, method string, params, meant, result object) (p passage) {
	call := t.Gateway().Hold(t.Open(), requestWith(t, method, params))
	if call.Behind == nil {
		if reply := call.AwaitFor(0); reply.Outcome != message.Served || reply.ToolFailed() {
			p.up = lost(reply.Message, "%s did not reach the upstream, and got %s", method, reply)
		}
		return p
	}
	up := comparison{what: "the params of " + method, evidence: call.Behind.Message, upward: true}
	p.reached, p.up = true, up.between(meant, call.Behind.Params)
	call.Behind.Reply(result)
	if reply := call.Await(); reply.Outcome == message.Served {
		p.down = compare("the result of "+method, result, reply.Result, reply.Message)
	} else {
		p.down = lost(reply.Message, "the upstream answered %s with a result, and the client got %s", method, reply)
	}
	return p
}

// requestWith keeps the _meta that the revision requires beside that of the params.
func requestWith(t *harness.T, method string, params object) *asclient.Request {
	meta, _ := params["_meta"].(object)
	params = message.With(params, nil)
	delete(params, "_meta")
	request := t.Open().Request(method, params)
	if method == "tools/call" {
		request.Params = message.With(params, t.Gateway().Tool(t.Open(), params["arguments"].(object)).Params)
	}
	request.Meta = message.With(request.Meta, meta)
	return request
}

// notification returns the params of one with every member.
func notification(t *harness.T, method string, like gateway.Marker, given object) object {
	recipe := gateway.Recipe(like, message.With(given, object{"level": "error"}))
	return shape.ParamsExamples(string(t.Gateway().Shared()), method, recipe)[0]
}

// notifications compares the progress and the log message of a call, as far as they arrive.
func notifications(t *harness.T, like gateway.Marker) (changes []change) {
	client := t.Open()
	attend(t, client)
	call, sent := hold(t, client, loud(t, note(t, client, "notify"))), map[string]object{}
	if token := call.Behind.Params.Get("_meta", "progressToken"); token.Exists() {
		sent[progress] = notification(t, progress, like, object{"progress": ourProgress, "total": 10})
		call.Behind.Notify(progress, message.With(sent[progress], object{"progressToken": token}))
	}
	if wantsLogs(t, call.Behind) {
		sent[logged] = notification(t, logged, like, object{"data": object{"text": ourLog}})
		call.Behind.Notify(logged, sent[logged])
	}
	arrived := func(method string) bool { return sent[method] == nil || len(ours(client, method)) > 0 }
	t.Gateway().Soon(client, func() bool { return arrived(progress) && arrived(logged) })
	t.Aside(func() { finish(call) })
	for _, method := range []string{progress, logged} {
		if all := ours(client, method); sent[method] != nil && len(all) > 0 {
			changes = append(changes, compare(method, sent[method], all[0].Params, all[0])...)
		}
	}
	return changes
}

const (
	ourProgress = 3.25
	ourLog      = "logged by the upstream"
)

// ours leaves out the progress and the logs that a gateway sends by itself.
func ours(client *asclient.Session, method string) []message.Message {
	return slices.DeleteFunc(received(client, method), func(m message.Message) bool {
		return m.Params.Get("progress").Number() != ourProgress && !mentions(m, ourLog)
	})
}

// everywhere returns the changes to one member, which is added to messages of every kind. A message that is lost whole
// counts only if it arrives without that member.
func everywhere(t *harness.T, like gateway.Marker, name string) []change {
	t.Sent("definitions, requests, results and notifications that have %s", name)
	p := requests(t, like)
	changes := slices.Concat(p.down, p.up, definitions(t, like), notifications(t, like))
	whole := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.path != "" })
	if len(whole) > 0 {
		plain := requests(t, gateway.Defined)
		plain.requireReached(t)
		anyway := slices.Concat(plain.up, plain.down, definitions(t, gateway.Defined))
		whole = slices.DeleteFunc(whole, func(c change) bool {
			text := strings.ReplaceAll(c.text, string(like), string(gateway.Defined))
			return slices.ContainsFunc(anyway, func(other change) bool { return other.text == text })
		})
	}
	for i := range whole {
		whole[i].text = fmt.Sprintf("with %s, %s", name, whole[i].text)
	}
	return append(whole, under(name, changes)...)
}
