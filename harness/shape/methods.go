package shape

import "maps"

type sender int

const (
	fromClient sender = 1 << iota
	fromServer
	fromEither = fromClient | fromServer
)

// method describes a request or, without a result, a notification.
type method struct {
	from           sender
	params, result *shape
}

var uri = members{"uri": text}

func (r revision) methods() map[string]method {
	all := r.featureMethods()
	maps.Copy(all, r.notifications())
	maps.Copy(all, r.inputMethods())
	maps.Copy(all, r.skillMethods())
	switch {
	case r.modern():
		maps.Copy(all, r.modernMethods())
		maps.Copy(all, r.extensionTaskMethods())
	case r == november2025:
		maps.Copy(all, r.coreTaskMethods())
		all["notifications/elicitation/complete"] = method{from: fromServer, params: object(members{"elicitationId": text})}
		fallthrough
	default:
		maps.Copy(all, r.sessionMethods())
	}
	return all
}

func (r revision) list(name string, element *shape) method {
	return method{fromClient, r.request(cursor), r.result(nextCursor, r.cached(), members{name: arrayOf(element)})}
}

func (r revision) featureMethods() map[string]method {
	toolResult := r.result(r.toolOutput())
	promptMessage := object(members{"role": role, "content": r.content()})
	// The prose requires these hints, but an official example of a read leaves them out, and the schema takes it.
	readHints := r.since(july2026, members{"ttlMs?": natural, "cacheScope?": cacheScope})
	return map[string]method{
		"tools/list":               r.list("tools", r.tool()),
		"prompts/list":             r.list("prompts", r.prompt()),
		"resources/list":           r.list("resources", r.resource()),
		"resources/templates/list": r.list("resourceTemplates", r.resourceTemplate()),
		"tools/call": {fromClient,
			r.request(members{"name": text, "arguments?": anyObject}, r.taskOption(), r.retried()),
			r.orUnfinished(r.orCoreTask(toolResult), members{"task": r.result(extensionTask)})},
		"prompts/get": {fromClient,
			r.request(members{"name": text, "arguments?": mapOf(text)}, r.retried()),
			r.orUnfinished(r.result(members{"description?": text, "messages": arrayOf(promptMessage)}), nil)},
		"resources/read": {fromClient,
			r.request(uri, r.retried()),
			r.orUnfinished(r.result(readHints, members{"contents": arrayOf(r.resourceContents())}), nil)},
		"completion/complete": r.completion(),
	}
}

func (r revision) completion() method {
	values := texts
	if r.modern() {
		values = arrayUpTo(100, text)
	}
	return method{fromClient,
		r.request(members{
			"ref":      tagged("type", members{"ref/prompt": object(r.named()), "ref/resource": object(uri)}),
			"argument": object(members{"name": text, "value": text}),
		}, r.since(june2025, members{"context?": object(members{"arguments?": mapOf(text)})})),
		r.result(members{"completion": object(members{"values": values, "total?": integer, "hasMore?": boolean})}),
	}
}

func (r revision) notifications() map[string]method {
	cancelled := members{"requestId": requestID, "reason?": text}
	if r == november2025 {
		cancelled = members{"requestId?": requestID, "reason?": text}
	}
	progressFrom := fromEither
	if r.modern() {
		progressFrom = fromServer
	}
	changed := method{from: fromServer, params: r.notification()}
	return map[string]method{
		"notifications/cancelled": {from: fromEither, params: r.notification(cancelled)},
		"notifications/progress": {from: progressFrom, params: r.notification(
			members{"progressToken": requestID, "progress": number, "total?": number},
			r.since(march2025, members{"message?": text}))},
		"notifications/message": {from: fromServer, params: r.notification(
			members{"level": logLevel, "logger?": text, "data": anything})},
		"notifications/resources/updated":      {from: fromServer, params: r.notification(uri)},
		"notifications/resources/list_changed": changed,
		"notifications/prompts/list_changed":   changed,
		"notifications/tools/list_changed":     changed,
	}
}

func (r revision) sessionMethods() map[string]method {
	return map[string]method{
		"initialize": {fromClient,
			r.request(members{"protocolVersion": text, "capabilities": r.clientCapabilities(),
				"clientInfo": r.implementation()}),
			r.result(members{"protocolVersion": text, "capabilities": r.serverCapabilities(),
				"serverInfo":    r.implementation(),
				"instructions?": text})},
		"ping":                             {fromEither, r.request(), r.result()},
		"logging/setLevel":                 {fromClient, r.request(members{"level": logLevel}), r.result()},
		"resources/subscribe":              {fromClient, r.request(uri), r.result()},
		"resources/unsubscribe":            {fromClient, r.request(uri), r.result()},
		"notifications/initialized":        {from: fromClient, params: r.notification()},
		"notifications/roots/list_changed": {from: fromClient, params: r.notification()},
	}
}

func (r revision) modernMethods() map[string]method {
	filter := members{"notifications": object(members{"resourceSubscriptions?": texts,
		"toolsListChanged?": boolean, "promptsListChanged?": boolean, "resourcesListChanged?": boolean})}
	return map[string]method{
		"server/discover": {fromClient, r.request(),
			r.result(r.cached(), members{"supportedVersions": texts, "capabilities": r.serverCapabilities(),
				"instructions?": text})},
		"subscriptions/listen": {fromClient, r.request(filter),
			r.result(members{"_meta": object(r.resultMeta(), members{metaPrefix + "subscriptionId": requestID})})},
		"notifications/subscriptions/acknowledged": {from: fromServer, params: r.notification(filter)},
	}
}
