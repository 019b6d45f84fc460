# wasi-libc, compiled through the plugin by its own build, once for each target.
include(ExternalProject)
if(NOT EXISTS "${WASMLOWER_LIBC_SOURCE}/libc-top-half/CMakeLists.txt")
  message(FATAL_ERROR "${WASMLOWER_LIBC_SOURCE} does not hold a wasi-libc of 2026 or later; "
                      "name such a directory in WASMLOWER_LIBC_SOURCE")
endif()
if(NOT WASMLOWER_LIBCXX_SOURCE)
  message(FATAL_ERROR "A libc from WASMLOWER_LIBC_SOURCE needs a libc++ to match; set WASMLOWER_LIBCXX_SOURCE too")
endif()
set(targets ${WASMLOWER_TARGETS})
set(unknown ${targets})
list(REMOVE_ITEM unknown wasm32-wasip1 wasm32-wasip2 wasm32-wasip1-threads)
if(unknown OR NOT targets)
  message(FATAL_ERROR "WASMLOWER_TARGETS is `${targets}`; choose from wasm32-wasip1, wasm32-wasip2 and "
                      "wasm32-wasip1-threads")
endif()
# The libraries that stand on libc are compiled with these headers, for wasip2 too.
if(wasm32-wasip2 IN_LIST targets AND NOT wasm32-wasip1 IN_LIST targets)
  list(APPEND targets wasm32-wasip1)
endif()

# Its build writes among its sources. It also asks for a later CMake than Debian 12's, but needs none.
string(MD5 origin "${WASMLOWER_LIBC_SOURCE}")
set(libc_build "${PROJECT_BINARY_DIR}/libc-${origin}")
set(libc_source "${libc_build}/source")
file(COPY "${WASMLOWER_LIBC_SOURCE}/" DESTINATION "${libc_source}" NO_SOURCE_PERMISSIONS PATTERN .git EXCLUDE)
replace_in_copy("${WASMLOWER_LIBC_SOURCE}/CMakeLists.txt" "${libc_source}/CMakeLists.txt"
                "^cmake_minimum_required\\([^)]*\\)" "cmake_minimum_required(VERSION ${CMAKE_VERSION})")

function(sysroot_of target result)
  set(${result} "${libc_build}/${target}/sysroot" PARENT_SCOPE)
endfunction()

set(installed lib/wasmlower/sysroot)
set(links "${PROJECT_BINARY_DIR}/sysroot")
file(REMOVE_RECURSE "${links}")
file(MAKE_DIRECTORY "${links}/include" "${links}/lib" "${links}/other-headers")
string(REPLACE ";" "|" joined_lowering "${lowering}")

# add_libc(NAME TARGET FLAGS)
function(add_libc name target flags)
  ExternalProject_Add(libc-${name}
    SOURCE_DIR "${libc_source}"
    BINARY_DIR "${libc_build}/${name}"
    PREFIX "${libc_build}"
    LIST_SEPARATOR |
    CMAKE_ARGS --no-warn-unused-cli -DTARGET_TRIPLE=${target} "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
               -DCMAKE_C_COMPILER_TARGET=${target} -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
               "-DCMAKE_AR=${CMAKE_AR}" "-DCMAKE_RANLIB=${CMAKE_RANLIB}"
               "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG" "-DCMAKE_C_FLAGS=${flags}"
               -DBUILD_SHARED=OFF -DSETJMP=OFF -DCLANG_FORMAT=OFF
               # With these it downloads nothing.
               -DBINDINGS_TARGET=OFF -DUSE_WASM_COMPONENT_LD=OFF -DBUILTINS_LIB=unused
               "-DWASM_TOOLS_EXECUTABLE=sh|${PROJECT_SOURCE_DIR}/libc/embed_nothing.sh"
               "-DCMAKE_PROJECT_INCLUDE=${PROJECT_SOURCE_DIR}/libc/adapt.cmake"
               "-DWASMLOWER_LOWERING=${joined_lowering}"
    INSTALL_COMMAND "")
  file(GLOB own_sources "${PROJECT_SOURCE_DIR}/libc/*.[ch]")
  ExternalProject_Add_StepDependencies(libc-${name} build "${WASMLOWER_PLUGIN}" ${own_sources}
                                       "${PROJECT_SOURCE_DIR}/libc/adapt.cmake")
endfunction()

# libc must not bring a Wasm feature into a program that has none, so wasmlower-ld gives such a program
# the second one. The features of the first are FEATURES_OF_LIBC in the plugin. Every engine for the
# other targets has them.
set(features "-mcpu=mvp -mbulk-memory -mnontrapping-fptoint -msign-ext")
if(wasm32-wasip1 IN_LIST targets)
  add_libc(mvp wasm32-wasip1 -mcpu=mvp)
  install(DIRECTORY "${libc_build}/mvp/sysroot/lib/wasm32-wasip1/"
          DESTINATION ${installed}/lib/wasm32-wasip1/wasmlower-mvp FILES_MATCHING PATTERN *.a)
endif()

foreach(target IN LISTS targets)
  add_libc(${target} ${target} "${features}")
  sysroot_of(${target} sysroot)
  install(DIRECTORY "${sysroot}/" DESTINATION ${installed} PATTERN setjmp.h EXCLUDE)
  install(FILES include/setjmp.h DESTINATION ${installed}/include/${target})
  string(REPLACE "-wasip1" "-wasi" old_spelling ${target})
  if(NOT old_spelling STREQUAL target)
    file(CREATE_LINK ${target} "${links}/include/${old_spelling}" SYMBOLIC)
    file(CREATE_LINK ${target} "${links}/lib/${old_spelling}" SYMBOLIC)
  endif()
endforeach()
install(DIRECTORY "${links}" DESTINATION lib/wasmlower)
install(FILES libc/command.wit DESTINATION share/wasmlower)
file(GLOB licenses "${WASMLOWER_LIBC_SOURCE}/LICENSE*")
install(FILES ${licenses} "${WASMLOWER_LIBC_SOURCE}/libc-top-half/musl/COPYRIGHT"
        DESTINATION share/wasmlower/licenses/wasi-libc)
