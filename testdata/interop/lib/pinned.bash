# Installs and confines third-party programs. Source this in testdata/interop, with a scratch folder in $work.

# install_pinned FOLDER installs the npm packages that it pins, and runs none of their scripts.
install_pinned() {
  local installed=$1/node_modules/.installed-lock.json
  if ! cmp -s "$1/package-lock.json" "$installed"; then
    (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund >&2)
    cp "$1/package-lock.json" "$installed"
  fi
}

# confine sets $confined to what runs a command with an empty home and environment, and no network but loopback.
confine() {
  mkdir -p "$work/home"
  # Debian keeps ip out of an ordinary user's PATH.
  confined=(env -i HOME="$work/home" PATH="$PATH:/usr/sbin:/sbin" unshare "-$( ((EUID == 0)) || echo r)n"
    sh -c 'ip link set lo up && exec "$@"' sh)
}

# pin_hosts puts the pinned agent hosts and mcporter first on the PATH, ahead of any that the machine has.
pin_hosts() {
  install_pinned hosts
  local modules=$PWD/hosts/node_modules platform program
  platform=$(node -p '`${process.platform}-${process.arch}`')
  mkdir "$work/hosts"
  # The last two have install scripts that would only copy these programs.
  for program in .bin/{codex,gemini,mcporter} "opencode-$platform/bin/opencode" "@anthropic-ai/claude-code-$platform/claude"; do
    [[ -x $modules/$program ]] || { echo "$modules/$program was not installed" >&2 && return 1; }
    ln -s "$modules/$program" "$work/hosts/"
  done
  PATH=$work/hosts:$PATH
}
