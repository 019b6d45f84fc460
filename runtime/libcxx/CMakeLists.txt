# libc++ and libc++abi for the target that `add_libraries` names, less the parts that throw, catch and
# terminate.
set(abi_sources abort_message cxa_aux_runtime cxa_demangle cxa_guard cxa_vector cxa_virtual
    private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept stdlib_typeinfo)
list(TRANSFORM abi_sources REPLACE ".+" "${libcxxabi}/src/\\0.cpp")
# Or else Emscripten's copy defines functions for its own exceptions.
set_source_files_properties("${libcxxabi}/src/private_typeinfo.cpp"
                            PROPERTIES COMPILE_DEFINITIONS __WASM_EXCEPTIONS__)

file(GLOB sources "${libcxx}/src/*.cpp" "${libcxx}/src/ryu/*.cpp" "${libcxx}/src/filesystem/*.cpp")
list(FILTER sources EXCLUDE REGEX "/(new|int128_builtins)\\.cpp$")
if(libcxx_major GREATER 19)
  list(APPEND sources ../stored/v1/num_get.cpp)
endif()
if(NOT has_threads)
  # Nearly every program needs these, and must link even with a libc that has no mutexes.
  add_compile_definitions(_LIBCXXABI_HAS_NO_THREADS)
  set_source_files_properties("${libcxx}/src/call_once.cpp" PROPERTIES COMPILE_DEFINITIONS _WASMLOWER_WITHOUT_LOCKS)
endif()
if(has_threads)
  list(FILTER sources EXCLUDE REGEX "/atomic\\.cpp$")
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/atomic.cpp")
  replace_in_copy("${libcxx}/src/atomic.cpp" "${CMAKE_CURRENT_BINARY_DIR}/atomic.cpp" "#endif // __linux__\n"
                  "#endif\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/atomic_wait.h\"\n")
endif()
if(libc_lacks_pthreads)
  set(for_threads "atomic|barrier|condition_variable.*|future|mutex.*|shared_mutex|thread")
  list(FILTER sources EXCLUDE REGEX "/(${for_threads})\\.cpp$")
endif()
if(libc_lacks_filesystem)
  list(FILTER sources EXCLUDE REGEX "/(directory_entry|directory_iterator|operations)\\.cpp$")
endif()

add_compile_definitions(_LIBCPP_BUILDING_LIBRARY NDEBUG _LIBCPP_AVAILABILITY_MINIMUM_HEADER_VERSION=2
                        LIBC_NAMESPACE=__llvm_libc_common_utils)
add_compile_options(-std=c++23 -w ${lowering} ${cxx_headers_option})
# An assertion puts its file's name into each program that catches an exception.
add_compile_options("-fmacro-prefix-map=${WASMLOWER_LIBCXX_SOURCE}/=")
include_directories("${libcxx}/src" "${WASMLOWER_LIBCXX_SOURCE}/libc")

# Each library comes as machine code, and as bitcode for link-time optimisation.
foreach(form native lto)
  set(suffix ${form}-${target})
  add_library(c++-${suffix} STATIC ${sources})
  add_library(c++abi-${suffix} STATIC ${abi_sources})
  target_compile_definitions(c++-${suffix} PRIVATE LIBCXX_BUILDING_LIBCXXABI)
  target_compile_definitions(c++abi-${suffix} PRIVATE _LIBCXXABI_BUILDING_LIBRARY)
  foreach(library c++ c++abi)
    set_target_properties(${library}-${suffix} PROPERTIES OUTPUT_NAME ${library} ARCHIVE_OUTPUT_DIRECTORY ${form})
  endforeach()
endforeach()
target_compile_options(c++-lto-${target} PRIVATE -flto)
target_compile_options(c++abi-lto-${target} PRIVATE -flto)

string(REPLACE lib/wasmlower lib/wasmlower/lto lto_destination ${destination})
install(TARGETS c++-native-${target} c++abi-native-${target} DESTINATION ${destination})
install(TARGETS c++-lto-${target} c++abi-lto-${target} DESTINATION ${lto_destination})
