# shellcheck shell=bash
# Builds with CMake, in target/cmake-MAJOR, and has it lay out target/dist/MAJOR.

# shellcheck source=scripts/lib/portable.sh
source "$(dirname "${BASH_SOURCE[0]}")/portable.sh"

# Sets major from the arguments of a script.
choose_major() {
  major=${1:-$default_llvm}
  if (($# > 1)) || ! is_supported "$major"; then
    die "usage: $0 [MAJOR], where MAJOR is one of ${supported_llvms[*]}"
  fi
}

cmake_directory() { echo "$root/target/cmake-$1"; }

# ON for a build with assertions, as scripts/test makes.
debug=${WASMLOWER_DEBUG:-OFF}

# is_built MAJOR: whether the tree is complete, and of the kind that `build` would make.
is_built() {
  local bin=$root/target/dist/$1/bin
  [[ -f $(config_for "$1" portable) && -f $bin/wasmlower-cc && -f $bin/wasmlower-cost && -f $bin/wasmlower-opt ]] &&
    grep -qx "WASMLOWER_DEBUG:BOOL=$debug" "$(cmake_directory "$1")/CMakeCache.txt" 2>/dev/null
}

# build MAJOR TARGET...
build() {
  local major=$1 directory options
  shift
  directory=$(cmake_directory "$major")
  say "Building $* for LLVM $major"
  mapfile -t options < <(runtime_options "$major")
  [[ " $* " != *" wasmlower-runtime "* ]] || lend_builtins "$major"
  cmake -S "$root" -B "$directory" --log-level=WARNING "${options[@]}" \
    "-DLLVM_CONFIG=$(llvm_prefix "$major")/bin/llvm-config" "-DCARGO=$(command -v cargo)" \
    "-DWASMLOWER_TREE=$root/target/dist/$major" "-DWASMLOWER_CARGO_DIR=$root/target/llvm-$major" \
    "-DWASMLOWER_DEBUG=$debug" >/dev/null
  CARGO_TERM_QUIET=true cmake --build "$directory" --parallel "$(nproc)" --target "$@" >/dev/null
}

# Sets OPT to an optimised wasmlower-opt, which needs no LLVM.
build_opt() {
  say "Building wasmlower-opt"
  cargo build --manifest-path "$root/Cargo.toml" --package wasmlower-opt --release --locked --quiet \
    --target-dir "$root/target/opt"
  export OPT=$root/target/opt/release/wasmlower-opt
}

plugin_for() { echo "$root/target/dist/$1/lib/libwasmlower.so"; }

# config_for MAJOR NAME
config_for() { echo "$root/target/dist/$1/share/wasmlower/$2.cfg"; }
