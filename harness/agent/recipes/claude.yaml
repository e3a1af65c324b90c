name: Claude Code
version: 2.1.358
api: messages
command: [claude, --print, go, --strict-mcp-config, --mcp-config, '{{.Home}}/mcp.json',
  --allowedTools, '{{range .Servers}}mcp__{{.Name}} {{end}}']
env:
  ANTHROPIC_API_KEY: '{{.Key}}'
  ANTHROPIC_BASE_URL: '{{.ModelURL}}'
  # A config folder of its own keeps it from the user's entry in the macOS keychain too.
  CLAUDE_CONFIG_DIR: '{{.Home}}/.claude'
  # With tool search, the model is sent only the names of tools until it asks for more.
  ENABLE_TOOL_SEARCH: 'false'
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1'
  DISABLE_TELEMETRY: '1'
  DISABLE_AUTOUPDATER: '1'
files:
  mcp.json: |
    {"mcpServers": { {{range $i, $_ := .Servers}}{{if $i}},{{end}}
       "{{.Name}}": { {{if .URL}}"type": "http", "url": {{json .URL}}
                      {{else}}"command": {{json .Program}}, "args": {{json .Arguments}}{{end}} }
     {{end}} }}
