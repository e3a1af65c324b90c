#!/usr/bin/env bash
# Tests the pinned agent hosts and mcporter, each with its reviewed baseline, and holds the table of hosts against them.
# Usage: hosts.sh BINARY [PEER...], where the peer "rules" is the table. UPDATE=1 and REPORTS=DIR work as in servers.sh.
# Needs Linux with network namespaces, ip, Go, and Node 22.19 or later. It installs the hosts itself.
set -euo pipefail

role=client
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
pin_hosts
confine

if chosen rules; then
  undated() { grep -v '^  date:' "$1"; }
  ../../scripts/hostrules.sh "$binary" "$work/measured.yaml"
  if diff -u <(undated ../../harness/hosts/measured.yaml) <(undated "$work/measured.yaml"); then
    echo "rules: each host does what the table says"
  else
    failed+=("rules (review the difference, and run scripts/hostrules.sh)")
  fi
fi

for host in claude codex gemini opencode; do
  peer "$host" "" --host "$host"
done
peer mcporter "" --contract command -- mcporter call --allow-http --http-url '{url}' --tool '{tool}' --args '{arguments}'

conclude
