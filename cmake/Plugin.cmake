# What cargo builds. These targets always run, as cargo knows what is out of date.
set(cargo_environment --unset=MAKEFLAGS --unset=MFLAGS)
if(CMAKE_CROSSCOMPILING)
  list(APPEND cargo_environment --unset=CC --unset=CXX --unset=AR --unset=CFLAGS --unset=CXXFLAGS)
endif()
list(APPEND cargo_environment "LLVM_CONFIG=${llvm_config}" "WASMLOWER_CLANG=${clang}"
     "WASMLOWER_LLVM_MAJOR=${llvm_major}")
if(llvm_major EQUAL 18)
  list(APPEND cargo_environment "LLVM_SYS_180_PREFIX=${llvm_prefix}")
endif()
set(profile release)
set(profile_directory release)
if(WASMLOWER_DEBUG)
  set(profile dev)
  set(profile_directory debug)
endif()
set(cargo_build "${CMAKE_COMMAND}" -E env ${cargo_environment} "${CARGO}" build --locked
                --target-dir "${WASMLOWER_CARGO_DIR}")

file(MAKE_DIRECTORY "${WASMLOWER_TREE}/bin" "${WASMLOWER_TREE}/lib")
add_custom_target(wasmlower ALL
  COMMAND ${cargo_build} --profile ${profile} --no-default-features --features llvm${llvm_major}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
          "${WASMLOWER_CARGO_DIR}/${profile_directory}/libwasmlower.so" "${plugin}"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory include "${WASMLOWER_TREE}/include"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory share "${WASMLOWER_TREE}/share"
  BYPRODUCTS "${plugin}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

# Under another project, a program is built only if a target needs it.
if(PROJECT_IS_TOP_LEVEL)
  set(by_default ALL)
endif()
foreach(program IN LISTS programs)
  add_custom_target(${program} ${by_default}
    COMMAND ${cargo_build} --profile ${profile} --package ${program}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different
            "${WASMLOWER_CARGO_DIR}/${profile_directory}/${program}" "${WASMLOWER_TREE}/bin"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
endforeach()
