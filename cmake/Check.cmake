# check-wasmlower: the lit tests that need only this LLVM.
find_program(LLVM_EXTERNAL_LIT NAMES lit llvm-lit DOC "The lit that check-wasmlower runs")
set(LLVM_LIT_ARGS "-sv" CACHE STRING "Options for lit")
if(NOT LLVM_EXTERNAL_LIT)
  message(STATUS "wasmlower: no check-wasmlower target; run `pip install lit`, or set LLVM_EXTERNAL_LIT")
  return()
endif()

separate_arguments(lit_options UNIX_COMMAND "${LLVM_LIT_ARGS}")
add_custom_target(check-wasmlower
  COMMAND "${LLVM_EXTERNAL_LIT}" ${lit_options} "-Dplugin=${plugin}" "-Dllvm=${llvm_prefix}"
          "-Doutput=${PROJECT_BINARY_DIR}/lit-tests" "${PROJECT_SOURCE_DIR}/lit-tests"
  USES_TERMINAL VERBATIM)
add_dependencies(check-wasmlower wasmlower)
