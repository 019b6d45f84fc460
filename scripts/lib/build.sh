# shellcheck shell=bash
# Builds with CMake, in target/cmake-MAJOR, and has it lay out target/dist/MAJOR.

# shellcheck source=scripts/lib/portable.sh
source "$(dirname "${BASH_SOURCE[0]}")/portable.sh"

# Sets major from the arguments of a script.
choose_major() {
  major=${1:-22}
  [[ $# -le 1 && $major =~ ^(18|19|20|21|22)$ ]] || die "usage: $0 [18|19|20|21|22]"
}

cmake_directory() { echo "$root/target/cmake-$1"; }

# build MAJOR TARGET...
build() {
  local major=$1 directory options
  shift
  directory=$(cmake_directory "$major")
  say "Building $* for LLVM $major"
  mapfile -t options < <(runtime_options)
  [[ " $* " != *" wasmlower-runtime "* ]] || lend_builtins "$major"
  cmake -S "$root" -B "$directory" --log-level=WARNING "${options[@]}" \
    "-DLLVM_CONFIG=$(llvm_prefix "$major")/bin/llvm-config" "-DCARGO=$(command -v cargo)" \
    "-DWASMLOWER_TREE=$root/target/dist/$major" "-DWASMLOWER_CARGO_DIR=$root/target/llvm-$major" >/dev/null
  CARGO_TERM_QUIET=true cmake --build "$directory" --parallel "$(nproc)" --target "$@" >/dev/null
}

plugin_for() { echo "$root/target/dist/$1/lib/libwasmlower.so"; }

# config_for MAJOR NAME
config_for() { echo "$root/target/dist/$1/share/wasmlower/$2.cfg"; }
