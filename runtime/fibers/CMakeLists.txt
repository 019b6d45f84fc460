# libwasmlower-fibers.a. It is not lowered, because it sets and reads the unwinding state itself.
set(library fibers-${target})
add_library(${library} STATIC api.c callers.c host.c jump.c placeholder.c scan.c scheduler.c stack.c ucontext.c)
target_compile_options(${library} PRIVATE -std=gnu2x -ffreestanding -Wall -Wextra)
target_compile_definitions(${library} PRIVATE __WASMLOWER_FIBERS__)
target_include_directories(${library} PRIVATE include ../include ../../include)
set_target_properties(${library} PROPERTIES OUTPUT_NAME wasmlower-fibers)
install(TARGETS ${library} DESTINATION ${destination})
install(DIRECTORY include/ DESTINATION include/wasmlower/portable/ucontext)
