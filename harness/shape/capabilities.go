package shape

var listChanged = members{"listChanged?": boolean}

// flags is an object whose optional members are objects that mean something by being there.
func flags(names ...string) members {
	group := members{}
	for _, name := range names {
		group[name+"?"] = anyObject
	}
	return group
}

func (r revision) implementation() *shape {
	return object(r.named(), r.icons(), members{"version": text},
		r.since(november2025, members{"description?": text, "websiteUrl?": text}))
}

func (r revision) capabilities(taskRequests members) members {
	return merged(
		members{"experimental?": mapOf(anyObject)},
		when(r == november2025,
			members{"tasks?": object(flags("list", "cancel"), members{"requests?": object(taskRequests)})}),
		r.since(july2026, members{"extensions?": mapOf(anyObject)}),
	)
}

func (r revision) clientCapabilities() *shape {
	return object(
		r.capabilities(members{"sampling?": object(flags("createMessage")), "elicitation?": object(flags("create"))}),
		members{"sampling?": anyObject, "roots?": object(r.before(july2026, listChanged))},
		r.since(june2025, flags("elicitation")),
		r.since(november2025, members{"sampling?": object(flags("context", "tools")),
			"elicitation?": object(flags("form", "url"))}),
	)
}

func (r revision) serverCapabilities() *shape {
	return object(
		r.capabilities(members{"tools?": object(flags("call"))}),
		members{
			"logging?":   anyObject,
			"tools?":     object(listChanged),
			"prompts?":   object(listChanged),
			"resources?": object(listChanged, members{"subscribe?": boolean}),
		},
		r.since(march2025, flags("completions")),
	)
}
