# The libraries of the portable runtime with no support for unwinding, to measure it against.
cmake_minimum_required(VERSION 3.20)
include(../../runtime/wasi.cmake)
project(WasmLowerFloor LANGUAGES C CXX)

add_compile_options(-mcpu=mvp -fignore-exceptions)
add_subdirectory(../../runtime/libcxx libcxx)
target_sources(c++abi-native PRIVATE throw.cpp)
target_sources(c++abi-lto PRIVATE throw.cpp)
# Or else the linker would delete the code that makes each exception, which is the program's own.
set_source_files_properties(throw.cpp TARGET_DIRECTORY c++abi-lto PROPERTIES COMPILE_OPTIONS -fno-lto)
