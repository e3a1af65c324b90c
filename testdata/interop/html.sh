#!/usr/bin/env bash
# Checks the HTML report in headless Chromium, on real runs against two third-party servers.
# Usage: html.sh BINARY. With SCREENSHOTS=DIR it keeps the pages and their pictures there.
# Needs Node 22, `npm ci` in this directory, and chromium on PATH or in CHROMIUM.
set -euo pipefail

binary=$(realpath "${1:?usage: html.sh BINARY}")
CHROMIUM=${CHROMIUM:-$(command -v chromium)} || { echo "html.sh: chromium is not on PATH" >&2; exit 1; }
export CHROMIUM
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pages=$(realpath "${SCREENSHOTS:-$work}")
cd "$(dirname "$0")"

# conform ARGUMENTS... runs the binary, which must have findings to show but no trouble of its own.
conform() {
  "$binary" "$@" >"$work/log" 2>&1 || [[ $? == 1 ]] || { cat "$work/log"; exit 1; }
}

cases=(--parallel 2 --run 'ids/*,lists/*,tools/unknown,stdio/endless-line,limits/json_max_depth/*,payload/tool-*')
conform server "${cases[@]}" --json "$work/everything.json" --html "$pages/one.html" \
  -- node node_modules/@modelcontextprotocol/server-everything/dist/index.js stdio
conform server "${cases[@]}" --json "$work/typescript.json" 'http://127.0.0.1:{port}/mcp' -- node typescript/server.mjs '{port}'
conform report "$work/everything.json" "$work/typescript.json" --json "$work/merged.json" --html "$pages/merged.html"
conform report "$work/merged.json" --cause exits-on-long-line --json "$work/extract.json" --html "$pages/extract.html"
node html/deface.mjs <"$work/merged.json" >"$work/hostile.json"
conform report "$work/hostile.json" --html "$pages/hostile.html"

REPORT=$work/merged.json PAGES=$pages node --test-reporter=spec html/page.mjs
