name: The reference host
api: messages
command: [mcp-conform, ref, host, '{{.Home}}/host.json']
env:
  MODEL_API_KEY: '{{.Key}}'
files:
  host.json: |
    {"model": "{{.ModelURL}}", "servers": [ {{range $i, $_ := .Servers}}{{if $i}},{{end}}
      {"name": "{{.Name}}", {{if .URL}}"url": {{json .URL}}{{else}}"command": {{json .Command}}{{end}} }
    {{end}} ]}
