# Configure it with `emcmake cmake`.
cmake_minimum_required(VERSION 3.21)
project(Sum LANGUAGES CXX)

# Or else Emscripten's toolchain file has CMake search only its sysroot.
find_package(WasmLower REQUIRED NO_CMAKE_FIND_ROOT_PATH)

add_executable(sum main.cpp)
target_compile_options(sum PRIVATE -fexceptions)
target_link_options(sum PRIVATE -fexceptions)
target_link_libraries(sum PRIVATE WasmLower::Emscripten)
