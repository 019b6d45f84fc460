# Completes the tree with what find_package reads, installs it, and packs it.
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${WASMLOWER_TREE}/cmake/Release.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
foreach(name WasmLowerConfig WasmLowerConfigVersion)
  configure_file(cmake/package/${name}.cmake.in "${WASMLOWER_TREE}/cmake/${name}.cmake" @ONLY)
endforeach()
foreach(name Audit Compiler Relocate Targets)
  configure_file(cmake/package/${name}.cmake "${WASMLOWER_TREE}/cmake/${name}.cmake" COPYONLY)
endforeach()
include("${WASMLOWER_TREE}/cmake/Relocate.cmake")
configure_file(cmake/package/wasmlower-fibers-clang.in "${WASMLOWER_TREE}/bin/wasmlower-fibers-clang" @ONLY)

# Like Debian's lib/llvm-22, so that trees for several LLVMs share no file.
set(destination lib/wasmlower-${llvm_major})
set(executable OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
foreach(part bin cmake include lib share)
  install(DIRECTORY "${WASMLOWER_TREE}/${part}" DESTINATION ${destination} MESSAGE_NEVER
          REGEX "/(bin/wasmlower-[a-z-]+|wasm-component-ld)$" PERMISSIONS ${executable})
endforeach()
install(FILES README.md DESTINATION share/doc/wasmlower-${llvm_major})
install(DIRECTORY docs examples DESTINATION share/doc/wasmlower-${llvm_major} MESSAGE_NEVER)

set(commands ${programs})
if(EXISTS "${WASMLOWER_TREE}/bin/wasmlower-profile")
  list(APPEND commands wasmlower-profile)
endif()
foreach(program IN LISTS commands)
  set(link "${PROJECT_BINARY_DIR}/${program}-${llvm_major}")
  file(CREATE_LINK ../${destination}/bin/${program} "${link}" SYMBOLIC)
  install(FILES "${link}" DESTINATION bin)
endforeach()
install(CODE "
  get_filename_component(final_tree \"\${CMAKE_INSTALL_PREFIX}/${destination}\" ABSOLUTE)
  include(\"\$ENV{DESTDIR}\${final_tree}/cmake/Relocate.cmake\")
  message(STATUS \"Installed: \$ENV{DESTDIR}\${final_tree}\")")

cmake_host_system_information(RESULT processor QUERY OS_PLATFORM)
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME wasmlower-${llvm_major})
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${processor})
set(CPACK_PACKAGE_CONTACT "The wasmlower project" CACHE STRING "The maintainer of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION "Lowers C++ exceptions and setjmp for WebAssembly, keeps coroutines' variables
visible in a debugger, and keeps thread-locals right on fibers.")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_WASMLOWER_DESTINATION ${destination})
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/BeforePacking.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${llvm_libdir}")
# The host may be Emscripten's clang, which is no Debian package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "clang-${llvm_major}, lld-${llvm_major}, libclang-rt-${llvm_major}-dev-wasm32")
if(NOT WASMLOWER_LIBC_SOURCE)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", wasi-libc")
endif()
if(has_runtime AND NOT WASMLOWER_LIBCXX_SOURCE)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
         ", libc++-${llvm_major}-dev-wasm32, libc++abi-${llvm_major}-dev-wasm32")
endif()
include(CPack)
