#!/usr/bin/env bash
# Tests third-party gateways from both ends, each with its reviewed baseline.
# Usage: gateways.sh BINARY [PEER...]. UPDATE=1 and REPORTS=DIR work as in servers.sh.
# Needs Linux with network namespaces, ip, and Node 22.19 or later. It installs the gateways itself.
set -euo pipefail

role=gateway
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
install_pinned releases
confine

url='http://127.0.0.1:{port}/mcp'
modules=releases/node_modules

peer mcp-proxy "" "$url" -- node $modules/mcp-proxy/dist/bin/mcp-proxy.mjs --host 127.0.0.1 --port '{port}' -- '{upstream-command}'
peer supergateway "" "$url" -- node $modules/supergateway/dist/index.js --port '{port}' --outputTransport streamableHttp --stateful --stdio '{upstream-command}'
peer mcp-remote "" -- node $modules/mcp-remote/dist/proxy.js '{upstream-url}'

conclude
