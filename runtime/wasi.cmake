# Has a project build libraries for WASI. Include it before `project`.
include("${CMAKE_CURRENT_LIST_DIR}/options.cmake")
if(NOT EXISTS "${wasi_libc}")
  message(FATAL_ERROR "${WASMLOWER_WASI_SYSROOT} has no wasi-libc for ${WASMLOWER_TARGET}; install "
                      "one, or set WASMLOWER_WASI_SYSROOT and WASMLOWER_TARGET")
endif()

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSROOT_COMPILE "${WASMLOWER_WASI_SYSROOT}")
# Or else an llvm-ar in the sysroot, as /usr/bin's is, wins over the one that can read our bitcode.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_C_COMPILER_TARGET "${WASMLOWER_TARGET}")
set(CMAKE_CXX_COMPILER_TARGET "${WASMLOWER_TARGET}")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

add_compile_options(-O2 -fvisibility=hidden -Wno-deprecated)
if(WASMLOWER_TARGET MATCHES "-threads$")
  add_compile_options(-pthread)
endif()
