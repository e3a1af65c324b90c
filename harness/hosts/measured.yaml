# Rules that were measured by running the host. An entry here wins over that of read.yaml for the same host and rule,
# and keeps the keywords, pattern, lengths and exceptions that it does not give. "none" says that the host is unharmed.
Claude Code:
  source: https://www.npmjs.com/package/@anthropic-ai/claude-code
  version: 2.1.358
  date: 2027-01-02
  known: measured
  rules:
    root_keywords: {consequence: altered, note: which merges the branches}
    property_names: dropped
    tuple_items: dropped
    boolean_input_properties: none
    boolean_output_properties: none
    annotation_types: {consequence: dropped, except: [nulls]}
    name_collisions: {consequence: dropped, note: which keeps the first, pattern: '[^A-Za-z0-9_-]'}
    tool_name_characters: {consequence: dropped, note: with a server name of 13 characters}
    later_pages: none
Codex:
  source: https://www.npmjs.com/package/@openai/codex
  version: 0.177.4
  date: 2027-01-02
  known: measured
  rules:
    array_without_items: {consequence: altered, note: which makes it an array of strings, except: [false_items]}
    tuple_items: dropped
    boolean_input_properties: {consequence: altered, note: which makes it a string}
    annotation_types: {consequence: server, except: [nulls]}
    name_collisions: none
    later_pages: none
Gemini CLI:
  source: https://www.npmjs.com/package/@google/gemini-cli
  version: 0.72.0
  date: 2027-01-02
  known: measured
  rules:
    boolean_input_properties: server
    boolean_output_properties: server
    annotation_types: server
    name_collisions: {consequence: dropped, note: which keeps the last}
    later_pages: dropped
OpenCode:
  source: https://www.npmjs.com/package/opencode-ai
  version: 1.19.5
  date: 2027-01-02
  known: measured
  rules:
    root_keywords: {consequence: altered, note: which forbids the properties of the branches, keywords: [anyOf]}
    boolean_input_properties: server
    boolean_output_properties: none
    annotation_types: server
    name_collisions: {consequence: dropped, note: which keeps the last, pattern: '[^A-Za-z0-9_-]'}
    later_pages: none
TypeScript SDK 1.x:
  source: https://www.npmjs.com/package/@modelcontextprotocol/sdk
  version: 1.32.0
  date: 2027-01-02
  known: measured
  rules:
    root_type: server
    boolean_input_properties: server
    boolean_output_properties: server
    annotation_types: server
    dangling_input_refs: none
    dangling_output_refs: {consequence: server, except: [unused_definitions]}
