#!/usr/bin/env bash
# Inspects a config of five npm servers, and holds releases of one against each other's locks.
# Needs Linux with network namespaces, Node 22 or later, and `npm ci` in this directory.
set -euo pipefail
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
install_pinned releases

interop=$PWD
mkdir -p "$work"/{home,scratch,tap}
echo "leave me alone" >"$work/scratch/note.txt"
cd "$work"

fail() {
  cat page.txt
  echo "$script: $1" >&2
  exit 1
}

# inspect STATUS ARGUMENTS... wants that exit status, and leaves the output in page.txt.
inspect() {
  local status=0
  env -i HOME="$work/home" PATH="$PATH" INTEROP="$interop" unshare "-$( ((EUID == 0)) || echo r)n" \
    "$binary" inspect "${@:2}" >page.txt || status=$?
  ((status == $1)) || fail "inspect ${*:2} exits with $status, not $1"
}

has() {
  for pattern in "$@"; do
    grep -Eq -- "$pattern" page.txt || fail "there is no line like $pattern"
  done
}

cp "$interop/config/inspect.json" .mcp.json
inspect 0 --config .mcp.json --write-lock five.lock.json
has '^  destroys +write_file ' '^  destroys +delete_entities ' 'droplet-delete' '^Tool names that collide|^All servers together'
(($(wc -l <page.txt) <= 120)) || fail "the page has over 120 lines"
grep -q tools/list tap/* || fail "the tap saw no traffic"
! grep -E 'tools/call|prompts/get|resources/read' tap/* || fail "more than lists were asked for"
cat page.txt
inspect 0 --config .mcp.json --lock five.lock.json --write-lock again.lock.json
cmp five.lock.json again.lock.json || fail "the lock differs between two runs"

filesystem() { inspect "$1" "${@:3}" -- node "$interop/releases/node_modules/filesystem-$2/dist/index.js" "$work/scratch"; }

filesystem 1 2025.8.21 --write-lock files.lock.json
filesystem 1 2025.12.18 --lock files.lock.json
has '^BREAKING .*inputSchema.properties.path: added, and required' 'annotations.destructiveHint: added' 'outputSchema'

printf 'steps:\n  - tool: directory_tree\n    arguments: {path: "%s"}\n' "$work/scratch" >calls.yaml
filesystem 1 2025.11.25 --calls calls.yaml --write-lock files.lock.json
filesystem 1 2025.12.18 --calls calls.yaml --lock files.lock.json
has 'step calls/.*directory_tree: has started to work'
echo "the locks name what changed between the releases"
