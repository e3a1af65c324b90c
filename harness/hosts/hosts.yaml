# What hosts, proxies and models take, as documented in 2026. `--hosts FILE` changes, adds and removes entries.
Claude Code:
  source: Its MCP documentation and changelog
  result_tokens: 25,000
  result_bytes: 16 MB
  startup_time: 30 s
Claude Code before 2.1.296:
  source: Its changelog
  description_characters: 2,048
Claude Code, before it warns:
  source: Its MCP documentation
  result_tokens: 10,000
VS Code:
  source: Its agent tools documentation
  tools: 128
VS Code, with its longest prefix:
  source: mcpTypes.ts, where an id has 64 characters and its prefix up to 18
  tool_name_characters: 46
OpenAI API:
  source: openai/openai-openapi
  tool_name_characters: 64
  tool_name_symbols: 0
Amazon Bedrock:
  source: Its API reference for ToolSpecification
  tool_name_characters: 64
  tool_name_symbols: 0
Gemini API:
  source: googleapis/go-genai
  tools: 512
Cursor:
  source: ComposioHQ/composio issue 2788
  tool_name_characters: 46 # 59, less a server name of 13 characters
IBM Bob before 1.126:
  source: Its issue 3040
  tool_list_bytes: 100 KB
IBM Bob:
  source: Its issue 3738
  tool_list_bytes: 300 KB
A 128K model:
  source: A common size of context window
  context_tokens: 128,000
A 200K model:
  source: A common size of context window
  context_tokens: 200,000
nginx:
  source: The default of client_max_body_size
  request_body_bytes: 1 MiB
Cloudflare:
  source: Its standard tiers
  request_body_bytes: 100 MB
  idle_time: 100 s
