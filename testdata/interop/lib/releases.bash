# Installs the published releases that releases.sh, gateways.sh and inspect.sh test. Source this in testdata/interop.

installed=releases/node_modules/.installed-lock.json
if ! cmp -s releases/package-lock.json "$installed"; then
  (cd releases && npm ci --ignore-scripts --no-audit --no-fund)
  cp releases/package-lock.json "$installed"
fi
