# The headers of libc++ and libc++abi, which are the same for every target.
set(libcxx "${WASMLOWER_LIBCXX_SOURCE}/libcxx")
set(libcxxabi "${WASMLOWER_LIBCXX_SOURCE}/libcxxabi")
if(EXISTS "${libcxx}/include/__config" AND EXISTS "${libcxxabi}/src")
  file(STRINGS "${libcxx}/include/__config" version_line REGEX "define _LIBCPP_VERSION ")
  string(REGEX MATCH "[0-9][0-9]" libcxx_major "${version_line}")
endif()
# Each version must be shown to keep the ABI of the objects that users have stored.
if(NOT libcxx_major EQUAL 19 AND NOT (libcxx_major EQUAL 22 AND EXISTS "${WASMLOWER_LIBCXX_SOURCE}/libc/shared"))
  message(FATAL_ERROR "${WASMLOWER_LIBCXX_SOURCE} holds neither libcxx/ and libcxxabi/ of LLVM 19, nor those "
                      "and libc/ of LLVM 22; name such a directory in WASMLOWER_LIBCXX_SOURCE")
endif()

set(cxx_headers "${PROJECT_BINARY_DIR}/c++-${libcxx_major}")
set(cxx_headers_option "-stdlib++-isystem${cxx_headers}")
set(pool __memory_resource/synchronized_pool_resource.h)
# The tree may have a configuration of its own, for another system.
file(COPY "${libcxx}/include/" "${libcxxabi}/include/" DESTINATION "${cxx_headers}"
     REGEX "/(__config_site|__cxx03|${pool})$" EXCLUDE)
configure_file(libcxx/__config_site.in "${cxx_headers}/__config_site" @ONLY)
if(NOT EXISTS "${libcxx}/include/__assertion_handler")
  configure_file("${libcxx}/vendor/llvm/default_assertion_handler.in"
                 "${cxx_headers}/__assertion_handler" COPYONLY)
endif()
# This is the one class whose layout depends on whether there are mutexes. In stored objects for one
# thread it has none.
replace_in_copy("${libcxx}/include/${pool}" "${cxx_headers}/${pool}"
                "if (_LIBCPP_HAS_THREADS|!defined\\(_LIBCPP_HAS_NO_THREADS\\))"
                "if \\1 && defined(__wasm_atomics__)")

install(DIRECTORY "${cxx_headers}/" DESTINATION include/wasmlower/c++)
install(FILES "${libcxx}/LICENSE.TXT" DESTINATION share/wasmlower/licenses/libc++)
