# shellcheck shell=bash disable=SC2154
# Unpacks packages of sid, Debian's unstable suite, into a directory of their own. Their programs
# need a newer C library than this machine may have, so they are made to load the one beside them.
#
# sid replaces its files every few days, so no version is pinned. apt checks each file's hash against
# the suite's signed index.

# sid_apt ARGUMENT...: apt-get with a state of its own, in which nothing is installed.
sid_apt() {
  local state=$cache/sid-index
  apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o "APT::Sandbox::User=$(id -un)" "$@" >&2
}

update_sid_index() {
  local state=$cache/sid-index mirror
  have apt-get || die "there is no apt-get here; install your system's equivalent of: $*"
  mirror=$(debian_mirror)
  mkdir -p "$state/lists/partial"
  touch "$state/status"
  echo "deb $mirror sid main" >"$state/sources.list"
  sid_apt --error-on=any update
}

# install_sid NAME PACKAGES
install_sid() {
  local tree=$cache/$1 downloads=$cache/$1.download package packages linker alone=() closed=()
  read -ra packages <<<"$2"
  for package in "${packages[@]}"; do
    if [[ $package == *+ ]]; then closed+=("${package%+}"); else alone+=("$package"); fi
  done
  update_sid_index "${packages[@]}"
  rm -rf "$tree" "$downloads"
  mkdir -p "$tree" "$downloads/partial"
  {
    sid_apt -o "Dir::Cache::Archives=$downloads" install --download-only --no-install-recommends "${closed[@]}" &&
      (cd "$downloads" && sid_apt download "${alone[@]}")
  } || die "sid no longer offers all of: $2; name their successors in scripts/lib"
  printf '%s\0' "$downloads"/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb --extract {} "$tree"
  rm -r "$downloads"
  bind_to_own_libraries "$tree"
  # Debian's clang runs its Wasm linker by a name with the version, which it expects on the PATH.
  for linker in "$tree"/usr/bin/wasm-ld-*; do
    [[ ! -e $linker ]] || ln -s wasm-ld "$(dirname "$(realpath "$linker")")/${linker##*/}"
  done
  record_installed "$1" "$2"
}

# bind_to_own_libraries TREE
bind_to_own_libraries() {
  local libraries loader file
  libraries=$(dirname "$1"/usr/lib/*/libc.so.6)
  loader=$(echo "$libraries"/ld-linux*)
  while IFS= read -rd '' file; do
    if patchelf --print-interpreter "$file" &>/dev/null; then
      # A library inherits the program's RPATH, as long as it has no RUNPATH of its own.
      patchelf --set-interpreter "$loader" --force-rpath --set-rpath "$libraries:${file%/*}/../lib" "$file"
    fi
  done < <(find "$1" -type f -path '*/bin/*' -print0)
  while IFS= read -rd '' file; do
    [[ -z $(patchelf --print-rpath "$file" 2>/dev/null) ]] || patchelf --remove-rpath "$file"
  done < <(find "$1" -type f -name 'lib*.so*' -print0)
}
