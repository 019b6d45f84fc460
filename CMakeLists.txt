cmake_minimum_required(VERSION 3.20)
project(WasmLower LANGUAGES C CXX)

# Choose among several LLVMs with -DLLVM_DIR=PREFIX/lib/cmake/llvm.
find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 18 OR LLVM_VERSION_MAJOR GREATER 22)
  message(FATAL_ERROR "wasmlower needs LLVM 18 to 22, but ${LLVM_DIR} is LLVM "
                      "${LLVM_PACKAGE_VERSION}; set LLVM_DIR to another one")
endif()
find_program(CARGO cargo REQUIRED)

if(LLVM_VERSION_MAJOR EQUAL 18)
  set(llvm_variable LLVM_SYS_180_PREFIX)
else()
  set(llvm_variable LLVM_SYS_${LLVM_VERSION_MAJOR}1_PREFIX)
endif()
set(WASMLOWER_CARGO_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(plugin "${PROJECT_BINARY_DIR}/lib/libwasmlower.so")

# Always run: cargo knows what is out of date.
add_custom_target(wasmlower ALL
  COMMAND "${CMAKE_COMMAND}" -E env "${llvm_variable}=${LLVM_INSTALL_PREFIX}"
          "${CARGO}" build --release --locked --target-dir "${WASMLOWER_CARGO_DIR}"
          --no-default-features --features llvm${LLVM_VERSION_MAJOR}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
          "${WASMLOWER_CARGO_DIR}/release/libwasmlower.so" "${plugin}"
  BYPRODUCTS "${plugin}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
install(FILES "${plugin}" DESTINATION lib)

set(clang "${LLVM_TOOLS_BINARY_DIR}/clang")
add_custom_target(wasmlower-cost ALL
  COMMAND "${CMAKE_COMMAND}" -E env "WASMLOWER_CLANG=${clang}"
          "${CARGO}" build --release --locked --target-dir "${WASMLOWER_CARGO_DIR}"
          --package wasmlower-cost
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
install(PROGRAMS "${WASMLOWER_CARGO_DIR}/release/wasmlower-cost" DESTINATION bin)

install(DIRECTORY include share DESTINATION .)
# emcc's files of options cannot name a path relative to themselves.
set(tree "${PROJECT_BINARY_DIR}")
configure_file(cmake/emscripten-lto.cfg.in share/wasmlower/emscripten-lto.cfg @ONLY)
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  set(tree \"\${prefix}\")
  configure_file(\"${PROJECT_SOURCE_DIR}/cmake/emscripten-lto.cfg.in\"
                 \"\$ENV{DESTDIR}\${prefix}/share/wasmlower/emscripten-lto.cfg\" @ONLY)")

# The portable runtime, where there is what it needs.
include(runtime/options.cmake)
if(EXISTS "${clang}" AND EXISTS "${wasi_libc}")
  include(ExternalProject)
  ExternalProject_Add(wasmlower-runtime
    SOURCE_DIR "${PROJECT_SOURCE_DIR}/runtime"
    BINARY_DIR "${PROJECT_BINARY_DIR}/runtime"
    CMAKE_ARGS "-DCMAKE_C_COMPILER=${clang}" "-DCMAKE_CXX_COMPILER=${clang}"
               "-DCMAKE_INSTALL_PREFIX=${PROJECT_BINARY_DIR}/portable"
               "-DWASMLOWER_PLUGIN=${plugin}" "-DWASMLOWER_TARGET=${WASMLOWER_TARGET}"
               "-DWASMLOWER_WASI_SYSROOT=${WASMLOWER_WASI_SYSROOT}"
               "-DWASMLOWER_LIBCXX_SOURCE=${WASMLOWER_LIBCXX_SOURCE}"
    BUILD_ALWAYS ON
    DEPENDS wasmlower)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/portable/" DESTINATION .)
else()
  message(STATUS "No portable runtime: it needs ${clang} and ${wasi_libc}")
endif()

find_program(LLVM_EXTERNAL_LIT NAMES lit llvm-lit DOC "The lit that check-wasmlower runs")
set(LLVM_LIT_ARGS "-sv" CACHE STRING "Options for lit")
separate_arguments(lit_options UNIX_COMMAND "${LLVM_LIT_ARGS}")
if(LLVM_EXTERNAL_LIT)
  add_custom_target(check-wasmlower
    COMMAND "${LLVM_EXTERNAL_LIT}" ${lit_options} "-Dplugin=${plugin}"
            "-Dllvm=${LLVM_INSTALL_PREFIX}" "-Doutput=${PROJECT_BINARY_DIR}/lit-tests"
            "${PROJECT_SOURCE_DIR}/lit-tests"
    USES_TERMINAL VERBATIM)
  add_dependencies(check-wasmlower wasmlower)
else()
  message(STATUS "No check-wasmlower target: run `pip install lit`, or set LLVM_EXTERNAL_LIT")
endif()
