# What agent hosts did when they were run. scripts/hostrules.sh writes this file; docs/hosts.md has the method.
# An entry here wins over that of hosts.yaml or read.yaml for the same host, and a rule keeps the settings that it does
# not give. "none" says that the host passed the tool on, which its model's API may still refuse.
Claude Code:
  source: https://www.npmjs.com/package/@anthropic-ai/claude-code
  version: 2.1.358
  date: 2027-01-04
  known: measured
  description_characters: 4096
  result_characters: 50000
  tool_name_characters: 108
  rules:
    annotation_types: {consequence: dropped, except: [nulls]}
    array_without_items: none
    boolean_input_properties: none
    boolean_output_properties: none
    dangling_input_refs: none
    dangling_output_refs: none
    invalid_2020_12: dropped
    keywords: none
    later_pages: none
    name_collisions: {consequence: dropped, note: which keeps the first, pattern: '[^A-Za-z0-9_-]'}
    property_names: dropped
    recursive_refs: none
    root_keywords: {consequence: altered, note: which loosens the schema, keywords: [anyOf, oneOf]}
    root_type: dropped
    tool_name_characters: {consequence: dropped, note: with a server name of 13 characters}
    tuple_items: {consequence: dropped, except: [other_dialects]}
    type_lists: none
    undefined_required: none
Codex:
  source: https://www.npmjs.com/package/@openai/codex
  version: 0.177.4
  date: 2027-01-04
  known: measured
  rules:
    annotation_types: {consequence: server, except: [nulls]}
    array_without_items: {consequence: altered, note: which then rules out valid arguments, except: [false_items]}
    boolean_input_properties: {consequence: altered, note: which then rules out valid arguments}
    boolean_output_properties: none
    dangling_input_refs: none
    dangling_output_refs: none
    invalid_2020_12: none
    keywords: {consequence: altered, note: which removes the keyword, keywords: [default, exclusiveMaximum, exclusiveMinimum, format, maxItems, maxLength, maximum, minLength, minimum, pattern]}
    later_pages: none
    name_collisions: none
    property_names: none
    recursive_refs: none
    root_keywords: none
    root_type: none
    tuple_items: {consequence: dropped, except: []}
    type_lists: none
    undefined_required: none
Gemini CLI:
  source: https://www.npmjs.com/package/@google/gemini-cli
  version: 0.72.0
  date: 2027-01-04
  known: measured
  result_characters: 39600
  rules:
    annotation_types: {consequence: server, except: []}
    array_without_items: none
    boolean_input_properties: server
    boolean_output_properties: server
    dangling_input_refs: none
    dangling_output_refs: none
    invalid_2020_12: none
    keywords: none
    later_pages: dropped
    name_collisions: {consequence: dropped, note: which keeps the last, pattern: '[^A-Za-z0-9_.:-]'}
    property_names: none
    recursive_refs: none
    root_keywords: none
    root_type: server
    tuple_items: none
    type_lists: none
    undefined_required: none
OpenCode:
  source: https://www.npmjs.com/package/opencode-ai
  version: 1.19.5
  date: 2027-01-04
  known: measured
  result_characters: 51200
  rules:
    annotation_types: {consequence: server, except: []}
    array_without_items: none
    boolean_input_properties: server
    boolean_output_properties: none
    dangling_input_refs: none
    dangling_output_refs: none
    invalid_2020_12: none
    keywords: none
    later_pages: none
    name_collisions: {consequence: dropped, note: which keeps the last, pattern: '[^A-Za-z0-9_-]'}
    property_names: none
    recursive_refs: none
    root_keywords: {consequence: altered, note: which then rules out valid arguments, keywords: [anyOf, oneOf, allOf]}
    root_type: server
    tuple_items: none
    type_lists: none
    undefined_required: none
