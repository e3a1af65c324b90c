package shape

var (
	role     = word("user", "assistant")
	logLevel = word("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
	freeMeta = members{"_meta?": anyObject}
)

func (r revision) meta() members { return r.since(june2025, freeMeta) }

func (r revision) named() members {
	return merged(members{"name": text}, r.since(june2025, members{"title?": text}))
}

func (r revision) icons() members {
	icon := object(members{"src": text, "mimeType?": text, "sizes?": texts, "theme?": word("light", "dark")})
	return r.since(november2025, members{"icons?": arrayOf(icon)})
}

// listed is what tools, prompts, resources and templates have in common.
func (r revision) listed() members {
	return merged(r.named(), r.meta(), r.icons(), members{"description?": text})
}

func (r revision) annotated() members {
	return members{"annotations?": object(
		members{"audience?": arrayOf(role), "priority?": fraction},
		r.since(june2025, members{"lastModified?": text}),
	)}
}

func (r revision) resource() *shape {
	return object(r.listed(), r.annotated(), members{"uri": text, "mimeType?": text, "size?": integer})
}

func (r revision) resourceTemplate() *shape {
	return object(r.listed(), r.annotated(), members{"uriTemplate": text, "mimeType?": text})
}

func (r revision) resourceContents() *shape {
	common := merged(r.meta(), members{"uri": text, "mimeType?": text})
	return either(object(common, members{"text": text}), object(common, members{"blob": text}))
}

func (r revision) prompt() *shape {
	argument := object(r.named(), members{"description?": text, "required?": boolean})
	return object(r.listed(), members{"arguments?": arrayOf(argument)})
}

func (r revision) tool() *shape {
	dialect := r.since(november2025, members{"$schema?": text})
	input := object(dialect, members{"type": word("object")},
		r.before(july2026, members{"properties?": mapOf(anyObject), "required?": texts}))
	hints := object(members{"title?": text,
		"readOnlyHint?": boolean, "destructiveHint?": boolean, "idempotentHint?": boolean, "openWorldHint?": boolean})
	return object(r.listed(), members{"inputSchema": input},
		r.since(march2025, members{"annotations?": hints}),
		r.since(june2025, members{"outputSchema?": input}),
		when(r == november2025,
			members{"execution?": object(members{"taskSupport?": word("forbidden", "optional", "required")})}),
		r.since(july2026, members{"outputSchema?": object(dialect)}),
	)
}

// media holds the types of content that tools, prompts and sampling all carry.
func (r revision) media() members {
	binary := object(r.meta(), r.annotated(), members{"data": text, "mimeType": text})
	return merged(
		members{"text": object(r.meta(), r.annotated(), members{"text": text}), "image": binary},
		r.since(march2025, members{"audio": binary}),
	)
}

func (r revision) content() *shape {
	return tagged("type", r.media(),
		members{"resource": object(r.meta(), r.annotated(), members{"resource": r.resourceContents()})},
		r.since(june2025, members{"resource_link": r.resource()}),
	)
}

func (r revision) toolOutput() members {
	return merged(
		members{"content": arrayOf(r.content()), "isError?": boolean},
		when(r >= june2025 && !r.modern(), members{"structuredContent?": anyObject}),
		r.since(july2026, members{"structuredContent?": anything}),
	)
}
