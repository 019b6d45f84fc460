# shellcheck shell=bash disable=SC2034
# Knows where each compiler comes from. A script calls `want_*`, then `install_wanted`, then `use_*`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/install.sh
source "$root/scripts/lib/install.sh"

read -ra supported_llvms < <("$root/scripts/find-llvm" --list)
default_llvm=$(sed -n 's/^default = \["llvm\([0-9]*\)"\]/\1/p' "$root/Cargo.toml")
# The LLVM inside the Emscripten that `want_emscripten` installs.
emscripten_llvm=21
emscripten_package=emscripten=4.0.9

is_supported() { [[ " ${supported_llvms[*]} " == *" $1 "* ]]; }

want_rust() {
  local needed present
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  present=$(cargo --version 2>/dev/null | cut -d' ' -f2) || true
  if ! printf '%s\n' "$needed" "$present" | sort --version-sort --check=quiet; then
    want_conda rust "rust>=$needed"
    PATH=$cache/rust/bin:$PATH
  fi
  want_command c++ g++
  want_command cmake cmake
  want_command make make
}

# Prints where LLVM MAJOR is installed with its headers, or fails. The user's variables may name
# another version, so the search goes on among the LLVMs that we installed, and then on the PATH.
llvm_prefix() {
  local find=("$root/scripts/find-llvm" "$1") answer
  answer=$("${find[@]}") && [[ $answer != PATH* ]] ||
    answer=$(LLVM_CONFIG=$cache/llvm-$1 "${find[@]}") ||
    answer=$(LLVM_CONFIG=$cache/llvm-$1/usr/lib/llvm-$1 "${find[@]}") ||
    answer=$(LLVM_CONFIG='' LLVM_DIR='' "${find[@]}") || return
  "$(sed -n 2p <<<"$answer")" --prefix
}

is_packaged_by_debian() { [[ $1 == 19 || $1 == 22 ]] && have apt-get; }

# want_llvm MAJOR: enough to build the plugin.
want_llvm() {
  local prefix
  if prefix=$(llvm_prefix "$1"); then
    # clang's headers, for the fiber attribute.
    [[ $prefix != "/usr/lib/llvm-$1" ]] || ! have apt-get || want_debian "libclang-$1-dev"
  elif is_packaged_by_debian "$1"; then
    want_debian "llvm-$1-dev" "libclang-$1-dev"
  else
    want_llvm_tools "$1"
  fi
}

# want_llvm_tools MAJOR: enough to test the plugin.
want_llvm_tools() {
  if is_packaged_by_debian "$1"; then
    want_debian "llvm-$1-dev" "libclang-$1-dev" "llvm-$1-tools" "clang-$1" "lld-$1"
  elif (($1 >= 23)); then
    # conda-forge has neither the headers nor the linker.
    want_sid "llvm-$1" "libllvm$1+" "libclang-cpp$1+" libcurl4t64+ libpfm4 llvm-"$1"{,-dev,-tools,-runtime,-linker-tools} \
      "clang-$1" libclang-{,common-}"$1"-dev "libclang-rt-$1-dev"{,-wasm32} "lld-$1"
  else
    want_conda "llvm-$1" "llvmdev=$1" "clangdev=$1" "clang=$1" "lld=$1"
  fi
}

want_emscripten() {
  want_conda emscripten "$emscripten_package" "clang=$emscripten_llvm"
  want_command python3 python3
  # The Binaryen that comes with that Emscripten is too old for its -O2.
  want_conda binaryen binaryen=121
}

# By path, because the PATH must not gain the other programs of that environment.
use_emscripten() {
  export EMCC=$cache/emscripten/bin/emcc NODE=$cache/emscripten/bin/node
  export EM_BINARYEN_ROOT=$cache/binaryen EM_CACHE=$cache/emscripten-cache
}

# cargo_for MAJOR SUBCOMMAND ARGUMENT...
cargo_for() {
  local major=$1 subcommand=$2 prefix variables
  shift 2
  prefix=$(llvm_prefix "$major") || die "found no LLVM $major; run scripts/build $major"
  # The same variables as CMake sets, or else each would have cargo build everything again.
  variables=("LLVM_CONFIG=$prefix/bin/llvm-config")
  ((major != 18)) || variables+=("LLVM_SYS_180_PREFIX=$prefix")
  env "${variables[@]}" cargo "$subcommand" --target-dir "$root/target/llvm-$major" \
    --manifest-path "$root/Cargo.toml" --locked --no-default-features --features "llvm$major" "$@"
}

cargo_for_tools() {
  cargo "$1" --manifest-path "$root/Cargo.toml" --package={wasmlower-{cc,cost,ld,opt,rewrite,wasm},words} --locked --quiet \
    --target-dir "$root/target/llvm-$default_llvm" "${@:2}"
}

# crate_directory NAME: the sources of a crate whose version Cargo.lock pins.
crate_directory() {
  local manifest
  manifest=$(cargo metadata --manifest-path "$root/Cargo.toml" --locked --format-version 1 |
    python3 -c 'import json, sys
print(next(p["manifest_path"] for p in json.load(sys.stdin)["packages"] if p["name"] == sys.argv[1]))' "$1")
  echo "${manifest%/*}"
}

use_lua() {
  LUA_DIR=$(echo "$(crate_directory lua-src)"/lua-5.4.*)
  export LUA_DIR
}

use_libpng() {
  PNG_DIR=$(crate_directory libpng-src)/libpng ZLIB_DIR=$(crate_directory libz-sys)/src/zlib
  export PNG_DIR ZLIB_DIR
}

want_json() {
  export JSON_DIR=${JSON_DIR:-/usr/include/nlohmann}
  [[ -d $JSON_DIR ]] || want_debian nlohmann-json3-dev
}

# The C and C++ headers of AArch64, RISC-V, i686 and Arm.
want_other_targets() { want_debian libstdc++-12-dev-{arm64,riscv64,i386,armhf}-cross; }

want_zig() { want_wheel zig ziglang==0.16.0; }

use_zig() { export ZIG=$cache/zig/ziglang/zig ZIG_GLOBAL_CACHE_DIR=$cache/zig-cache; }

want_emscripten_6() {
  want_emscripten
  want_llvm_tools "$emscripten_llvm"
  want_sid emscripten-6 binaryen+ emscripten node-acorn
}

# It runs the clang and the Node.js of the other Emscripten.
use_emscripten_6() {
  local tree=$cache/emscripten-6 tools=$cache/emscripten/bin program
  printf '%s = r"%s"\n' LLVM_ROOT "$tools" NODE_JS "$tools/node" BINARYEN_ROOT "$tree/usr" CACHE "$tree/cache" \
    >"$tree/usr/share/emscripten/.emscripten"
  ln -sfn nodejs "$tree/usr/share/node_modules"
  mkdir -p "$tree/bin"
  for program in emcc em++ emcmake em-config; do
    printf '#!/usr/bin/env bash\nunset EM_BINARYEN_ROOT EM_CACHE\nexec %q "$@"\n' \
      "$tree/usr/share/emscripten/$program" >"$tree/bin/$program"
    chmod +x "$tree/bin/$program"
  done
  export EMCC_6=$tree/bin/emcc WASM_OPT_6=$tree/usr/bin/wasm-opt
}

# A rustc whose standard library comes for WASI too.
want_wasi_rust() { want_sid wasi-rust libstd-rust-dev+ rustc libstd-rust-dev-wasm32; }

use_wasi_rust() { export WASI_RUSTC=$cache/wasi-rust/usr/bin/rustc; }
