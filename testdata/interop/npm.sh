#!/usr/bin/env bash
# Packs the binary for npm, and runs it with npx from an empty folder, with no network.
# Usage: npm.sh BINARY. Needs Linux with network namespaces, ip, Go, and Node 22 or later.
set -euo pipefail
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
confine

# The other platform shows that a package which is absent does no harm.
../../scripts/npm/pack.sh v1.2.3 "$work" "$(go env GOOS)/$(go env GOARCH)=$binary" windows/arm64=/dev/null >/dev/null
npx=("${confined[@]}" npx --yes --offline --package "$work/mcp-conform-1.2.3.tgz" --package "$work"/mcp-conform-linux-*.tgz mcp-conform)
mkdir "$work/empty"
cd "$work/empty"

fail() {
  cat log
  echo "$script: $1" >&2
  exit 1
}

# exits STATUS ARGUMENTS...
exits() {
  local status=0
  "${npx[@]}" "${@:2}" >log 2>&1 || status=$?
  ((status == $1)) || fail "${*:2} exits with $status, not $1"
}

# shellcheck disable=SC2016
odd='a "b" $c; `d` *'
exits 0 server --run 'ids/*' --name "$odd" -- mcp-conform ref serve
grep -qF -- "$odd" log || fail "an argument was changed on its way"
exits 1 server --run stdio/stdout-hygiene -- sh -c 'echo banner; exec mcp-conform ref serve'
exits 2 server --no-such-flag

# A terminal signals the whole group, so the program gets Ctrl-C from there and from each launcher.
# The server must still have its time to save, which only a later Ctrl-C may cut short.
saving='echo >started; "$0" ref serve; sleep 1; echo >saved'
set -m
for signal in INT TERM; do
  rm -f saved started && mkfifo started
  "${npx[@]}" server --json report.json -- sh -c "$saving" "$binary" >log 2>&1 &
  read -r <started
  rm started
  kill "-$signal" -- "-$!"
  wait $! || true
  # npx may end before the program that it has started.
  timeout 60 sh -c "while pgrep -g $! >/dev/null; do sleep 0.1; done" || fail "SIG$signal did not end the run"
  [[ -e saved ]] || fail "after SIG$signal the server had no time to save"
  grep -qE '"partial": true|"unreachable"' report.json || fail "after SIG$signal there is no report that says so"
  rm report.json
done
echo "npm: arguments, exit status and signals pass through"
