# shellcheck shell=bash
# The portable mechanism's runtime, and the engine that runs its programs.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

can_have_wasi() { [[ -n ${WASMLOWER_WASI_SYSROOT:-} ]] || have apt-get; }

# Unless the user has named a tree of libc++, or an empty name for none.
fetches_libcxx() { [[ ! -v WASMLOWER_LIBCXX_SOURCE ]] && has_conda; }

# want_runtime MAJOR: enough to build the runtime, and programs with it.
want_runtime() {
  [[ -n ${WASMLOWER_WASI_SYSROOT:-} ]] || want_debian wasi-libc
  if is_packaged_by_debian "$1"; then
    want_debian "clang-$1" "lld-$1" "libclang-rt-$1-dev-wasm32"
  elif have apt-get; then
    want_debian libclang-rt-22-dev-wasm32
  fi
  if fetches_libcxx; then
    want_conda libcxx --no-deps "$emscripten_package"
  elif [[ -z ${WASMLOWER_LIBCXX_SOURCE:-} ]]; then
    want_stock_libcxx "$1"
  fi
}

# want_stock_libcxx MAJOR: a libc++ that cannot throw.
want_stock_libcxx() {
  ! is_packaged_by_debian "$1" || want_debian "libc++-$1-dev-wasm32" "libc++abi-$1-dev-wasm32"
}

libcxx_source() {
  if fetches_libcxx; then
    echo "$cache"/libcxx/lib/emscripten-*/system/lib
  elif [[ -n ${WASMLOWER_LIBCXX_SOURCE:-} ]]; then
    realpath --canonicalize-missing "$WASMLOWER_LIBCXX_SOURCE"
  fi
}

# The CMake options that say what the runtime is built from, one on each line.
runtime_options() {
  printf '%s\n' "-DWASMLOWER_TARGET=${WASMLOWER_TARGET:-wasm32-wasi}" \
    "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT:-/usr}" "-DWASMLOWER_LIBCXX_SOURCE=$(libcxx_source)"
}

# lend_builtins MAJOR: conda-forge's clang has no builtins for Wasm, and Debian's serve any version.
lend_builtins() {
  local debian=/usr/lib/llvm-22/lib/clang/22/lib/wasi own=$cache/llvm-$1/lib/clang/$1
  if [[ -d $debian && -d $own ]]; then
    mkdir -p "$own/lib"
    ln -sfn "$debian" "$own/lib/wasi"
    ln -sfn "$debian" "$own/lib/wasip1"
  fi
}

want_wasmi() { want_cargo wasmi wasmi_cli@2.0.0; }

use_wasmi() { export WASMI=$cache/wasmi/bin/wasmi; }
