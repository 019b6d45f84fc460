# The portable runtime, where there is what it needs. Sets has_runtime and runtime_target.
include("${PROJECT_SOURCE_DIR}/runtime/options.cmake")
set(has_runtime OFF)
set(runtime_target "")
# What an earlier configuration installed must not be left for this one to find.
set(outputs lib/wasmlower include/wasmlower/c++ include/wasmlower/portable share/wasmlower/portable.cfg
            share/wasmlower/portable-lto.cfg share/wasmlower/portable-runtime.cfg)
list(TRANSFORM outputs PREPEND "${WASMLOWER_TREE}/")

set(missing "")
if(NOT EXISTS "${clang}" OR NOT EXISTS "${wasi_libc}")
  set(missing "${clang} and ${wasi_libc}")
elseif(NOT WASMLOWER_LIBCXX_SOURCE)
  execute_process(COMMAND "${clang}" --target=${WASMLOWER_TARGET} "--sysroot=${WASMLOWER_WASI_SYSROOT}"
                          -fsyntax-only -xc++ -include atomic /dev/null
                  RESULT_VARIABLE lacks_libcxx OUTPUT_QUIET ERROR_QUIET)
  if(lacks_libcxx)
    set(missing "WASMLOWER_LIBCXX_SOURCE or a libc++ for Wasm")
  endif()
endif()
if(missing)
  message(STATUS "wasmlower: no portable runtime, as it needs ${missing}")
  file(REMOVE_RECURSE ${outputs})
  return()
endif()

set(has_runtime ON)
set(runtime_target wasmlower-runtime)
# A build directory whose compiler changes forgets every option, even where to install.
string(MAKE_C_IDENTIFIER "${llvm_prefix}" for_llvm)
include(ExternalProject)
ExternalProject_Add(wasmlower-runtime
  SOURCE_DIR "${PROJECT_SOURCE_DIR}/runtime"
  BINARY_DIR "${PROJECT_BINARY_DIR}/runtime${for_llvm}"
  CMAKE_ARGS "-DCMAKE_C_COMPILER=${clang}" "-DCMAKE_CXX_COMPILER=${clang}"
             "-DCMAKE_INSTALL_PREFIX=${WASMLOWER_TREE}" -DCMAKE_INSTALL_MESSAGE=NEVER
             "-DWASMLOWER_PLUGIN=${plugin}" "-DWASMLOWER_TARGET=${WASMLOWER_TARGET}"
             "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT}"
             "-DWASMLOWER_LIBCXX_SOURCE=${WASMLOWER_LIBCXX_SOURCE}"
  BUILD_ALWAYS ON
  INSTALL_COMMAND "${CMAKE_COMMAND}" -E rm -rf ${outputs}
  # This is still the build, though `make install` and CPack run it with a DESTDIR.
  COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR "${CMAKE_COMMAND}" --install .
  DEPENDS wasmlower)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(wasmlower-runtime PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
