#!/usr/bin/env bash
# Vets a config of three official npm servers and a broken entry: the matrix, every report, and that no tool is called.
# Needs Node 22 or later on PATH, and `npm ci` in this directory.
set -euo pipefail

binary=$(realpath "${1:?usage: config.sh BINARY}")
INTEROP=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export INTEROP
cd "$work"
mkdir -p scratch tap/{everything,files,memory}
echo "leave me alone" >scratch/note.txt
cp -r scratch untouched
cp "$INTEROP/config/mcp.json" .mcp.json

fail() {
  cat terminal.txt
  echo "config.sh: $1" >&2
  exit 1
}

# has FILE PATTERN... wants a line for each extended regular expression.
has() {
  for pattern in "${@:2}"; do
    grep -Eq -- "$pattern" "$1" || fail "$1 has no line like $pattern"
  done
}

status=0
"$binary" server --config .mcp.json --json report.json --junit report.xml --html report.html --markdown report.md --sarif report.sarif \
  >terminal.txt || status=$?
((status == 2)) || fail "the exit status is $status, where a server that was not tested calls for 2"

# A server has passes and warnings, and nothing worse.
tested='[0-9,]+( +[0-9]+ pass(, [0-9]+ warn)?){3}$'
has terminal.txt "^  everything +13 +$tested" "^  files +14 +$tested" "^  memory +9 +$tested" '^  broken +- +- +not tested' \
  '^  tools +36 +within 128' '^  tool_list_tokens +[0-9,]+ tokens' '^Incomplete: .* 1 target not tested'
has report.md '^\| everything \| 13 \|' '^\| broken \|.*not tested'
has report.html '^<!doctype html>' '</html>'
has report.xml '<testsuite name="memory' '<error '
has terminal.txt 'cannot start no-such-mcp-server' '^LOW .*payload-collection-limits'
for report in report.{json,xml,html,md,sarif}; do
  has "$report" 'cannot start no-such-mcp-server' 'payload/collection-limits' 'list_directory'
done
node -e 'process.exitCode = JSON.parse(fs.readFileSync("report.sarif")).version === "2.1.0" ? 0 : 1' || fail "report.sarif is not SARIF"

called=$(node "$INTEROP/config/called.mjs" report.json tap)
[[ -z $called ]] || fail "tools were called: $called"
diff -r untouched scratch || fail "the scratch folder has changed"
sed -n '/^Targets /,$p' terminal.txt

"$binary" server --config .mcp.json everything --call echo --run payload/tool-list-size,payload/result-tokens --json report.json >terminal.txt
[[ $(node "$INTEROP/config/called.mjs" report.json tap) == echo ]] || fail "the tap does not see a call that --call allows"
