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

  set(top libc-top-half/musl/src)
  set(exit_list ${top}/exit/atexit.c)
  set(key_list ${top}/thread/common/pthread_key_create.c)
  set_property(SOURCE ${exit_list} ${key_list} DIRECTORY libc-top-half APPEND
               PROPERTY COMPILE_OPTIONS "-include${wasmlower_directory}/thread_locals_first.h")
  set_property(SOURCE ${key_list} DIRECTORY libc-top-half APPEND PROPERTY COMPILE_DEFINITIONS FOR_KEYS)

  # sleep.c includes this file.
  set(sleep "${PROJECT_SOURCE_DIR}/libc-bottom-half/cloudlibc/src/libc/time/clock_nanosleep.c")
  set_property(SOURCE "${sleep}" DIRECTORY libc-bottom-half PROPERTY HEADER_FILE_ONLY ON)
  target_sources(bottom-half-static PRIVATE "${wasmlower_directory}/sleep.c")

  if(NOT THREADS)
    set_property(SOURCE ${top}/thread/single-threaded/pthread_cond_init.c
                        ${top}/thread/single-threaded/pthread_cond_timedwait.c
                 DIRECTORY libc-top-half PROPERTY HEADER_FILE_ONLY ON)
    target_sources(top-half-static PRIVATE "${wasmlower_directory}/lone_wait.c")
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
    target_sources(bottom-half-static PRIVATE "${wasmlower_directory}/../stored/v1/clocks.c")
  endif()
endfunction()
cmake_language(DEFER CALL wasmlower_adapt)
