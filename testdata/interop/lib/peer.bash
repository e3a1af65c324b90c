# What the scripts that run peers share. Set `role` to the subcommand, and source this with the script's own arguments.
# It leaves the shell in testdata/interop, with a scratch folder $work that is on the PATH.

script=$(basename "$0")
binary=$(realpath "${1:?usage: $script BINARY [PEER...]}")
shift
wanted=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
reports=$(realpath "${REPORTS:-$work}")
cd "$(dirname "$0")"
PATH=$work:$PATH
# confined is what a script puts before the binary, to keep its peers from the network and from the user's files.
confined=(env)
known=()
failed=()

# chosen NAME notes that there is such a peer, and tells whether it is to run.
chosen() {
  known+=("$1")
  [[ ${#wanted[@]} == 0 || " ${wanted[*]} " == *" $1 "* ]]
}

# peer NAME 'ROW=ACCEPTED/REFUSED...' ARGUMENTS... tests one peer; REFUSED is "none" where it has no bound.
peer() {
  local name=$1 limits=$2 baseline=baselines/$1.yaml
  shift 2
  chosen "$name" || return 0
  local flags=(--json "$reports/$name.json")
  [[ ! -e $baseline ]] || flags+=(--baseline "$baseline")
  [[ -z ${UPDATE:-} ]] || flags+=(--write-baseline "$baseline")
  if "${confined[@]}" "$binary" "$role" "${flags[@]}" "$@" >"$work/log" 2>&1 && node limits.mjs "$reports/$name.json" "$limits" >>"$work/log"; then
    echo "$name: $(tail -n 1 "$work/log")"
  else
    cat "$work/log"
    failed+=("$name")
  fi
}

# conclude ends the script. A mistyped PEER must not pass for a clean run.
conclude() {
  local name
  for name in "${wanted[@]}"; do
    [[ " ${known[*]} " == *" $name "* ]] || failed+=("$name (no such peer)")
  done
  if ((${#failed[@]} > 0)); then
    echo "$script: not as expected: ${failed[*]}" >&2
    exit 1
  fi
}
