# shellcheck shell=bash
# Other projects' tests, which scripts/soak runs. They come from Debian's source packages.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

want_gcc_tests() { want_debian gcc-12-source xz-utils; }

use_gcc_tests() {
  local archives=(/usr/src/gcc-12/gcc-12*.tar.xz)
  if ! is_installed gcc-tests "${archives[0]}"; then
    unpack gcc-tests "${archives[0]}" '*/gcc/testsuite'
    record_installed gcc-tests "${archives[0]}"
  fi
  export GCC_TESTS=$cache/gcc-tests/gcc/testsuite
}

want_llvm_source() {
  export LLVM_SOURCE=${LLVM_SOURCE:-$cache/llvm-source}
  [[ $LLVM_SOURCE != "$cache/llvm-source" ]] ||
    want_source llvm-source l/llvm-toolchain-22/llvm-toolchain-22_22.1.8.orig.tar.xz \
      b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe \
      '*/libcxxabi' '*/libcxx/src' '*/libcxx/test/support' \
      '*/llvm/test/Transforms/Coroutines' '*/llvm/test/CodeGen/WebAssembly'
}

want_coroutine_libraries() {
  want_debian qtbase5-dev pkg-config bzip2
  want_source asio a/asio/asio_1.30.2.orig.tar.bz2 \
    9f12cef05c0477eace9c68ccabd19f9e3a04b875d4768c323714cbd3a5fa3c2b '*/include' '*/src'
  want_source qcoro q/qcoro/qcoro_0.12.0.orig.tar.gz \
    809afafab61593f994c005ca6e242300e1e3e7f4db8b5d41f8c642aab9450fbc '*/qcoro' '*/tests'
  export ASIO_SOURCE=$cache/asio QCORO_SOURCE=$cache/qcoro
}
