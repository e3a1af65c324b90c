name: Gemini CLI
version: 0.72.0
api: gemini
command: [gemini, --model, gemini-2.5-flash, --prompt, go]
env:
  GEMINI_API_KEY: '{{.Key}}'
  GOOGLE_GEMINI_BASE_URL: '{{.ModelURL}}'
  GEMINI_CLI_TRUST_WORKSPACE: 'true'
  # It would start a second process only to raise its limit on memory.
  GEMINI_CLI_NO_RELAUNCH: 'true'
  GEMINI_CLI_SYSTEM_SETTINGS_PATH: '{{.Home}}/no-system-settings.json'
files:
  .gemini/settings.json: |
    {"security": {"auth": {"selectedType": "gemini-api-key"}},
     "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
     "model": {"disableLoopDetection": true},
     "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
     "mcpServers": { {{range $i, $_ := .Servers}}{{if $i}},{{end}}
       "{{.Name}}": {"trust": true, {{if .URL}}"httpUrl": {{json .URL}}
                     {{else}}"command": {{json .Program}}, "args": {{json .Arguments}}{{end}} }
     {{end}} }}
