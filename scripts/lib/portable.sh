# shellcheck shell=bash
# The portable mechanism's runtime, and the engine that runs its programs.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

can_have_wasi() { [[ -n ${WASMLOWER_WASI_SYSROOT:-} ]] || have apt-get; }

# Unless the user has named a tree of libc++, or an empty name for none.
fetches_libcxx() { [[ ! -v WASMLOWER_LIBCXX_SOURCE ]] && has_conda; }

# want_runtime MAJOR: enough to build the runtime, and programs with it.
want_runtime() {
  want_command cmake cmake
  want_command make make
  [[ -n ${WASMLOWER_WASI_SYSROOT:-} ]] || want_debian wasi-libc
  if is_packaged_by_debian "$1"; then
    want_debian "clang-$1" "lld-$1" "libclang-rt-$1-dev-wasm32"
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

# build_for_wasi MAJOR PROJECT BUILD_DIRECTORY PREFIX CMAKE_ARGUMENT...
build_for_wasi() {
  local bin project=$2 build=$3 prefix=$4
  bin=$(llvm_prefix "$1")/bin
  shift 4
  cmake -S "$project" -B "$build" --log-level=WARNING "-DCMAKE_INSTALL_PREFIX=$prefix" \
    "-DCMAKE_C_COMPILER=$bin/clang" "-DCMAKE_CXX_COMPILER=$bin/clang" \
    "-DWASMLOWER_TARGET=${WASMLOWER_TARGET:-wasm32-wasi}" \
    "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT:-/usr}" \
    "-DWASMLOWER_LIBCXX_SOURCE=$(libcxx_source)" "$@" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" >/dev/null
  # What an earlier configuration installed must not be left for this one to find.
  rm -rf "$prefix/lib/wasmlower" "$prefix"/include/wasmlower/{c++,portable}
  cmake --install "$build" >/dev/null
}

# build_runtime MAJOR, once the plugin is built.
build_runtime() {
  say "Building the portable runtime for LLVM $1"
  build_for_wasi "$1" "$root/runtime" "$root/target/llvm-$1/runtime" "$root/target/dist/$1" \
    "-DWASMLOWER_PLUGIN=$(plugin_for "$1")"
}

portable_config() { echo "$root/target/dist/$1/share/wasmlower/portable.cfg"; }

want_wasmi() { want_cargo wasmi wasmi_cli@2.0.0; }

use_wasmi() { export WASMI=$cache/wasmi/bin/wasmi; }
