cmake_minimum_required(VERSION 3.21)
project(Account LANGUAGES CXX)

find_package(WasmLower REQUIRED)

add_executable(account main.cpp)
target_compile_features(account PRIVATE cxx_std_20)
target_link_libraries(account PRIVATE WasmLower::Coroutines)
