#!/usr/bin/env bash
# Tests published releases that have a known fault, each beside its fix; see docs/field-score.md.
# Usage: releases.sh BINARY [PAIR...]. With REPORTS=DIR it keeps the JSON reports there.
# Needs Linux with network namespaces, ip, Go, Python 3, and Node 22.19 or later. It installs the releases itself.
set -euo pipefail
source "$(dirname "$0")/lib/peer.bash" "$@"
source lib/pinned.bash
install_pinned releases

for pins in releases/go-sdk/*.mod; do
  go build -modfile "$pins" -o "$work/go-sdk-$(basename "$pins" .mod)" ./releases/go-sdk
done

# Debian keeps ip out of an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin node releases/run.mjs "$binary" "$work" "$reports" "${wanted[@]}"
