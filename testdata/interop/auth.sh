#!/usr/bin/env bash
# Tests a server behind the official Go SDK's bearer middleware and npm's oidc-provider, each with its reviewed
# baseline, and has both that server and the reference take the tokens of oidc-provider, bound ones too.
# Usage: auth.sh BINARY [PEER...]. With UPDATE=1 it rewrites the baselines; review every new entry before committing.
# With REPORTS=DIR it keeps the JSON reports there.
# Needs Go, Node 22 or later, and `npm ci` in this directory.
set -euo pipefail
role=server
source "$(dirname "$0")/lib/peer.bash" "$@"
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
go build -o "$work/" ./go-sdk-bearer

# passing LEAST NAME ... is peer with a number of passes to reach, since a token that stops working gives skips.
passing() {
  local least=$1 report=$reports/$2.json
  peer "$2" "$3" --strict "${@:4}"
  [[ ! -e $report ]] || (($(grep -c '"verdict": "pass"' "$report") >= least)) || failed+=("$2 (fewer than $least passes)")
}

url='http://127.0.0.1:{port}/mcp'
chosen=(--run 'auth/*,traffic/stays-up')

passing 20 go-sdk-bearer '' "${chosen[@]}" --act-as-issuer http://127.0.0.1:0 "$url" -- go-sdk-bearer '{port}'
role=auth-server passing 34 oidc-provider 'auth.max_body_bytes=57344/57345 auth.max_parameters=1000/1001' \
  --scope mcp 'http://127.0.0.1:{port}' -- node oidc-provider/server.mjs '{port}'
UPDATE= role=auth-server passing 8 oidc-provider-nonces '' --run 'auth-server/dpop/*' \
  --scope mcp 'http://127.0.0.1:{port}' -- node oidc-provider/server.mjs '{port}' nonces

touch "$work/issuer.log"
node oidc-provider/server.mjs 0 nonces >"$work/issuer.log" 2>&1 &
for _ in $(seq 1200); do
  issuer=$(sed -n 's/^issuer //p' "$work/issuer.log")
  [[ -z $issuer ]] || break
  sleep 0.05
done
[[ -n $issuer ]] || { cat "$work/issuer.log" >&2 && exit 1; }
client=(--client-id machine --client-secret machine-secret --allow-origin "$issuer")

passing 15 go-sdk-bearer-oidc-tokens '' "${chosen[@]}" "${client[@]}" --env "MCP_CONFORM_ISSUER=$issuer" "$url" -- go-sdk-bearer '{port}'
UPDATE= passing 29 reference-oidc-tokens '' "${chosen[@]}" "${client[@]}" "$url" -- "$binary" ref serve --trust-issuer "$issuer" "$url"

conclude
