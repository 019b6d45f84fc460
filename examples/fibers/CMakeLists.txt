cmake_minimum_required(VERSION 3.21)
project(Workers LANGUAGES CXX)

find_package(Boost REQUIRED CONFIG COMPONENTS fiber)
find_package(Threads REQUIRED)
find_package(WasmLower REQUIRED)

add_executable(workers main.cpp)
target_link_libraries(workers PRIVATE Boost::fiber Threads::Threads WasmLower::Fibers)
