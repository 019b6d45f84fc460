cmake_minimum_required(VERSION 3.21)
project(Numbers C CXX)
add_executable(app main.cpp parse.cpp protect.c)
