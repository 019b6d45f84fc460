# Configure it with `--toolchain wasi.cmake`.
cmake_minimum_required(VERSION 3.21)
project(Calculator LANGUAGES CXX)

find_package(WasmLower REQUIRED COMPONENTS Portable)

add_executable(calculator calculator.cpp)
set_target_properties(calculator PROPERTIES SUFFIX .wasm)
target_link_libraries(calculator PRIVATE WasmLower::Portable)
