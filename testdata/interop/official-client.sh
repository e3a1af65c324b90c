#!/usr/bin/env bash
# Runs the reference client through every client scenario of the official conformance suite, scored or not.
# Needs Node 22 or later on PATH, and `npm ci` in this directory.
set -euo pipefail

binary=${1:?usage: official-client.sh BINARY}
package=$(dirname "$0")/node_modules/@modelcontextprotocol/conformance
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

suite() { node "$package/dist/index.js" "$@"; }

touch "$work/passed"
failed=0

# The suite exits 0 despite a warning or a scenario that checked nothing, so its saved checks are read too.
run() {
  local scenario=$1 revision=$2
  local results=$work/$scenario-$revision
  if suite client --command "$(printf %q "$binary") ref client" --scenario "$scenario" --spec-version "$revision" \
    --force --output-dir "$results" >"$work/log" 2>&1 </dev/null &&
    grep -rqE '"status": *"SUCCESS"' "$results" && ! grep -rqE '"status": *"(FAILURE|WARNING)"' "$results"; then
    echo "$scenario $revision" >>"$work/passed"
  else
    failed=$((failed + 1))
    echo "official-client.sh: $scenario failed for $revision" >&2
    cat "$work/log" >&2
  fi
}

# expect checks that the scenarios on stdin are that many, and have all passed for a revision.
expect() {
  local what=$1 revision=$2 count=$3 found
  found=$(sed "s/\$/ $revision/" | grep -cxFf "$work/passed") || true
  echo "$what for $revision: $found of $count passed"
  ((found == count))
}

required() { sed -n '/^client:/,/^[a-z_]*:/s/^  - \([^ ]*\).*/\1/p' "$package/requirements/$1.yaml"; }

suite list --client | sed -n 's/^ *- \([^ ]*\) \[\(.*\)\]$/\1 \2/p' >"$work/scenarios"
while read -r scenario applies; do
  if [[ $applies == 2025-03-26 ]]; then
    run "$scenario" "$applies"
  fi
  for revision in 2025-11-25 2026-07-28; do
    if [[ $applies == *$revision* || $applies == extension ]]; then
      run "$scenario" "$revision"
    fi
  done
done <"$work/scenarios"

echo "client scenarios: $(wc -l <"$work/passed") passed, $failed failed"
required 2026-07-28 | expect "required scenarios" 2026-07-28 32
required 2025-11-25 | expect "required scenarios" 2025-11-25 18
for revision in 2025-11-25 2026-07-28; do
  sed -n 's/ extension$//p' "$work/scenarios" | expect "extensions" "$revision" 10
done
((failed == 0))
