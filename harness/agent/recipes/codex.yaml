name: Codex
version: 0.177.4
api: responses
command: [codex, exec, --strict-config, --skip-git-repo-check, go]
env:
  SCRIPTED_API_KEY: '{{.Key}}'
files:
  # Codex sends its own models no tool definitions, and has them call tools from a script. Another name gets functions.
  # Without "required", it starts the turn before a slow server has listed its tools.
  .codex/config.toml: |
    model = "scripted"
    model_provider = "scripted"
    check_for_update_on_startup = false
    analytics.enabled = false
    feedback.enabled = false

    [model_providers.scripted]
    name = "scripted"
    base_url = "{{.ModelURL}}/v1"
    env_key = "SCRIPTED_API_KEY"
    {{range .Servers}}
    [mcp_servers.{{.Name}}]
    {{if .URL}}url = {{json .URL}}{{else}}command = {{json .Program}}
    args = {{json .Arguments}}{{end}}
    required = {{.Required}}
    startup_timeout_sec = 60
    default_tools_approval_mode = "approve"
    {{end}}
