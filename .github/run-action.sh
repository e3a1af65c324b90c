#!/usr/bin/env bash
# The last step of action.yml. Its inputs come through the environment, and no shell reads them as code.
set -euo pipefail

refuse() {
  echo "mcp-conform: $1" >&2
  echo status=2 >>"$GITHUB_OUTPUT"
  exit 2
}

# xargs splits at white space and honours quotes, but expands nothing.
split=$(mktemp)
trap 'rm -f "$split"' EXIT
xargs printf '%s\0' <<<"${INPUT_ARGUMENTS//$'\r'/}" >"$split" || refuse 'the input "arguments" has a quote that is not closed on its line'
words=()
while IFS= read -r -d '' word; do words+=("$word"); done <"$split"
case ${words[0]:-} in
  server | inspect | client | gateway | auth-server | self | report) ;;
  *) refuse 'the input "arguments" must start with server, inspect, client, gateway, auth-server, self or report' ;;
esac

mkdir -p -- "$INPUT_REPORTS"
report=$INPUT_REPORTS/report
# A command line that cannot be read writes no report, and an earlier summary must not stand in for it.
rm -f -- "$report.md"
status=0
# The runner obeys workflow commands even in the middle of a line, and the log quotes the target.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
mcp-conform "${words[0]}" --json "$report.json" --junit "$report.xml" --html "$report.html" \
  --markdown "$report.md" --sarif "$report.sarif" ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
  "${words[@]:1}" 2>&1 || status=$?
printf '\n::%s::\n' "$resume"

echo "status=$status" >>"$GITHUB_OUTPUT"
if [[ $INPUT_SUMMARY == [Tt][Rr][Uu][Ee] && -f $report.md ]]; then
  cat -- "$report.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
