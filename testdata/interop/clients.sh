#!/usr/bin/env bash
# Runs the suite against third-party clients, each with its reviewed baseline, and checks the measured limits.
# Usage: clients.sh BINARY [PEER...]. With UPDATE=1 it rewrites the baselines; review every new entry before committing.
# With REPORTS=DIR it keeps the JSON reports there.
# Needs Go, Python with the package mcp, Node 22 or later, and `npm ci` in this directory.
set -euo pipefail

role=client
source "$(dirname "$0")/lib/peer.bash" "$@"

go build -o "$work/" github.com/modelcontextprotocol/go-sdk/conformance/everything-client ./go-driver

line=stdio.max_line_bytes
unbounded='http.max_response_bytes=67108864/none sse.max_event_bytes=67108864/none'
go_depth=json_max_depth=1000/1001
go="$go_depth mrtr_max_rounds_client=9/10 max_auto_pages=1024/none"
typescript='json_max_depth=1000000/none mrtr_max_rounds_client=10/11 max_auto_pages=64/65'

peer go-sdk-client-stdio "$go $line=16777216/16777217" --transport stdio -- go-driver
peer go-sdk-client-http "$go $unbounded" --transport http -- go-driver
peer go-sdk-client-official "$go_depth $unbounded" --contract official -- everything-client
# Two schemas freeze these clients, and each freeze is waited out twice.
peer typescript-client-stdio "$typescript $line=10485759/10485760" --transport stdio --timeout 5s -- node typescript/driver.mjs
peer typescript-client-http "$typescript $unbounded" --transport http --timeout 5s -- node typescript/driver.mjs
peer python-client-stdio json_max_depth=200/201 --transport stdio --timeout 5s -- python python/driver.py
peer python-client-http "json_max_depth=200/201 $unbounded" --transport http --timeout 5s -- python python/driver.py
# This driver has only what these cases need.
peer typescript-client-oauth "" --run 'client/oauth/*' -- node typescript/oauth-driver.mjs

conclude
