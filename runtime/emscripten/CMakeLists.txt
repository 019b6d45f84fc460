# The runtime as bitcode, which the plugin links into objects for Emscripten. It is compiled with WASI's
# headers, and uses nothing of libc in which the two differ.
function(add_part name source)
  add_library(emscripten-${name} OBJECT "${source}")
  target_compile_options(emscripten-${name} PRIVATE -emit-llvm -fno-ident -Os -Wall -Wextra ${ARGN})
  target_compile_definitions(emscripten-${name} PRIVATE FOR_EMSCRIPTEN)
  install(FILES $<TARGET_OBJECTS:emscripten-${name}> DESTINATION lib/wasmlower/emscripten RENAME ${name}.bc)
endfunction()

set(c_options -std=c2x -ffreestanding)
add_part(core core.c ${c_options} "-I${PROJECT_SOURCE_DIR}/include")
add_part(exceptions exceptions.cpp -std=c++20 ${lowering} ${cxx_headers_option})
