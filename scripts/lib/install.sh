# shellcheck shell=bash
# Collects what a script needs and the machine lacks, lists it, and then installs it.
# Debian packages go to the system; everything else goes to one directory that may be deleted.

cache=${WASMLOWER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wasmlower}

# shellcheck source=scripts/lib/sid.sh
source "$(dirname "${BASH_SOURCE[0]}")/sid.sh"

wanted_debian=()
declare -A wanted_conda=() wanted_cargo=() wanted_sources=() wanted_sid=() wanted_wheels=()
wanted_python=

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# want_debian PACKAGE...
want_debian() {
  local package
  for package; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      wanted_debian+=("$package")
    fi
  done
}

# want_command COMMAND DEBIAN_PACKAGE
want_command() { have "$1" || want_debian "$2"; }

# want_conda NAME PACKAGE...: an environment in $cache/NAME.
want_conda() {
  local name=$1
  shift
  is_installed "$name" "$*" || wanted_conda[$name]=$*
}

# want_cargo NAME CRATE@VERSION: programs in $cache/NAME/bin.
want_cargo() { is_installed "$1" "$2" || wanted_cargo[$1]=$2; }

# want_source NAME POOL_PATH SHA256 PATTERN...: those parts of an archive of Debian's, in $cache/NAME.
want_source() { is_installed "$1" "${*:2}" || wanted_sources[$1]=${*:2}; }

# want_sid NAME PACKAGE...: packages of Debian's unstable suite, unpacked in $cache/NAME. One whose
# name ends in + comes with all that it depends on.
want_sid() {
  is_installed "$1" "${*:2}" && return
  want_command patchelf patchelf
  wanted_sid[$1]=${*:2}
}

# want_wheel NAME PACKAGE==VERSION: a package from PyPI in $cache/NAME. It needs `want_python` too.
want_wheel() { is_installed "$1" "$2" || wanted_wheels[$1]=$2; }

# want_python REQUIREMENTS_FILE: a virtual environment in $cache/python.
want_python() {
  is_installed python "$(<"$1")" && return
  python3 -c 'import ensurepip' 2>/dev/null || want_debian python3-venv
  wanted_python=$1
}

# The record is written last, so an interrupted install starts again.
is_installed() { [[ -f $cache/$1/.contents && $(<"$cache/$1/.contents") == "$2" ]]; }
record_installed() { printf '%s\n' "$2" >"$cache/$1/.contents"; }

install_wanted() {
  local name conda=
  ((${#wanted_debian[@]} == 0)) || say "Will install with apt-get: ${wanted_debian[*]}"
  for name in "${!wanted_conda[@]}"; do
    say "Will install from conda-forge into $cache/$name: ${wanted_conda[$name]}"
  done
  for name in "${!wanted_cargo[@]}"; do
    say "Will build from crates.io into $cache/$name: ${wanted_cargo[$name]}"
  done
  for name in "${!wanted_sources[@]}"; do
    say "Will unpack Debian's ${wanted_sources[$name]%% *} into $cache/$name"
  done
  for name in "${!wanted_sid[@]}"; do
    say "Will unpack from Debian's unstable suite into $cache/$name: ${wanted_sid[$name]}"
  done
  for name in "${!wanted_wheels[@]}"; do
    say "Will install from PyPI into $cache/$name: ${wanted_wheels[$name]}"
  done
  [[ -z $wanted_python ]] || say "Will install from PyPI into $cache/python: $(xargs <"$wanted_python")"

  ((${#wanted_conda[@]} == 0)) || conda=$(find_conda)
  ((${#wanted_debian[@]} == 0)) || install_debian "${wanted_debian[@]}"
  for name in "${!wanted_conda[@]}"; do
    install_conda "$conda" "$name" "${wanted_conda[$name]}"
  done
  for name in "${!wanted_cargo[@]}"; do install_cargo "$name" "${wanted_cargo[$name]}"; done
  for name in "${!wanted_sources[@]}"; do install_source "$name" "${wanted_sources[$name]}"; done
  for name in "${!wanted_sid[@]}"; do install_sid "$name" "${wanted_sid[$name]}"; done
  [[ -z $wanted_python ]] || install_python "$wanted_python"
  for name in "${!wanted_wheels[@]}"; do install_wheel "$name" "${wanted_wheels[$name]}"; done
  wanted_debian=() wanted_conda=() wanted_cargo=() wanted_sources=() wanted_sid=() wanted_wheels=() wanted_python=
}

has_conda() { have micromamba || have mamba || have conda; }

find_conda() {
  command -v micromamba || command -v mamba || command -v conda ||
    die "the conda-forge packages above need micromamba, mamba or conda on the PATH;" \
      "install one of them and run this again"
}

install_debian() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  have apt-get || die "there is no apt-get here; install your system's equivalent of: $*"
  if ((EUID != 0)); then
    have sudo || die "as root, run: apt-get install $*"
    as_root=(sudo "${as_root[@]}")
  fi
  "${as_root[@]}" apt-get -qq update >&2
  "${as_root[@]}" apt-get -qq install --no-install-recommends "$@" >/dev/null
}

install_conda() {
  local conda=$1 name=$2 packages
  read -ra packages <<<"$3"
  rm -rf "${cache:?}/$name"
  "$conda" create --yes --quiet --prefix "$cache/$name" \
    --override-channels --channel conda-forge "${packages[@]}" >&2
  record_installed "$name" "$3"
}

# With little optimisation, because these programs take longer to build than we ever run them.
install_cargo() {
  CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 CARGO_PROFILE_RELEASE_OPT_LEVEL=1 \
    cargo install --quiet --locked --force --root "$cache/$1" "$2" >&2
  record_installed "$1" "$2"
}

# The mirror that this machine uses.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | grep -m 1 . ||
    die "apt knows no Debian mirror; add one to its sources, and run apt-get update"
}

# With apt's own settings for reaching the mirror.
install_source() {
  local mirror words archive=$cache/$1.download
  read -ra words <<<"$2"
  mirror=$(debian_mirror)
  mkdir -p "$cache"
  /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User="$(id -un)" download-file \
    "${mirror}pool/main/${words[0]}" "$archive" "SHA256:${words[1]}" >&2 ||
    die "the mirror has no ${words[0]} with that hash; if Debian has moved on, name its new version in scripts/lib"
  unpack "$1" "$archive" "${words[@]:2}"
  rm "$archive"
  record_installed "$1" "$2"
}

# unpack NAME ARCHIVE PATTERN...: into $cache/NAME, without the archive's top directory.
unpack() {
  rm -rf "${cache:?}/$1"
  mkdir -p "$cache/$1"
  tar --extract --file "$2" --directory "$cache/$1" --strip-components=1 --warning=no-unknown-keyword \
    --no-same-owner --no-wildcards-match-slash --wildcards "${@:3}"
}

install_python() {
  python3 -m venv --clear "$cache/python"
  "$cache/python/bin/pip" install --quiet --disable-pip-version-check --requirement "$1" >&2
  record_installed python "$(<"$1")"
}

install_wheel() {
  rm -rf "${cache:?}/$1"
  "$cache/python/bin/pip" install --quiet --disable-pip-version-check --target "$cache/$1" "$2" >&2
  record_installed "$1" "$2"
}
