# Writes the two files that name this tree by its full path, because emcc and wasm-ld have no relative
# ones. After moving the tree, run: cmake -P TREE/cmake/Relocate.cmake
get_filename_component(this_tree "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
if(NOT DEFINED final_tree)
  set(final_tree "${this_tree}")
endif()
string(REGEX REPLACE "[\\\"]" "\\\\\\0" quoted_tree "${final_tree}")
file(WRITE "${this_tree}/share/wasmlower/emscripten-lto.cfg" "-flto
\"--config=${quoted_tree}/share/wasmlower/emscripten-lto-compile.cfg\"
-Xlinker -mllvm -Xlinker \"-load=${quoted_tree}/lib/libwasmlower.so\"
-Wno-unused-command-line-argument
")

# What portable-lto.cfg gives the linker, for a compiler that runs wasm-ld itself, as rustc does.
file(WRITE "${this_tree}/share/wasmlower/portable-lto.rsp" "-mllvm \"-load=${quoted_tree}/lib/libwasmlower.so\"
-mllvm -wasmlower-unwind=portable
\"-L${quoted_tree}/lib/wasmlower/lto\"
\"-L${quoted_tree}/lib/wasmlower\"
\"-L${quoted_tree}/lib/wasmlower/sysroot/lib/wasm32-wasip1\"
-lwasmlower-portable
-lc++abi
--undefined=__wasi_fd_write
")
