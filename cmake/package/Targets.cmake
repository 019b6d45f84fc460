# The targets that projects link to. Each hands clang a file from share/wasmlower.
include("${CMAKE_CURRENT_LIST_DIR}/Audit.cmake")

# wasmlower_add_target(NAME [COMPILE FLAG...] [LINK FLAG...] [DEPENDS TARGET...])
function(wasmlower_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "COMPILE;LINK;DEPENDS")
  add_library(WasmLower::${name} INTERFACE IMPORTED GLOBAL)
  list(TRANSFORM given_COMPILE REPLACE ".+" "$<$<COMPILE_LANGUAGE:C,CXX>:\\0>")
  target_compile_options(WasmLower::${name} INTERFACE ${given_COMPILE})
  target_link_options(WasmLower::${name} INTERFACE ${given_LINK})
  if(given_DEPENDS)
    add_dependencies(WasmLower::${name} ${given_DEPENDS})
  endif()
endfunction()

# Adds a target that cannot work here. CMake takes the sentence for the name of a missing target, and
# so shows it to just those who link to this one.
function(wasmlower_add_refusal name problem)
  wasmlower_add_target(${name})
  set_target_properties(WasmLower::${name} PROPERTIES WASMLOWER_PROBLEM "${problem}"
                        INTERFACE_LINK_LIBRARIES "WasmLower::${name} cannot be used: ${problem}")
endfunction()

# wasmlower_add_targets(TREE LLVM_MAJOR HAS_RUNTIME [PLUGIN_TARGET [RUNTIME_TARGET]])
function(wasmlower_add_targets tree major has_runtime)
  if(TARGET WasmLower::Plugin)
    return()
  endif()
  set(built ${ARGN})
  list(SUBLIST built 0 1 plugin_target)
  wasmlower_describe_compiler(compiler)
  # A comma would end an argument of a generator expression.
  string(REPLACE "," "$<COMMA>" config "--config=${tree}/share/wasmlower")
  set(has_lto "$<BOOL:$<TARGET_PROPERTY:WASMLOWER_LTO>>")

  foreach(name Plugin Emscripten Coroutines)
    string(TOLOWER ${name} file)
    wasmlower_add_target(${name} COMPILE "${config}/${file}.cfg" DEPENDS ${plugin_target})
  endforeach()

  wasmlower_add_target(AsyncTrace COMPILE "${config}/async-trace.cfg" LINK "${config}/async-trace.cfg"
                       DEPENDS ${plugin_target})

  if(compiler_triple MATCHES "^wasm.*-wasi(p[12])?$" AND has_runtime)
    # Beside Portable, this makes portable-fibers.cfg.
    set(has_portable "$<BOOL:$<TARGET_PROPERTY:WASMLOWER_PORTABLE>>")
    set(flag "$<${has_portable}:${config}/fibers-runtime.cfg>")
    wasmlower_add_target(Fibers COMPILE "$<$<NOT:${has_portable}>:${config}/fibers.cfg>" "${flag}" LINK "${flag}"
                         DEPENDS ${plugin_target})
  else()
    wasmlower_add_target(Fibers COMPILE "${config}/fibers.cfg" DEPENDS ${plugin_target})
  endif()

  set(no_runtime "this wasmlower was built without the portable runtime, and docs/portable.md says what that needs")
  if(NOT compiler_triple MATCHES "^wasm" OR compiler_triple MATCHES "emscripten")
    wasmlower_add_refusal(Portable "it is for WASI, but this project is built for ${compiler_triple}. \
Give cmake a --toolchain like examples/portable/wasi.cmake")
  elseif(has_runtime)
    # portable-lto.cfg includes it, and must name its libraries first.
    set(flag "$<$<NOT:${has_lto}>:${config}/portable.cfg>")
    wasmlower_add_target(Portable COMPILE "${flag}" LINK "${flag}" DEPENDS ${built})
    set_target_properties(WasmLower::Portable PROPERTIES COMPATIBLE_INTERFACE_BOOL WASMLOWER_PORTABLE
                          INTERFACE_WASMLOWER_PORTABLE ON)
  else()
    wasmlower_add_refusal(Portable "${no_runtime}")
  endif()

  set(portable WasmLower::Portable)
  if(NOT compiler_triple MATCHES "^wasm")
    wasmlower_add_target(LTO COMPILE "${config}/lto.cfg" LINK "${config}/lto.cfg" DEPENDS ${plugin_target})
    # ThinLTO sees each file alone, and so cannot learn this from the others.
    target_link_options(WasmLower::Fibers INTERFACE "$<${has_lto}:SHELL:-Xlinker -mllvm -Xlinker -wasmlower-fiber=all>")
  elseif(major LESS 21)
    wasmlower_add_refusal(LTO "lowering in wasm-ld needs LLVM 21 or later")
  elseif(compiler_triple MATCHES "emscripten")
    wasmlower_add_target(LTO COMPILE -flto "${config}/emscripten-lto-compile.cfg" DEPENDS ${plugin_target}
      LINK -flto "SHELL:-Xlinker -mllvm -Xlinker \"-load=${tree}/lib/libwasmlower.so\"")
  elseif(has_runtime)
    set(flag "${config}/portable-lto.cfg")
    wasmlower_add_target(LTO COMPILE "${flag}" LINK "${flag}" DEPENDS ${built})
    list(APPEND portable WasmLower::LTO)
  else()
    wasmlower_add_refusal(LTO "${no_runtime}")
  endif()
  set_target_properties(WasmLower::LTO PROPERTIES COMPATIBLE_INTERFACE_BOOL WASMLOWER_LTO INTERFACE_WASMLOWER_LTO ON)

  # A deferred call's arguments are otherwise expanded only when it is made.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL wasmlower_audit ${portable})")
endfunction()
