#!/usr/bin/env bash
# Checks the GitHub Action: actionlint on the sample workflow, and the action's script as a runner would call it.
# Usage: action.sh BINARY. Needs actionlint.
set -euo pipefail

binary=$(realpath "${1:?usage: action.sh BINARY}")
cd "$(dirname "$0")/../.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  cat "$work/log" 2>/dev/null || true
  echo "action.sh: $1" >&2
  exit 1
}

actionlint .github/workflows/sample.yml
# actionlint does not read the steps of a composite action.
if grep -F '${{' action.yml | grep -vE '^ +(INPUT_[A-Z_]+|value): \$\{\{ [a-z.-]+ \}\}$'; then
  fail "action.yml has an expression outside env and outputs"
fi

cd "$work"
mkdir bin
ln -s "$binary" bin/mcp-conform
export PATH=$work/bin:$PATH GITHUB_OUTPUT=$work/output GITHUB_STEP_SUMMARY=$work/summary INPUT_SUMMARY=true

# step STATUS REPORTS ARGUMENTS runs the script and checks its exit status and its output.
step() {
  local status=0
  : >output
  : >summary
  INPUT_REPORTS=$2 INPUT_ARGUMENTS=$3 bash "$root/.github/run-action.sh" >log 2>&1 || status=$?
  [[ $status == "$1" && $(<output) == "status=$1" ]] || fail "want status $1, not $status, from: $3"
}

for shard in 1 2; do
  step 0 "shard-$shard" "server --shard $shard/2 --run 'ids/*'"$'\r\n'"-- mcp-conform ref serve"
done
step 0 'all reports' 'report shard-*/report.json'
for format in json xml html md sarif; do
  [[ -s "all reports/report.$format" ]] || fail "there is no report.$format"
done
grep -q '^# mcp-conform: Passed' summary || fail "the job summary lacks the report"

step 0 inspected 'inspect -- mcp-conform ref serve'
step 0 bridged "gateway --run gateway/fidelity/pages -- mcp-conform ref gateway --upstream {upstream-url}"

step 1 out "server --run stdio/stdout-hygiene -- sh -c 'echo banner; exec mcp-conform ref serve'"
grep -q 'stdio/stdout-hygiene' summary || fail "the job summary lacks the finding"
[[ $(head -n 1 log) =~ ^::stop-commands::([0-9a-f]{32})$ && $(tail -n 1 log) == "::${BASH_REMATCH[1]}::" ]] ||
  fail "the runner would obey workflow commands in what a target says"

INPUT_FAIL_ON=critical step 0 gated 'report out/report.json'
INPUT_FAIL_ON=low step 1 gated 'report out/report.json'
INPUT_FAIL_ON='low --verbose' step 2 gated 'report out/report.json'

# shellcheck disable=SC2016
step 2 out 'server -- $(touch expanded) `touch expanded` ; touch expanded'
[[ ! -e expanded ]] || fail "a shell read the input as code"
grep -qi 'not tested' summary || fail "the job summary does not say that nothing was tested"
step 2 out "server -- 'unclosed"
[[ ! -s summary ]] || fail "the job summary shows an earlier run"
step 2 out ''
echo "action: as expected"
