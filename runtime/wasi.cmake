# Has a project build libraries for WASI. Include it before `project`.
set(WASMLOWER_TARGET wasm32-wasi CACHE STRING "The target, as the sysroot spells it")
set(WASMLOWER_WASI_SYSROOT /usr CACHE PATH "Holds wasi-libc in include/TARGET and lib/TARGET")
set(WASMLOWER_LIBCXX_SOURCE "" CACHE PATH "Holds libcxx/ and libcxxabi/ of LLVM 19")

if(NOT EXISTS "${WASMLOWER_WASI_SYSROOT}/lib/${WASMLOWER_TARGET}/libc.a")
  message(FATAL_ERROR "${WASMLOWER_WASI_SYSROOT} has no wasi-libc for ${WASMLOWER_TARGET}; install "
                      "one, or set WASMLOWER_WASI_SYSROOT and WASMLOWER_TARGET")
endif()

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSROOT_COMPILE "${WASMLOWER_WASI_SYSROOT}")
set(CMAKE_C_COMPILER_TARGET "${WASMLOWER_TARGET}")
set(CMAKE_CXX_COMPILER_TARGET "${WASMLOWER_TARGET}")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

add_compile_options(-O2 -fvisibility=hidden -Wno-deprecated)
if(WASMLOWER_TARGET MATCHES "-threads$")
  add_compile_options(-pthread)
endif()
