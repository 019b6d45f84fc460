# Finds cargo and an LLVM, and sets llvm_config, llvm_major, llvm_prefix, llvm_libdir and clang.
set(find_llvm bash "${PROJECT_SOURCE_DIR}/scripts/find-llvm")
execute_process(COMMAND ${find_llvm} --list OUTPUT_VARIABLE majors COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" majors "${majors}")
list(GET majors 0 oldest)
list(GET majors -1 newest)

# Runs the search as if LLVM_CONFIG and LLVM_DIR had these values. Sets llvm_is_missing, and from what
# the script prints llvm_source, llvm_config and llvm_major.
function(wasmlower_find_llvm config directory)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env "LLVM_CONFIG=${config}" "LLVM_DIR=${directory}"
                          ${find_llvm} ${wanted_major}
                  OUTPUT_VARIABLE answer RESULT_VARIABLE failed)
  string(REGEX MATCH "^([^\n]*)\n([^\n]*)\n([^\n]*)\n" ignored "${answer}")
  set(llvm_is_missing "${failed}" PARENT_SCOPE)
  set(llvm_source "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(llvm_config "${CMAKE_MATCH_2}" PARENT_SCOPE)
  set(llvm_major "${CMAKE_MATCH_3}" PARENT_SCOPE)
endfunction()

# Under another project, only the LLVM of its compiler will do.
set(wanted "LLVM ${oldest} to ${newest}")
set(wanted_major "")
if(NOT PROJECT_IS_TOP_LEVEL)
  wasmlower_describe_compiler(compiler)
  if(NOT compiler_major IN_LIST majors)
    message(FATAL_ERROR "wasmlower needs clang ${oldest} to ${newest}, but this project's compiler is "
                        "${compiler_name}; set CMAKE_C_COMPILER and CMAKE_CXX_COMPILER")
  endif()
  set(majors ${compiler_major})
  set(wanted_major ${compiler_major})
  set(wanted "LLVM ${compiler_major}, which this project's compiler uses")
endif()

# The environment is remembered under names of our own, which neither hide an option nor reach a parent.
if(DEFINED ENV{LLVM_CONFIG} OR DEFINED ENV{LLVM_DIR})
  set(WASMLOWER_LAST_LLVM_CONFIG "$ENV{LLVM_CONFIG}" CACHE INTERNAL "")
  set(WASMLOWER_LAST_LLVM_DIR "$ENV{LLVM_DIR}" CACHE INTERNAL "")
endif()
if(NOT LLVM_CONFIG AND NOT LLVM_DIR)
  set(LLVM_CONFIG "${WASMLOWER_LAST_LLVM_CONFIG}")
  set(LLVM_DIR "${WASMLOWER_LAST_LLVM_DIR}")
endif()

# A parent's LLVM_DIR may be for an LLVM that it links to, so its compiler's own comes first.
set(llvm_is_missing ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  wasmlower_find_llvm("${compiler_directory}/llvm-config" "")
endif()
if(llvm_is_missing)
  wasmlower_find_llvm("${LLVM_CONFIG}" "${LLVM_DIR}")
endif()
if(llvm_is_missing)
  set(place "${llvm_source} (${${llvm_source}})")
  if(llvm_source STREQUAL "PATH")
    set(place "the PATH")
  endif()
  set(found "no LLVM")
  if(llvm_major IN_LIST majors)
    set(found "LLVM ${llvm_major} without its headers")
  elseif(llvm_major)
    set(found "LLVM ${llvm_major}")
  endif()
  list(GET majors -1 example)
  message(FATAL_ERROR "wasmlower needs ${wanted}, but ${place} has ${found}; install one, as "
                      "llvm-${example}-dev, and name it in LLVM_CONFIG or LLVM_DIR if it is not on the PATH")
endif()
foreach(question prefix libdir)
  execute_process(COMMAND "${llvm_config}" --${question} OUTPUT_VARIABLE llvm_${question}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
message(STATUS "wasmlower: building for LLVM ${llvm_major} in ${llvm_prefix}")
set(clang "${llvm_prefix}/bin/clang")

find_program(CARGO cargo NO_CMAKE_FIND_ROOT_PATH)
if(NOT CARGO)
  message(FATAL_ERROR "wasmlower needs cargo; install Rust, or set CARGO")
endif()
