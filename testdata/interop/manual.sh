#!/usr/bin/env bash
# Follows the README and each guide in a copy of the files that they use, and compares the output with theirs.
# Usage: manual.sh BINARY. Needs Linux with network namespaces, ip, Node 22 or later, and `npm ci` in this directory.
set -euo pipefail
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
ln -s "$binary" "$work/mcp-conform"
confine

interop=$PWD root=$(realpath ../..)
node -e '
  const [theirs, ours] = process.argv.slice(1).map((file) => require(file).dependencies);
  for (const name in theirs) require("node:assert").equal(theirs[name], ours[name], `the examples pin another ${name}`);
' "$root/examples/package.json" "$interop/package.json"

declare -A following
for page in "$root/README.md" "$root"/docs/guide-*.md; do
  copy=$work/$(basename "$page" .md)
  mkdir -p "$copy/examples" "$copy/testdata/interop"
  cp "$root"/examples/{package.json,mcp.json,notes.js} "$copy/examples"
  cp -R typescript "$copy/testdata/interop"
  for folder in . examples; do ln -s "$interop/node_modules" "$copy/$folder/"; done
  # Most of a run is waiting, so the pages go together.
  (cd "$copy" && "${confined[@]}" node "$interop/manual.mjs" "$page") &
  following[$page]=$!
done
for page in "${!following[@]}"; do
  wait "${following[$page]}" || failed+=("$(basename "$page")")
done
conclude
