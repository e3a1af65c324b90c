# How servers.sh keeps the records of the SDKs current; see docs/sdks.md. Source this after peer.bash.

probes='jsonrpc/*,malformed/*,ids/*,values/lo*,params/*,stdio/blank-lines,http/empty-body,headers/missing-media-types'
planted=(--env PLANT_BUGS=1 --run 'stdio/stdout-hygiene,traffic/shapes,prompts/*,resources/read-listed')

# probe NAME ARGUMENTS... runs only the cases by which an SDK is recognised. Their findings are for check_sdks to judge.
probe() {
  local name=$1 status=0
  shift
  chosen "$name" || return 0
  mkdir -p "$reports/probes"
  "$binary" server --json "$reports/probes/$name.json" --run "$probes" "$@" >"$work/log" 2>&1 || status=$?
  if ((status > 1)); then
    cat "$work/log"
    failed+=("$name")
  fi
}

# check_sdks holds the records and the labels against the reports of the peers that have run.
check_sdks() {
  local sdkdata=(go run -C ../.. ./internal/sdkdata)
  [[ -z ${UPDATE:-} ]] || "${sdkdata[@]}" -write "$reports" "${wanted[@]}" || failed+=("writing the records of the SDKs")
  if "${sdkdata[@]}" "$reports" "${wanted[@]}"; then
    echo "the records and labels of the SDKs hold"
  else
    failed+=("the records and labels of the SDKs")
  fi
}
