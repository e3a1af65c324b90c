#!/usr/bin/env bash
# Builds an archive for each platform, the npm packages, and their checksums. Usage: scripts/release.sh VERSION [DIR]
# Needs Go, git, tar and shasum or sha256sum.
set -euo pipefail
version=${1:?usage: release.sh VERSION [DIR]}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+[0-9A-Za-z.+-]*$ ]] || { echo "release.sh: want a version such as v1.0.0" >&2; exit 2; }
mkdir -p "${2:-dist}"
out=$(cd "${2:-dist}" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

archives=()
binaries=()
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}; do
  name=mcp-conform-$version-${platform/\//-}
  mkdir "$work/$name"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$work/$name/" ./cmd/mcp-conform
  # Only what is committed, since the guides leave reports and changed files in examples.
  git archive HEAD README.md CHANGELOG.md docs examples | tar -x -C "$work/$name"
  tar -C "$work" -czf "$out/$name.tar.gz" "$name"
  archives+=("$name.tar.gz")
  binaries+=("$platform=$(echo "$work/$name"/mcp-conform*)")
done
scripts/npm/pack.sh "$version" "$out" "${binaries[@]}" >"$work/packages"
while read -r package; do archives+=("$package"); done <"$work/packages"

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi | tee SHA256SUMS
