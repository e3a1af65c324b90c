#!/usr/bin/env bash
# Runs the suite against third-party servers, each with its reviewed baseline, and checks the measured limits
# and the records of the SDKs.
# Usage: servers.sh BINARY [PEER...]. With UPDATE=1 it rewrites baselines and records; review every new entry before committing.
# With REPORTS=DIR it keeps the JSON reports there.
# Needs Go, Node 22, Python with the mcp package, and `npm ci` in this directory.
set -euo pipefail

role=server
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/sdks.bash

go build -o "$work/" github.com/modelcontextprotocol/go-sdk/conformance/everything-server ./go-sdk ./mcp-go ./grpc-tunnel
go build -modfile go-sdk/older.mod -o "$work/go-sdk-older" ./go-sdk

url='http://127.0.0.1:{port}/mcp'
line=stdio.max_line_bytes
body=http.max_body_bytes
head=http.head_timeout=15000/none

peer go-sdk-stdio "$line=16777216/16777217 json_max_depth=1000/1001" -- everything-server
peer go-sdk-http "$body=4194304/4194305 $head" "$url" -- everything-server -http '127.0.0.1:{port}'
peer go-sdk-http-sessions "$body=4194304/4194305 $head" "$url" -- everything-server -stateless=false -http '127.0.0.1:{port}'
peer go-sdk-small-stdio "$line=16777216/16777217" -- go-sdk
peer go-sdk-small-http "$body=4194304/4194305" "$url" -- go-sdk '{port}' stateless
peer go-sdk-small-http-sessions "$body=4194304/4194305" "$url" -- go-sdk '{port}'
peer mcp-go-stdio "$line=67108864/none json_max_depth=10000/10001" -- mcp-go
peer mcp-go-http "$body=4194304/4194305 $head" "$url" -- mcp-go '{port}'
peer typescript-stdio "$line=10485759/10485760" -- node typescript/server.mjs
peer typescript-http "$body=4194304/4194305" "$url" -- node typescript/server.mjs '{port}'
peer typescript-v1-stdio "$line=10485759/10485760" -- node typescript/server-v1.mjs
peer typescript-v1-http "$body=102400/102401" "$url" -- node typescript/server-v1.mjs '{port}' stateless
peer typescript-v1-http-sessions "$body=4194304/4194305" "$url" -- node typescript/server-v1.mjs '{port}'
# This SDK answers twice if a cancellation comes just after its response. That is a race, which no baseline can hold.
steady=(--skip cancellation/race)
peer python-stdio "$line=67108864/none json_max_depth=200/201" "${steady[@]}" -- python python/server.py
peer python-http "$body=67108864/none $head" "${steady[@]}" "$url" -- python python/server.py '{port}'
peer server-everything-stdio "$line=10485759/10485760" -- node node_modules/@modelcontextprotocol/server-everything/dist/index.js stdio
peer grpc-go-tunnel "grpc.max_message_bytes=4194304/4194305 grpc.max_frame_bytes=16384/16385" --grpc-method /interop.Tunnel/Call 'grpc://127.0.0.1:{port}' -- grpc-tunnel '{port}'
peer ws-websocket "websocket.max_message_bytes=67108864/none" 'ws://127.0.0.1:{port}/mcp' -- node websocket/server.mjs '{port}' deflate

probe go-sdk-older-stdio -- go-sdk-older
probe go-sdk-older-http "$url" -- go-sdk-older '{port}'
probe typescript-older-stdio --env SDK_PACKAGE=server-older -- node typescript/server.mjs
probe typescript-older-http --env SDK_PACKAGE=server-older "$url" -- node typescript/server.mjs '{port}'

probe go-sdk-planted "${planted[@]}" -- go-sdk
probe mcp-go-planted "${planted[@]}" -- mcp-go
probe python-planted "${planted[@]}" -- python python/server.py
probe typescript-planted "${planted[@]}" -- node typescript/server.mjs
probe typescript-v1-planted "${planted[@]}" -- node typescript/server-v1.mjs

check_sdks
conclude
