# libwasmlower-portable.a, for the target that `add_libraries` names.
add_library(exceptions-${target} OBJECT exception.cpp handlers.cpp matching.cpp memory.cpp)
target_compile_options(exceptions-${target} PRIVATE -std=c++20 -Os -Wall -Wextra ${lowering} ${cxx_headers_option})

file(GLOB callbacks CONFIGURE_DEPENDS callbacks/*.c)
set_source_files_properties(${callbacks} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
set_source_files_properties(unwind.c PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
set_source_files_properties(conflict.c PROPERTIES COMPILE_OPTIONS -mexception-handling)

set(library portable-${target})
add_library(${library} STATIC ${callbacks} abort.c conflict.c entry.c report.c trap.c unwind.c
            $<TARGET_OBJECTS:exceptions-${target}>)
if(has_threads)
  # __cxa_thread_atexit is then libc++abi's.
  target_sources(${library} PRIVATE pthread_once.c)
else()
  target_sources(${library} PRIVATE thread_atexit.c)
endif()
target_compile_options(${library} PRIVATE -std=c2x -Os -ffreestanding -Wall -Wextra)
set_target_properties(${library} PROPERTIES OUTPUT_NAME wasmlower-portable)
install(TARGETS ${library} DESTINATION ${destination})
