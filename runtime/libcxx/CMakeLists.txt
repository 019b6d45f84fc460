# libc++ and libc++abi from the user's tree, less the parts that throw, catch and terminate.
set(cxx_headers "${PROJECT_BINARY_DIR}/c++")
set(libcxx "${WASMLOWER_LIBCXX_SOURCE}/libcxx")
set(libcxxabi "${WASMLOWER_LIBCXX_SOURCE}/libcxxabi")

if(EXISTS "${libcxx}/include/__config" AND EXISTS "${libcxxabi}/src")
  file(STRINGS "${libcxx}/include/__config" is_19 REGEX "define _LIBCPP_VERSION 19")
endif()
if(NOT is_19)
  message(FATAL_ERROR "${WASMLOWER_LIBCXX_SOURCE} does not hold libcxx/ and libcxxabi/ of LLVM 19; "
                      "name such a directory in WASMLOWER_LIBCXX_SOURCE")
endif()

# The tree may have a configuration of its own, for another system.
file(COPY "${libcxx}/include/" "${libcxxabi}/include/" DESTINATION "${cxx_headers}"
     PATTERN __config_site EXCLUDE)
if(NOT WASMLOWER_TARGET MATCHES "-threads$")
  set(_LIBCPP_HAS_NO_THREADS ON)
endif()
configure_file(__config_site.in "${cxx_headers}/__config_site")
if(NOT EXISTS "${libcxx}/include/__assertion_handler")
  configure_file("${libcxx}/vendor/llvm/default_assertion_handler.in"
                 "${cxx_headers}/__assertion_handler" COPYONLY)
endif()

add_library(c++-headers INTERFACE)
target_compile_options(c++-headers INTERFACE "-stdlib++-isystem${cxx_headers}")

set(abi_sources abort_message cxa_aux_runtime cxa_demangle cxa_guard cxa_vector cxa_virtual
    private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept stdlib_typeinfo)
list(TRANSFORM abi_sources REPLACE ".+" "${libcxxabi}/src/\\0.cpp")
# Or else Emscripten's copy defines functions for its own exceptions.
set_source_files_properties("${libcxxabi}/src/private_typeinfo.cpp"
                            PROPERTIES COMPILE_DEFINITIONS __WASM_EXCEPTIONS__)

file(GLOB sources "${libcxx}/src/*.cpp" "${libcxx}/src/ryu/*.cpp" "${libcxx}/src/filesystem/*.cpp")
list(FILTER sources EXCLUDE REGEX "/(new|int128_builtins)\\.cpp$")
if(WASMLOWER_TARGET MATCHES "-threads$")
  list(APPEND abi_sources "${libcxxabi}/src/cxa_thread_atexit.cpp")
else()
  set(for_threads "atomic|barrier|condition_variable.*|future|mutex.*|shared_mutex|thread")
  list(FILTER sources EXCLUDE REGEX "/(${for_threads})\\.cpp$")
  add_compile_definitions(_LIBCXXABI_HAS_NO_THREADS)
endif()
# Older wasi-libcs have files, but not what std::filesystem's operations need.
if(NOT EXISTS "${WASMLOWER_WASI_SYSROOT}/include/${WASMLOWER_TARGET}/sys/statvfs.h")
  list(FILTER sources EXCLUDE REGEX "/(directory_entry|directory_iterator|operations)\\.cpp$")
endif()

add_compile_definitions(_LIBCPP_BUILDING_LIBRARY NDEBUG)
add_compile_options(-std=c++23 -w)
include_directories("${libcxx}/src")
link_libraries(c++-headers)

# Each library comes as machine code, and as bitcode for link-time optimisation.
foreach(form native lto)
  add_library(c++-${form} STATIC ${sources})
  add_library(c++abi-${form} STATIC ${abi_sources})
  target_compile_definitions(c++-${form} PRIVATE LIBCXX_BUILDING_LIBCXXABI)
  target_compile_definitions(c++abi-${form} PRIVATE _LIBCXXABI_BUILDING_LIBRARY)
  foreach(library c++ c++abi)
    set_target_properties(${library}-${form} PROPERTIES OUTPUT_NAME ${library} ARCHIVE_OUTPUT_DIRECTORY ${form})
  endforeach()
endforeach()
target_compile_options(c++-lto PRIVATE -flto)
target_compile_options(c++abi-lto PRIVATE -flto)

install(TARGETS c++-native c++abi-native DESTINATION lib/wasmlower)
install(TARGETS c++-lto c++abi-lto DESTINATION lib/wasmlower/lto)
install(DIRECTORY "${cxx_headers}/" DESTINATION include/wasmlower/c++)
install(FILES "${libcxx}/LICENSE.TXT" DESTINATION share/wasmlower RENAME LICENSE.libc++)
