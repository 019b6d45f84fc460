# The config files, and the names under which they have clang find our linker.

# From clang 20, an option that begins so comes last, and is left out where nothing is linked.
if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 20)
  set(when_linking "$")
endif()

string(REGEX MATCH "^[0-9]+" major "${CMAKE_C_COMPILER_VERSION}")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Debian's clang asks for the second.
foreach(name wasm-ld wasm-ld-${major} wasm-component-ld)
  file(CREATE_LINK ../../../bin/wasmlower-ld "${PROJECT_BINARY_DIR}/bin/${name}" SYMBOLIC)
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/bin" DESTINATION lib/wasmlower)

if(WASMLOWER_COMPONENT_LD AND wasm32-wasip2 IN_LIST targets)
  file(REAL_PATH "${WASMLOWER_COMPONENT_LD}" program)
  install(PROGRAMS "${program}" DESTINATION lib/wasmlower RENAME wasm-component-ld)
endif()
# wasmlower-ld uses this copy, which serves every target. Debian's debug information in it would keep
# the linker from removing checks.
foreach(target wasm32-wasip1 wasm32-wasi)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" --target=${target} -print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(EXISTS "${builtins}")
    execute_process(COMMAND "${CMAKE_OBJCOPY}" --strip-debug "${builtins}" "${PROJECT_BINARY_DIR}/builtins.a"
                    RESULT_VARIABLE has_failed ERROR_QUIET)
    # LLVM 19 cannot strip a Wasm object.
    if(has_failed)
      file(COPY_FILE "${builtins}" "${PROJECT_BINARY_DIR}/builtins.a")
    endif()
  endif()
endforeach()
install(FILES "${PROJECT_BINARY_DIR}/builtins.a" DESTINATION lib/wasmlower OPTIONAL)

foreach(config portable.cfg portable-lto.cfg portable-runtime.cfg portable-fibers.cfg portable-fibers-lto.cfg
               fibers-runtime.cfg)
  configure_file(configs/${config}.in ${config} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${config}" DESTINATION share/wasmlower)
endforeach()
install(FILES ../share/wasmlower/cache-key.h DESTINATION share/wasmlower)
