#!/usr/bin/env bash
# Runs the pinned agent hosts, and writes what they did into the table that the portability and payload cases read.
# Usage: hostrules.sh [BINARY [FILE]]. Needs what testdata/interop/hosts.sh needs.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
table=$(realpath "${2:-$root/harness/hosts/measured.yaml}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
binary=$(realpath "${1:-$work/mcp-conform}")

cd "$root"
go build -o "$work/" ./cases/internal/hostrules
[[ -n ${1:-} ]] || go build -o "$binary" ./cmd/mcp-conform
cd testdata/interop
source lib/pinned.bash
pin_hosts
confine
"${confined[@]}" "$work/hostrules" "$binary" >"$work/table"
cp "$work/table" "$table"
