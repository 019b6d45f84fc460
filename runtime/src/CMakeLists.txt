# libwasmlower-portable.a, for the target that `add_libraries` names.
add_library(exceptions-${target} OBJECT exception.cpp handlers.cpp matching.cpp memory.cpp)
target_compile_options(exceptions-${target} PRIVATE -std=c++20 -Os -Wall -Wextra ${lowering} ${cxx_headers_option})

set_source_files_properties(unwind.c PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
set_source_files_properties(conflict.c PROPERTIES COMPILE_OPTIONS -mexception-handling)

set(library portable-${target})
add_library(${library} STATIC abort.c conflict.c entry.c frame_check.c linked.c report.c
            thread_atexit.c trap.c unwind.c $<TARGET_OBJECTS:exceptions-${target}>)
if(has_threads)
  target_sources(${library} PRIVATE pthread_once.c)
endif()

include(../stored/v1/callbacks.cmake)
add_callbacks(${library})

# add_wrap(STANDARD OURS ARITY), as RENAMED in crates/rewrite/src/portable/abi.rs lists them.
function(add_wrap STANDARD OURS ARITY)
  file(CONFIGURE OUTPUT wrap-${OURS}.c CONTENT [[
#define STANDARD @STANDARD@
#define OURS @OURS@
#define ARITY @ARITY@
#include "wrap.c"
]])
  target_sources(${library} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/wrap-${OURS}.c")
endfunction()
add_wrap(longjmp longjmp 2)
add_wrap(_longjmp _longjmp 2)
add_wrap(siglongjmp siglongjmp 2)
add_wrap(__cxa_throw throw 3)
add_wrap(__cxa_rethrow rethrow 0)
add_wrap(_ZSt17rethrow_exceptionSt13exception_ptr rethrow_exception 1)
add_wrap(_ZNKSt16nested_exception14rethrow_nestedEv rethrow_nested 1)
target_include_directories(${library} PRIVATE .)
target_compile_options(${library} PRIVATE -std=c2x -Os -ffreestanding -Wall -Wextra)
set_target_properties(${library} PROPERTIES OUTPUT_NAME wasmlower-portable)
install(TARGETS ${library} DESTINATION ${destination})
