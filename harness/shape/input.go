package shape

// inputMethods are the requests in which a server asks its client for something. In a modern revision they are not
// messages of their own, but travel inside input_required results.
func (r revision) inputMethods() map[string]method {
	from, params, meta := fromServer, r.request, freeMeta
	if r.modern() {
		from, params, meta = 0, object, nil
	}
	root := object(r.meta(), members{"uri": text, "name?": text})
	methods := map[string]method{
		"roots/list": {from, params(r.since(july2026, freeMeta)), object(meta, members{"roots": arrayOf(root)})},
		"sampling/createMessage": {from, params(r.sampling(), r.taskOption()),
			r.orCoreTask(object(freeMeta, r.samplingMessage(), members{"model": text, "stopReason?": text}))},
	}
	if r >= june2025 {
		methods["elicitation/create"] = method{from, r.elicitation(params), r.orCoreTask(object(meta, r.elicited()))}
	}
	return methods
}

func (r revision) inputRequests() *shape {
	variants := members{}
	for name, described := range r.inputMethods() {
		variants[name] = object(members{"params": described.params})
		if name == "roots/list" {
			variants[name] = object(members{"params?": described.params})
		}
	}
	return mapOf(tagged("method", variants))
}

func (r revision) inputResponses() *shape {
	methods := r.inputMethods()
	return mapOf(either(methods["elicitation/create"].result, methods["sampling/createMessage"].result,
		methods["roots/list"].result))
}

func (r revision) samplingMessage() members {
	if r < november2025 {
		return members{"role": role, "content": tagged("type", r.media())}
	}
	block := tagged("type", r.media(), members{
		"tool_use":    object(freeMeta, members{"id": text, "name": text, "input": anyObject}),
		"tool_result": object(freeMeta, r.toolOutput(), members{"toolUseId": text}),
	})
	return merged(freeMeta, members{"role": role, "content": either(block, arrayOf(block))})
}

func (r revision) sampling() members {
	return merged(members{
		"messages":        arrayOf(object(r.samplingMessage())),
		"maxTokens":       integer,
		"systemPrompt?":   text,
		"temperature?":    number,
		"stopSequences?":  texts,
		"metadata?":       anyObject,
		"includeContext?": word("none", "thisServer", "allServers"),
		"modelPreferences?": object(members{"hints?": arrayOf(object(members{"name?": text})),
			"costPriority?": fraction, "speedPriority?": fraction, "intelligencePriority?": fraction}),
	}, r.since(november2025, members{
		"tools?":      arrayOf(r.tool()),
		"toolChoice?": object(members{"mode?": word("auto", "required", "none")}),
	}))
}

func (r revision) elicitation(params func(...members) *shape) *shape {
	common := merged(members{"message": text}, r.taskOption())
	form := members{"requestedSchema": object(
		members{"type": word("object"), "properties": mapOf(r.formField()), "required?": texts},
		r.since(november2025, members{"$schema?": text}),
	)}
	if r < november2025 {
		return params(common, form)
	}
	url := params(common, members{"url": text}, when(r == november2025, members{"elicitationId": text}))
	return switchOn("mode", members{"url": url}, params(common, form, members{"mode?": word("form", "url")}))
}

func (r revision) formField() *shape {
	field := func(value *shape, own members) *shape {
		return object(members{"title?": text, "description?": text}, r.since(november2025, members{"default?": value}), own)
	}
	free := field(text, members{"minLength?": integer, "maxLength?": integer,
		"format?": word("email", "uri", "date", "date-time")})
	numeric := field(number, members{"minimum?": number, "maximum?": number})
	variants := members{
		"string":  either(free, field(text, members{"enum": texts, "enumNames?": texts})),
		"number":  numeric,
		"integer": numeric,
		"boolean": field(boolean, members{"default?": boolean}),
	}
	if r >= november2025 {
		titled := arrayOf(object(members{"const": text, "title": text}))
		variants["string"] = either(free, field(text, members{"enum": texts}), field(text, members{"oneOf": titled}))
		variants["array"] = field(texts, members{"minItems?": integer, "maxItems?": integer,
			"items": either(object(members{"type": word("string"), "enum": texts}), object(members{"anyOf": titled}))})
	}
	return tagged("type", variants)
}

func (r revision) elicited() members {
	// The published schemas take only integers here, yet a form may ask for any number.
	answer := either(text, number, boolean)
	if r >= november2025 {
		answer = either(answer, texts)
	}
	return members{"action": word("accept", "decline", "cancel"), "content?": mapOf(answer)}
}
