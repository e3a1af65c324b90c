# Rules that were measured on the client of an SDK, which many hosts are built on.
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
