#!/usr/bin/env bash
# Packs the npm launcher, and a package for each binary. Usage: pack.sh VERSION DIR GOOS/GOARCH=BINARY...
# NPM_NAME names the packages, such as @example/mcp-conform for a scope of your own. It prints the files that it writes.
set -euo pipefail
version=${1#v} out=$2 name=${NPM_NAME:-mcp-conform}
[[ $name =~ ^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$ ]] || { echo "pack.sh: NPM_NAME is no name of a package" >&2; exit 2; }
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# pack NAME MEMBERS packs what is in $work/package, under the file name that npm would give it.
pack() {
  local file=${1#@}
  file=${file/\//-}-$version.tgz
  printf '{\n  "name": "%s",\n  "version": "%s",\n  %s\n}\n' "$1" "$version" "$2" >"$work/package/package.json"
  COPYFILE_DISABLE=1 tar -C "$work" -czf "$out/$file" package
  rm -r "$work/package"
  echo "$file"
}

binaries=
for built in "${@:3}"; do
  platform=${built%%=*}
  os=${platform%/*} cpu=${platform#*/}
  os=${os/windows/win32} cpu=${cpu/amd64/x64}
  mkdir "$work/package"
  cp "${built#*=}" "$work/package/mcp-conform$([[ $os != win32 ]] || echo .exe)"
  pack "$name-$os-$cpu" "\"description\": \"The program of $name for $os on $cpu\",
  \"os\": [\"$os\"],
  \"cpu\": [\"$cpu\"],
  \"preferUnplugged\": true"
  binaries+="${binaries:+, }\"$name-$os-$cpu\": \"$version\""
done

mkdir "$work/package"
cp "$here/launcher.js" "$here/../../README.md" "$work/package/"
pack "$name" "\"description\": \"Conformance and adversarial tests for Model Context Protocol implementations\",
  \"bin\": {\"mcp-conform\": \"launcher.js\"},
  \"engines\": {\"node\": \">=18\"},
  \"optionalDependencies\": {$binaries}"
