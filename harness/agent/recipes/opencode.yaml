name: OpenCode
version: 1.19.5
api: chat-completions
command: [opencode, run, --pure, --title, test, go]
env:
  SCRIPTED_API_KEY: '{{.Key}}'
  OPENCODE_DISABLE_MODELS_FETCH: '1'
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1'
files:
  .config/opencode/opencode.json: |
    {"model": "scripted/scripted", "autoupdate": false, "share": "disabled", "permission": {"conform*": "allow"},
     "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible",
       "options": {"baseURL": "{{.ModelURL}}/v1", "apiKey": "{env:SCRIPTED_API_KEY}"},
       "models": {"scripted": {"modalities": {"input": ["text", "image"], "output": ["text"]}}}}},
     "mcp": { {{range $i, $_ := .Servers}}{{if $i}},{{end}}
       "{{.Name}}": { {{if .URL}}"type": "remote", "url": {{json .URL}}
                      {{else}}"type": "local", "command": {{json .Command}}{{end}} }
     {{end}} }}
