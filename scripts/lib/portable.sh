# shellcheck shell=bash
# The portable mechanism's runtime, and the engine that runs its programs.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

every_target='wasm32-wasip1 wasm32-wasip2 wasm32-wasip1-threads'
llvm_22_archive=(l/llvm-toolchain-22/llvm-toolchain-22_22.1.8.orig.tar.xz
  b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe)

can_have_wasi() { [[ -n ${WASMLOWER_WASI_SYSROOT:-}${WASMLOWER_LIBC_SOURCE:-} ]] || have apt-get; }

# libcxx_origin MAJOR: one of named, debian, conda and none. An empty WASMLOWER_LIBCXX_SOURCE asks for
# none. libc++ 22 needs clang 20, and the older clangs get the 19 of Emscripten's package.
libcxx_origin() {
  if [[ -v WASMLOWER_LIBCXX_SOURCE ]]; then
    if [[ -n $WASMLOWER_LIBCXX_SOURCE ]]; then echo named; else echo none; fi
  elif (($1 >= 20)) && have apt-get; then
    echo debian
  elif has_conda; then
    echo conda
  else
    echo none
  fi
}

# libc_origin MAJOR: one of named, debian and compiled.
libc_origin() {
  if [[ -n ${WASMLOWER_LIBC_SOURCE:-} ]]; then
    echo named
  elif [[ -n ${WASMLOWER_WASI_SYSROOT:-}${WASMLOWER_TARGET:-} || $(libcxx_origin "$1") == none ]]; then
    echo compiled
  else
    echo debian
  fi
}

has_component_linker() {
  have wasm-component-ld || [[ -x $(rustc --print target-libdir 2>/dev/null)/../bin/wasm-component-ld ]]
}

# want_runtime MAJOR: enough to build the runtime, and programs with it.
want_runtime() {
  if is_packaged_by_debian "$1"; then
    want_debian "clang-$1" "lld-$1" "libclang-rt-$1-dev-wasm32"
  elif have apt-get; then
    want_debian libclang-rt-22-dev-wasm32
  fi
  case $(libc_origin "$1") in
  compiled) [[ -n ${WASMLOWER_WASI_SYSROOT:-} ]] || want_debian wasi-libc ;;
  debian)
    want_source wasi-libc w/wasi-libc/wasi-libc_0.0~git20260423.161b319.orig.tar.xz \
      0a82fa240595c60d2a270d940a9c97d08cb47372850494d825e8b5876db2cf60
    ;;
  esac
  case $(libcxx_origin "$1") in
  debian)
    want_source libcxx-22 "${llvm_22_archive[@]}" '*/libcxx/'{include,src,vendor,LICENSE.TXT} \
      '*/libcxxabi/'{include,src} '*/libc/'{hdr,include,shared,src/__support}
    ;;
  conda) want_conda libcxx --no-deps "$emscripten_package" ;;
  none) want_stock_libcxx "$1" ;;
  esac
  if [[ $(libc_origin "$1") != compiled && ${WASMLOWER_TARGETS:-$every_target} == *wasip2* ]]; then
    has_component_linker || want_cargo component-ld wasm-component-ld@0.5.21
    PATH=$PATH:$cache/component-ld/bin
  fi
}

# want_stock_libcxx MAJOR: a libc++ that cannot throw.
want_stock_libcxx() {
  ! is_packaged_by_debian "$1" || want_debian "libc++-$1-dev-wasm32" "libc++abi-$1-dev-wasm32"
}

# runtime_options MAJOR: the CMake options that say what the runtime is built from, one on each line.
runtime_options() {
  local libc='' libcxx='' targets=${WASMLOWER_TARGETS:-$every_target}
  case $(libc_origin "$1") in
  named) libc=$(realpath --canonicalize-missing "$WASMLOWER_LIBC_SOURCE") ;;
  debian) libc=$cache/wasi-libc ;;
  esac
  case $(libcxx_origin "$1") in
  named) libcxx=$(realpath --canonicalize-missing "$WASMLOWER_LIBCXX_SOURCE") ;;
  debian) libcxx=$cache/libcxx-22 ;;
  conda) libcxx=$(echo "$cache"/libcxx/lib/emscripten-*/system/lib) ;;
  esac
  printf '%s\n' "-DWASMLOWER_LIBC_SOURCE=$libc" "-DWASMLOWER_LIBCXX_SOURCE=$libcxx" \
    "-DWASMLOWER_TARGETS=${targets// /;}" "-DWASMLOWER_TARGET=${WASMLOWER_TARGET:-wasm32-wasi}" \
    "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT:-/usr}"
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
