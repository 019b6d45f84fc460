# The portable runtime, where there is what it needs. Sets has_runtime and runtime_target.
include("${PROJECT_SOURCE_DIR}/runtime/options.cmake")
set(has_runtime OFF)
set(runtime_target "")
# What an earlier configuration installed must not be left for this one to find.
set(outputs lib/wasmlower include/wasmlower/c++ include/wasmlower/portable share/wasmlower/portable.cfg
            share/wasmlower/portable-lto.cfg share/wasmlower/portable-runtime.cfg share/wasmlower/licenses
            share/wasmlower/portable-fibers.cfg share/wasmlower/portable-fibers-lto.cfg)
list(TRANSFORM outputs PREPEND "${WASMLOWER_TREE}/")

set(missing "")
if(NOT EXISTS "${clang}")
  set(missing "${clang}")
elseif(WASMLOWER_LIBC_SOURCE)
  # The runtime's own project judges the sources.
elseif(NOT EXISTS "${compiled_libc}")
  set(missing "WASMLOWER_LIBC_SOURCE or ${compiled_libc}")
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
string(REPLACE ";" "|" joined_targets "${WASMLOWER_TARGETS}")
# Rust's own toolchains come with it.
execute_process(COMMAND rustc --print target-libdir OUTPUT_VARIABLE rust_libraries
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_program(WASMLOWER_COMPONENT_LD wasm-component-ld HINTS "${rust_libraries}/../bin" NO_CMAKE_FIND_ROOT_PATH
             DOC "The linker of components, which wasm32-wasip2 needs")
include(ExternalProject)
ExternalProject_Add(wasmlower-runtime
  SOURCE_DIR "${PROJECT_SOURCE_DIR}/runtime"
  BINARY_DIR "${PROJECT_BINARY_DIR}/runtime${for_llvm}"
  LIST_SEPARATOR |
  CMAKE_ARGS "-DCMAKE_C_COMPILER=${clang}" "-DCMAKE_CXX_COMPILER=${clang}"
             "-DCMAKE_INSTALL_PREFIX=${WASMLOWER_TREE}" -DCMAKE_INSTALL_MESSAGE=NEVER
             "-DWASMLOWER_PLUGIN=${plugin}" "-DWASMLOWER_TARGET=${WASMLOWER_TARGET}"
             "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT}"
             "-DWASMLOWER_LIBCXX_SOURCE=${WASMLOWER_LIBCXX_SOURCE}"
             "-DWASMLOWER_LIBC_SOURCE=${WASMLOWER_LIBC_SOURCE}" "-DWASMLOWER_TARGETS=${joined_targets}"
             "-DWASMLOWER_COMPONENT_LD=${WASMLOWER_COMPONENT_LD}"
  BUILD_ALWAYS ON
  INSTALL_COMMAND "${CMAKE_COMMAND}" -E rm -rf ${outputs}
  # This is still the build, though `make install` and CPack run it with a DESTDIR.
  COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR "${CMAKE_COMMAND}" --install .
  DEPENDS wasmlower wasmlower-ld)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(wasmlower-runtime PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
