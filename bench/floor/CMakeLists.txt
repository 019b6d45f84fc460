# The libraries of the portable runtime with no support for unwinding, to measure it against.
cmake_minimum_required(VERSION 3.20)
include(../../runtime/wasi.cmake)
project(WasmLowerFloor LANGUAGES C CXX)

add_compile_options(-mcpu=mvp -fignore-exceptions)
add_subdirectory(../../runtime/libcxx libcxx)
target_sources(c++abi-native PRIVATE throw.cpp)
target_sources(c++abi-lto PRIVATE throw.cpp)
