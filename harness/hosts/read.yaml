# Rules that were read in a maker's source or documentation, or in a public report. docs/portability.md has the format.
# The date is that of the reading. An entry of measured.yaml for the same host and rule wins.
Claude API:
  source: https://code.claude.com/docs/en/mcp
  version: Messages API
  date: 2026-12-29
  known: read
  rules:
    root_keywords: {consequence: request, keywords: [anyOf, oneOf, allOf]}
    property_names: {consequence: request, pattern: '^[a-zA-Z0-9_.-]{1,64}$'}
    tuple_items: request
    invalid_2020_12: request
Claude API in strict mode:
  source: https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules
  version: Messages API
  date: 2026-12-29
  known: read
  rules:
    keywords:
      consequence: request
      report: off
      keywords: [oneOf, not, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, minLength, maxLength,
        maxItems]
    open_objects: {consequence: request, report: off}
    recursive_refs: {consequence: request, report: off}
Claude Code:
  source: https://code.claude.com/docs/en/mcp
  version: 2.1.300
  date: 2026-12-29
  known: read
  rules:
    root_keywords: {consequence: altered, note: which merges the branches, keywords: [anyOf, oneOf, allOf]}
    property_names: {consequence: dropped, pattern: '^[a-zA-Z0-9_.-]{1,64}$'}
    tuple_items: {consequence: dropped, except: [other_dialects]}
    invalid_2020_12: {consequence: dropped, except: [other_dialects]}
    dangling_output_refs:
      consequence: server
      note: as of 2.1.205
      except: [unused_definitions]
      source: https://github.com/anthropics/claude-code/issues/76040
      version: 2.1.205
      date: 2027-01-02
    boolean_output_properties:
      consequence: server
      source: https://github.com/modelcontextprotocol/inspector/issues/1005
      version: January 2026
Claude directory:
  source: https://claude.com/docs/connectors/building/review-criteria
  version: as quoted by MCPJam/inspector 6d550c0
  date: 2026-12-29
  known: read
  rules:
    read_only_and_destructive: review
OpenAI API:
  source: https://github.com/openai/openai-openapi
  version: f85dbe2
  date: 2026-12-29
  known: read
  rules:
    tool_name_characters: {consequence: request, note: in Chat Completions}
    tool_name_symbols: {consequence: request, note: unless the host rewrites the name}
    array_without_items:
      consequence: request
      except: [false_items]
      source: https://github.com/digitalocean-labs/mcp-digitalocean/issues/265
      version: April 2026
    root_keywords:
      consequence: request
      keywords: [anyOf, oneOf, allOf, enum, const, not]
      source: https://github.com/openai/codex/issues/27877
      version: 2026
    root_type: {consequence: request, source: 'https://github.com/openai/codex/issues/27877', version: 2026}
OpenAI API in strict mode:
  source: https://developers.openai.com/api/docs/guides/structured-outputs
  version: October 2026
  date: 2026-12-29
  known: read
  rules:
    keywords:
      consequence: request
      report: off
      keywords: [allOf, not, if, then, else, dependentRequired, dependentSchemas]
    open_objects: {consequence: request, report: off}
    optional_properties: {consequence: request, report: off}
Codex:
  source: https://github.com/openai/codex/blob/339e981/codex-rs/tools/src/json_schema.rs
  version: 339e981
  date: 2026-12-29
  known: read
  rules:
    keywords:
      consequence: altered
      note: which removes the keyword
      keywords: [default, pattern, format, minimum, maximum, exclusiveMinimum, exclusiveMaximum, minLength, maxLength,
        maxItems]
    later_pages: {consequence: dropped, source: 'https://github.com/openai/codex/issues/28858', version: '0.140'}
Gemini API:
  source: https://github.com/googleapis/go-genai/blob/6fd3e65/types.go
  version: 6fd3e65
  date: 2026-12-29
  known: read
  rules:
    tools: request
    root_type: request
    # A cycle only may fail the request.
    recursive_refs: {consequence: request, report: off}
    dangling_input_refs:
      consequence: request
      source: https://github.com/google-gemini/gemini-cli/issues/13326
      version: November 2025
      date: 2027-01-02
Gemini API with the parameters field:
  source: https://github.com/googleapis/go-genai/blob/6fd3e65/types.go
  version: 6fd3e65
  date: 2026-12-29
  known: read
  rules:
    keywords: {consequence: request, report: off, keywords: [$schema, const, exclusiveMinimum, additionalProperties]}
    type_lists: {consequence: request, report: off}
Gemini CLI:
  source: https://github.com/google-gemini/gemini-cli/blob/5411f11/packages/core/src/tools/mcp-tool.ts
  version: 5411f11
  date: 2026-12-29
  known: read
  rules:
    # The lengths are for a server name of one character, so that the names collide under any.
    name_collisions: {consequence: dropped, pattern: '[^A-Za-z0-9_.:-]', longest: 57, keep_start: 24, keep_end: 30}
VS Code:
  source: https://github.com/microsoft/vscode/blob/1e35be9/extensions/copilot/src/extension/tools/common/toolSchemaNormalizer.ts
  version: 1e35be9
  date: 2026-12-29
  known: read
  rules:
    array_without_items: {consequence: request, except: [definitions, rare_keywords, type_lists]}
    root_keywords:
      consequence: altered
      note: which deletes the keyword
      keywords: [anyOf, oneOf, allOf, not, if, then, else]
    root_type: {consequence: altered, note: which removes all parameters, report: on}
    undefined_required: {consequence: altered, note: which removes the entry}
    invalid_draft_07:
      consequence: dropped
      source: &mcpServer https://github.com/microsoft/vscode/blob/0052d68/src/vs/workbench/contrib/mcp/common/mcpServer.ts
      version: 0052d68
    name_collisions:
      consequence: altered
      note: which gives both one name
      report: on
      pattern: '[^A-Za-z0-9_-]'
      longest: 58
      source: *mcpServer
      version: 0052d68
Cursor:
  source: https://github.com/ComposioHQ/composio/issues/2788
  version: February 2026
  date: 2026-12-29
  known: read
  rules:
    tool_name_characters: {consequence: dropped, note: reportedly and with a server name of 13 characters}
Amazon Bedrock:
  source: https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolSpecification.html
  version: Converse API
  date: 2026-12-29
  known: read
  rules:
    tool_name_characters: request
    tool_name_symbols: {consequence: request, note: unless the host rewrites the name}
Copilot Studio:
  source: https://learn.microsoft.com/en-us/microsoft-copilot-studio/mcp-troubleshooting
  version: 2026
  date: 2026-12-29
  known: read
  rules:
    keywords: {consequence: dropped, report: off, keywords: [$ref]}
    type_lists: altered
