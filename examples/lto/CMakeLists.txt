# It builds for this machine, with `emcmake cmake`, or with `--toolchain ../portable/wasi.cmake`.
cmake_minimum_required(VERSION 3.21)
project(Digits LANGUAGES C)

find_package(WasmLower REQUIRED COMPONENTS LTO NO_CMAKE_FIND_ROOT_PATH)

add_executable(digits main.c digit.c)
target_link_libraries(digits PRIVATE WasmLower::LTO)
