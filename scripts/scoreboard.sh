#!/usr/bin/env bash
# Runs the suite against every third-party peer and writes docs/scoreboard.md.
# With REPORTS=DIR it takes the JSON reports that earlier interop runs kept there.
# Needs what the scripts in testdata/interop need.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ -z ${REPORTS:-} ]]; then
  export REPORTS=$work
  go build -o "$work/" ./cmd/mcp-conform
  for script in servers clients hosts gateways auth; do
    bash "testdata/interop/$script.sh" "$work/mcp-conform"
  done
fi
go run ./internal/scoreboard "$REPORTS"/*.json >"$work/page"
mv "$work/page" docs/scoreboard.md
