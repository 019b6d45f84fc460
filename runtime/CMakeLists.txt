# The runtime of the portable mechanism. It is a project of its own because it is built for Wasm,
# by the clang that the plugin loads into.
cmake_minimum_required(VERSION 3.20)
include(wasi.cmake)
project(WasmLowerRuntime LANGUAGES C CXX)

set(WASMLOWER_PLUGIN "" CACHE FILEPATH "libwasmlower.so")

# The runtime must not bring a Wasm feature into a program that has none.
add_compile_options(-mcpu=mvp)

add_library(exceptions OBJECT src/exception.cpp src/handlers.cpp src/matching.cpp src/memory.cpp)
target_compile_options(exceptions PRIVATE -std=c++20 -Os -Wall -Wextra)
set(lowered exceptions emscripten-exceptions)

if(WASMLOWER_LIBCXX_SOURCE)
  add_subdirectory(libcxx)
  target_link_libraries(exceptions PRIVATE c++-headers)
  list(APPEND lowered c++-native c++abi-native c++-lto c++abi-lto)
  set(cxx_option "-stdlib++-isystem <CFGDIR>/../../include/wasmlower/c++")
else()
  message(WARNING "With no WASMLOWER_LIBCXX_SOURCE, programs get a libc++ that cannot throw. Their "
                  "own exceptions work, but these abort: a failed `new`, `dynamic_cast` or `typeid`, "
                  "and an error in std::stoi, std::string, std::regex, std::locale or a stream.")
endif()

add_subdirectory(emscripten)

foreach(target IN LISTS lowered)
  target_compile_options(${target} PRIVATE "-fplugin=${WASMLOWER_PLUGIN}"
                         "-fpass-plugin=${WASMLOWER_PLUGIN}" "SHELL:-mllvm -wasmlower-unwind=portable"
                         "SHELL:-mllvm -wasmlower-unwind-at-link"
                         "SHELL:-Xclang \"-fdepfile-entry=${WASMLOWER_PLUGIN}\"")
endforeach()

file(GLOB callbacks CONFIGURE_DEPENDS src/callbacks/*.c)
set_source_files_properties(${callbacks} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
add_library(wasmlower-portable STATIC ${callbacks} src/abort.c src/conflict.c src/entry.c src/report.c
            src/unwind.c $<TARGET_OBJECTS:exceptions>)
# With threads it is libc++abi's.
if(NOT WASMLOWER_TARGET MATCHES "-threads$")
  target_sources(wasmlower-portable PRIVATE src/thread_atexit.c)
endif()
target_compile_options(wasmlower-portable PRIVATE -std=c2x -Os -ffreestanding -Wall -Wextra)
set_source_files_properties(src/unwind.c PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
set_source_files_properties(src/conflict.c PROPERTIES COMPILE_OPTIONS -mexception-handling)

# From clang 20, an option that begins so comes last, and is left out where nothing is linked.
if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 20)
  set(when_linking "$")
endif()
foreach(config portable.cfg portable-lto.cfg portable-runtime.cfg)
  configure_file(${config}.in ${config} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${config}" DESTINATION share/wasmlower)
endforeach()
install(FILES ../share/wasmlower/cache-key.h DESTINATION share/wasmlower)

string(REPLACE "-wasip1" "-wasi" old_spelling "${WASMLOWER_TARGET}")
string(REPLACE "-wasi" "-wasip1" new_spelling "${old_spelling}")
foreach(kind include lib)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/sysroot/${kind}")
  foreach(spelling ${old_spelling} ${new_spelling})
    file(CREATE_LINK "${WASMLOWER_WASI_SYSROOT}/${kind}/${WASMLOWER_TARGET}"
         "${PROJECT_BINARY_DIR}/sysroot/${kind}/${spelling}" SYMBOLIC)
  endforeach()
endforeach()
file(CREATE_LINK "${WASMLOWER_WASI_SYSROOT}/include" "${PROJECT_BINARY_DIR}/sysroot/other-headers" SYMBOLIC)

install(TARGETS wasmlower-portable DESTINATION lib/wasmlower)
# Builds for wasi-sdk ask for -lsetjmp, of which a lowered program needs nothing.
file(WRITE "${PROJECT_BINARY_DIR}/libsetjmp.a" "!<arch>\n")
install(FILES "${PROJECT_BINARY_DIR}/libsetjmp.a" DESTINATION lib/wasmlower)
install(DIRECTORY "${PROJECT_BINARY_DIR}/sysroot" DESTINATION lib/wasmlower)
file(STRINGS "${WASMLOWER_WASI_SYSROOT}/include/${WASMLOWER_TARGET}/stdlib.h" qsort_r REGEX qsort_r)
if(NOT qsort_r)
  set(unwanted PATTERN stdlib.h EXCLUDE)
endif()
install(DIRECTORY include/ DESTINATION include/wasmlower/portable ${unwanted})
