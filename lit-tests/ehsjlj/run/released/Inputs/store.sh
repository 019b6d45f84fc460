#!/usr/bin/env bash
# Stores what a release makes of library.cpp, for the tests to link with every later one:
#   eval "$(scripts/env 21)" && store.sh DIRECTORY
# v1/ is from commit e39325a. LLVM reads the bitcode of its older versions, so use the oldest.
set -euo pipefail
output=$(realpath "$1")
cd "$(dirname "$0")"
share=$WASMLOWER/share/wasmlower
common=(-O2 -c library.cpp)

em++ "${common[@]}" -fexceptions "--config=$share/emscripten.cfg" -o "$output/js.o"
em++ "${common[@]}" -fwasm-exceptions "--config=$share/emscripten.cfg" -o "$output/wasm.o"
em++ "${common[@]}" -fexceptions "@$share/emscripten-lto.cfg" -o "$output/js-deferred.bc"
clang++ "${common[@]}" --target=wasm32-wasip1 "--config=$share/portable.cfg" -o "$output/portable.o"
clang++ "${common[@]}" --target=wasm32-wasip1 "--config=$share/portable-lto.cfg" -o "$output/portable-deferred.bc"
clang++ -Oz -c standard.cpp --target=wasm32-wasip1 "--config=$share/portable.cfg" -o "$output/standard.o"
