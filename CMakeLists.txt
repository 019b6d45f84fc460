# No language is enabled: cargo finds the host's compilers, even under a project that is built for Wasm.
cmake_minimum_required(VERSION 3.21)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(WasmLower VERSION ${version} LANGUAGES NONE
        DESCRIPTION "LLVM plugin for control flow that leaves a function sideways")

# The build lays out a tree that works where it is, and that is installed as it stands.
set(WASMLOWER_TREE "${PROJECT_BINARY_DIR}" CACHE PATH "Where the build lays out its results")
set(WASMLOWER_CARGO_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(WASMLOWER_DEBUG "Build quickly, and with the assertions that the tests rely on" OFF)
if(WASMLOWER_TREE STREQUAL PROJECT_SOURCE_DIR)
  message(FATAL_ERROR "wasmlower cannot be built among its sources; give cmake `-B build`")
endif()
set(plugin "${WASMLOWER_TREE}/lib/libwasmlower.so")
set(programs wasmlower-cc wasmlower-cost wasmlower-ld wasmlower-opt)

include(cmake/package/Compiler.cmake)
include(cmake/FindToolchain.cmake)
include(cmake/Plugin.cmake)
include(cmake/AsyncTrace.cmake)
include(cmake/Runtime.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Check.cmake)
else()
  include(cmake/package/Targets.cmake)
  wasmlower_add_targets("${WASMLOWER_TREE}" ${llvm_major} ${has_runtime} wasmlower ${runtime_target})
  set(WasmLower_PLUGIN "${plugin}" CACHE INTERNAL "")
endif()
