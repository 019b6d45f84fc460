# The libraries of the portable mechanism. They are a project of their own because they are built for
# Wasm, by the clang that the plugin loads into.
cmake_minimum_required(VERSION 3.21)
include(options.cmake)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER_TARGET wasm32-wasip1)
set(CMAKE_CXX_COMPILER_TARGET wasm32-wasip1)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(WasmLowerRuntime LANGUAGES C CXX)

set(WASMLOWER_PLUGIN "" CACHE FILEPATH "libwasmlower.so")
set(WASMLOWER_COMPONENT_LD "" CACHE FILEPATH "wasm-component-ld")
set(WASMLOWER_LOWERING_FLAGS "" CACHE STRING "More flags for the files that are lowered")

set(lowering "-fplugin=${WASMLOWER_PLUGIN}" "-fpass-plugin=${WASMLOWER_PLUGIN}"
             "SHELL:-mllvm -wasmlower-unwind=portable" "SHELL:-mllvm -wasmlower-unwind-at-link"
             "SHELL:-mllvm -wasmlower-unwind-checked-at-link"
             "SHELL:-Xclang \"-fdepfile-entry=${WASMLOWER_PLUGIN}\"" ${WASMLOWER_LOWERING_FLAGS})

# A header that an earlier build has left would hide libc's.
install(CODE [[file(REMOVE_RECURSE "${CMAKE_INSTALL_PREFIX}/include/wasmlower/portable")]])

# replace_in_copy(ORIGINAL COPY OLD NEW), for a file of someone else's.
function(replace_in_copy original copy old new)
  file(READ "${original}" text)
  string(REGEX REPLACE "${old}" "${new}" text "${text}")
  file(WRITE "${PROJECT_BINARY_DIR}/replaced" "${text}")
  file(COPY_FILE "${PROJECT_BINARY_DIR}/replaced" "${copy}" ONLY_IF_DIFFERENT)
endfunction()

# Each defines the function `sysroot_of`, the list `targets`, and a CMake target libc-TARGET for each.
if(WASMLOWER_LIBC_SOURCE)
  include(libc/from_source.cmake)
else()
  include(libc/compiled.cmake)
endif()

if(WASMLOWER_LIBCXX_SOURCE)
  include(libcxx/headers.cmake)
  set(cxx_option "-stdlib++-isystem <CFGDIR>/../../include/wasmlower/c++")
else()
  message(WARNING "With no WASMLOWER_LIBCXX_SOURCE, programs get a libc++ that cannot throw. Their "
                  "own exceptions work, but these abort: a failed `new`, `dynamic_cast` or `typeid`, "
                  "and an error in std::stoi, std::string, std::regex, std::locale or a stream.")
endif()

# add_libraries(TARGET DESTINATION DIRECTORY...): builds those directories of ours for one target.
function(add_libraries target destination)
  sysroot_of(${target} sysroot)
  set(target_options --target=${target} "--sysroot=${sysroot}" -O2 -fvisibility=hidden -Wno-deprecated)
  # They must not bring a Wasm feature into a program that has none.
  list(APPEND target_options -mcpu=mvp)
  string(REGEX MATCH "-threads$" has_threads ${target})
  if(has_threads)
    list(APPEND target_options -pthread)
  endif()
  foreach(directory IN LISTS ARGN)
    add_subdirectory(${directory} ${target}/${directory})
    get_directory_property(added DIRECTORY "${PROJECT_BINARY_DIR}/${target}/${directory}" BUILDSYSTEM_TARGETS)
    foreach(library IN LISTS added)
      target_compile_options(${library} BEFORE PRIVATE ${target_options})
      add_dependencies(${library} libc-${target})
    endforeach()
  endforeach()
endfunction()

# What stands on libc is the same for wasip1 and wasip2. wasmlower-ld looks in threads/ first when it
# links a program with shared memory.
set(directories src)
if(WASMLOWER_LIBCXX_SOURCE)
  list(APPEND directories libcxx)
endif()
list(SORT targets)
list(GET targets 0 first)
add_libraries(${first} lib/wasmlower ${directories} emscripten fibers)
if(wasm32-wasip1-threads IN_LIST targets AND NOT first MATCHES "-threads$")
  add_libraries(wasm32-wasip1-threads lib/wasmlower/threads ${directories} fibers)
endif()

include(configs/install.cmake)
install(DIRECTORY include/ DESTINATION include/wasmlower/portable)
# Builds for wasi-sdk ask for -lsetjmp, of which a lowered program needs nothing.
file(WRITE "${PROJECT_BINARY_DIR}/libsetjmp.a" "!<arch>\n")
install(FILES "${PROJECT_BINARY_DIR}/libsetjmp.a" DESTINATION lib/wasmlower)
