# wasi-libc's build includes this file after its call of `project`.
set(wasmlower_directory "${CMAKE_CURRENT_LIST_DIR}")

# The startup objects stay as they are. Their functions are exports, so no handler is beyond them.
set(is_startup "$<IN_LIST:$<TARGET_PROPERTY:NAME>,crt1-command$<SEMICOLON>crt1-reactor>")
foreach(option IN LISTS WASMLOWER_LOWERING)
  string(REPLACE "," "$<COMMA>" option "${option}")
  add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:C>,$<NOT:${is_startup}>>:${option}>")
endforeach()
add_compile_options(-w)

function(wasmlower_adapt)
  # No unwind may leave `exit`, and lowering in the linker assumes that none leaves the rest. So these
  # stay as they are, and wasmlower-ld stops an unwind that reaches them.
  foreach(source libc-top-half/musl/src/exit/exit.c libc-top-half/musl/src/exit/quick_exit.c
                 libc-top-half/musl/src/exit/assert.c dlmalloc/src/dlmalloc.c)
    string(REGEX MATCH "^[^/]+" directory ${source})
    set_property(SOURCE ${source} DIRECTORY ${directory} APPEND PROPERTY COMPILE_OPTIONS -mllvm -wasmlower-unwind=off)
  endforeach()

  if(NOT THREADS)
    foreach(object crt1-command crt1-reactor)
      target_compile_options(${object} PRIVATE -mno-bulk-memory -mno-nontrapping-fptoint -mno-sign-ext)
    endforeach()
  endif()
  if(NOT CMAKE_C_FLAGS MATCHES -mbulk-memory)
    target_compile_options(bulk-memory-static PRIVATE -mno-bulk-memory)
  endif()

  if(TARGET_TRIPLE STREQUAL wasm32-wasip2)
    target_sources(bottom-half-static PRIVATE "${wasmlower_directory}/write_error.c")
  elseif(NOT THREADS)
    target_sources(bottom-half-static PRIVATE "${wasmlower_directory}/released.c")
  endif()
endfunction()
cmake_language(DEFER CALL wasmlower_adapt)
