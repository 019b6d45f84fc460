# What the portable runtime is built from. docs/portable.md describes these.
set(WASMLOWER_LIBC_SOURCE "" CACHE PATH "The sources of wasi-libc")
set(WASMLOWER_TARGETS "wasm32-wasip1;wasm32-wasip2;wasm32-wasip1-threads"
    CACHE STRING "The targets for which to build those sources")
set(WASMLOWER_LIBCXX_SOURCE "" CACHE PATH "Holds libcxx/ and libcxxabi/ of LLVM 19 or 22")

set(WASMLOWER_WASI_SYSROOT /usr CACHE PATH
    "Without WASMLOWER_LIBC_SOURCE, holds a compiled wasi-libc in include/TARGET and lib/TARGET")
set(WASMLOWER_TARGET wasm32-wasi CACHE STRING "The target, as that sysroot spells it")

set(compiled_libc "${WASMLOWER_WASI_SYSROOT}/lib/${WASMLOWER_TARGET}/libc.a")
