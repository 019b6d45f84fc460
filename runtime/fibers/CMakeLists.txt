# libwasmlower-fibers.a. It is not lowered, because it sets and reads the unwinding state itself.
add_library(fibers STATIC api.c callers.c host.c jump.c placeholder.c scheduler.c ucontext.c)
target_compile_options(fibers PRIVATE -std=gnu2x -ffreestanding -Wall -Wextra)
target_compile_definitions(fibers PRIVATE __WASMLOWER_FIBERS__)
target_include_directories(fibers PRIVATE include ../include ../../include)
set_target_properties(fibers PROPERTIES OUTPUT_NAME wasmlower-fibers)
install(TARGETS fibers DESTINATION ${destination})
install(DIRECTORY include/ DESTINATION include/wasmlower/portable/ucontext)
