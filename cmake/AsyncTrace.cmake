# The bitcode that async-trace.cfg adds to a program, and the profiler.
if(NOT EXISTS "${clang}")
  message(STATUS "wasmlower: no async traces, as they need ${clang}")
  return()
endif()

set(sources "${PROJECT_SOURCE_DIR}/runtime/async_trace")
file(GLOB headers "${sources}/*.h" "${PROJECT_SOURCE_DIR}/include/wasmlower/async_trace.h")
# Exceptions pass through `__cxa_throw`, and the walk of the stack through everything.
set(flags -std=gnu2x -O2 -fPIC -fvisibility=hidden -fexceptions -fasynchronous-unwind-tables
          -fno-optimize-sibling-calls -Wall -Wextra -Werror "-I${PROJECT_SOURCE_DIR}/include")
set(aarch64_flags -mbranch-protection=standard)
set(outputs "")
foreach(processor x86_64 aarch64)
  set(directory "${WASMLOWER_TREE}/lib/async-trace/${processor}")
  file(MAKE_DIRECTORY "${directory}")
  foreach(part hooks map throws trace)
    list(APPEND outputs "${directory}/${part}.bc")
    add_custom_command(OUTPUT "${directory}/${part}.bc"
      COMMAND "${clang}" --target=${processor}-linux-gnu -ffreestanding ${flags} ${${processor}_flags}
              -emit-llvm -c "${sources}/${part}.c" -o "${directory}/${part}.bc"
      DEPENDS "${sources}/${part}.c" ${headers} VERBATIM)
  endforeach()
endforeach()

# The profiler loads this into a program. It is for the machine that builds it.
set(parts_of_sampler map.c sampler.c trace.c)
set(sampler "${WASMLOWER_TREE}/lib/async-trace/sampler.so")
if(CMAKE_HOST_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  list(APPEND outputs "${sampler}")
  list(TRANSFORM parts_of_sampler PREPEND "${sources}/")
  add_custom_command(OUTPUT "${sampler}"
    COMMAND "${clang}" ${flags} -shared -Wl,-z,now ${parts_of_sampler} -o "${sampler}"
    DEPENDS ${parts_of_sampler} ${headers} VERBATIM)
  configure_file(tools/profile/main.py "${WASMLOWER_TREE}/bin/wasmlower-profile" @ONLY)
endif()

add_custom_target(wasmlower-async-trace DEPENDS ${outputs})
add_dependencies(wasmlower wasmlower-async-trace)
