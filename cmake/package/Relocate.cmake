# Writes emscripten-lto.cfg, the one file that names this tree by its full path, because emcc has no
# relative ones. After moving the tree, run: cmake -P TREE/cmake/Relocate.cmake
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
