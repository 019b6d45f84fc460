# What the portable runtime is built from.
set(WASMLOWER_TARGET wasm32-wasi CACHE STRING "The target, as the sysroot spells it")
set(WASMLOWER_WASI_SYSROOT /usr CACHE PATH "Holds wasi-libc in include/TARGET and lib/TARGET")
set(WASMLOWER_LIBCXX_SOURCE "" CACHE PATH "Holds libcxx/ and libcxxabi/ of LLVM 19")

set(wasi_libc "${WASMLOWER_WASI_SYSROOT}/lib/${WASMLOWER_TARGET}/libc.a")
