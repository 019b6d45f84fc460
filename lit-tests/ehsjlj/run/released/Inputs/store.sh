#!/usr/bin/env bash
# Stores what a release makes of library.cpp, for the tests to link with every later one:
#   eval "$(scripts/env 21)" && store.sh DIRECTORY
# v1/ is from commit e39325a, and v1-markers/ from 5550f4b. LLVM reads the bitcode of its older versions,
# so use the oldest. Delete each file that is the same as an earlier release's.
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
if [[ $output == */v1 ]]; then
  # Only that release had another libc and libc++.
  clang++ -Oz -c standard.cpp --target=wasm32-wasip1 "--config=$share/portable.cfg" -o "$output/standard.o"
  exit
fi
em++ "${common[@]}" -fexceptions "--config=$share/portable.cfg" -o "$output/portable-emcc.o"
clang -O2 -c static_tail.c --target=wasm32-wasip1 "--config=$share/portable.cfg" -o "$output/static_tail.o"
for model in portable portable-fibers; do
  clang++ -O2 -c exports.cpp --target=wasm32-wasip1 "--config=$share/$model.cfg" -o "$output/exports-$model.o"
done
