#!/usr/bin/env bash
# Has the official Go and TypeScript clients list and call the reference server's tools, on stdio and HTTP.
# It also tries the Python driver. Needs Go, Python with the package mcp and Node 22 or later on PATH, and `npm ci` in this directory.
set -euo pipefail

binary=${1:?usage: sdk-clients.sh BINARY}
here=$(dirname "$0")
work=$(mktemp -d)

"$binary" ref serve http://127.0.0.1:0/mcp 2>"$work/server.log" &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; rm -rf "$work"' EXIT

fail() {
  echo "sdk-clients.sh: $1" >&2
  cat "$2" >&2
  exit 1
}

go -C "$here" build -o "$work/go-client" ./go-client

url=
for _ in $(seq 200); do
  url=$(sed -n 's/^listening on //p' "$work/server.log")
  [[ -z $url ]] || break
  sleep 0.05
done
[[ -n $url ]] || fail "the server did not start" "$work/server.log"

on_both() {
  local name=$1 said
  shift
  said=$("$@" "$binary" ref serve 2>"$work/client.log") || fail "$name failed on stdio" "$work/client.log"
  echo "$name, stdio: $said"
  said=$("$@" "$url" 2>"$work/client.log") || fail "$name failed on HTTP" "$work/client.log"
  echo "$name, HTTP: $said"
}

on_both Go "$work/go-client"
on_both TypeScript node "$here/typescript/client.mjs" legacy
on_both TypeScript node "$here/typescript/client.mjs" auto

# The Python driver passes the checks of a driver, and answers a call whose connection is lost.
"$binary" client --run 'client/results/error,client/streams/connection-lost' --strict -- python "$here/python/driver.py" \
  >"$work/client.log" 2>&1 || fail "the Python driver failed" "$work/client.log"
echo "Python: $(tail -n 1 "$work/client.log")"
