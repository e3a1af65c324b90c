#!/usr/bin/env bash
# Measures mcp-conform against its peers in one run, and prints a Markdown table.
# Usage: scripts/bench.sh [-rounds N] [suite|client|run|commands|growth|memory|throughput|large]...
# Needs Linux, Go, Node 22 or later, and `npm ci` in testdata/interop.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/" ./cmd/mcp-conform ./internal/bench/...
go -C testdata/interop build -o "$work/" github.com/modelcontextprotocol/go-sdk/conformance/everything-{server,client} ./mcp-go ./bench-peer
"$work/bench" -in "$work" -official testdata/interop/node_modules/@modelcontextprotocol/conformance/dist/index.js "$@"
