# shellcheck shell=bash disable=SC2154
# Makes an SDK of a tree that has been built. The tree goes whole into lib/wasmlower-sdk, and the rest of
# wasi-sdk's layout refers to it.

# The config.sub of older projects does not know WASI.
want_sdk() { ! have apt-get || want_debian autotools-dev; }

# fill_in TEMPLATE NAME=VALUE...: prints the file with each @NAME@ replaced.
fill_in() {
  local text pair
  text=$(<"$1")
  for pair in "${@:2}"; do text=${text//"@${pair%%=*}@"/"${pair#*=}"}; done
  printf '%s\n' "$text"
}

# lay_out_sdk MAJOR DIRECTORY
lay_out_sdk() {
  local major=$1 sdk=$2 tree=$2/lib/wasmlower-sdk target version
  say "Laying out $sdk"
  rm -rf "$sdk"
  mkdir -p "$sdk"/{bin,lib,share/{meson,misc}}
  cp -a "$root/target/dist/$major" "$tree"
  # These two name the tree by its full path.
  rm "$tree"/share/wasmlower/{emscripten-lto.cfg,portable-lto.rsp}

  mv "$tree/lib/wasmlower/sysroot" "$sdk/share/wasi-sysroot"
  ln -s ../../../../share/wasi-sysroot "$tree/lib/wasmlower/sysroot"
  rmdir "$sdk/share/wasi-sysroot/other-headers"
  ln -s include "$sdk/share/wasi-sysroot/other-headers"
  # A build may name libc++'s headers too, and clang must see that those are the same directory.
  mkdir "$sdk/share/wasi-sysroot/include/c++"
  mv "$tree/include/wasmlower/c++" "$sdk/share/wasi-sysroot/include/c++/v1"
  ln -s ../../../../share/wasi-sysroot/include/c++/v1 "$tree/include/wasmlower/c++"

  add_sdk_programs "$major" "$sdk"
  mkdir -p "$sdk/share/cmake"
  cp -r "$root/sdk/cmake/Platform" "$sdk/share/cmake"
  for target in $every_target; do
    [[ ! -d $sdk/share/wasi-sysroot/lib/$target ]] || add_sdk_target "$sdk" "$target"
  done
  [[ ! -f /usr/share/misc/config.sub ]] || cp /usr/share/misc/config.{guess,sub} "$sdk/share/misc"
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  printf '%s\n' "$version" "llvm-version: $major" >"$sdk/VERSION"
}

# add_sdk_programs MAJOR DIRECTORY
add_sdk_programs() {
  local major=$1 sdk=$2 programs=../lib/wasmlower-sdk/bin name
  # Under these two names, the launcher is a compiler and one of LLVM's other tools.
  for name in sdk-clang sdk-tool; do ln "$sdk/bin/$programs/"{wasmlower-cc,"$name"}; done
  printf '%s\n' "$(llvm_prefix "$major")/bin/clang" >"$sdk/lib/wasmlower-sdk/share/wasmlower/sdk-clang-path"
  for name in clang clang++ clang-cpp; do ln -s "$programs/sdk-clang" "$sdk/bin/$name"; done
  for name in {,llvm-}{ar,nm,objcopy,objdump,ranlib,size,strings,strip} c++filt clang-scan-deps \
    llvm-{addr2line,cxxfilt,dwarfdump,dwp,mc,symbolizer}; do
    ln -s "$programs/sdk-tool" "$sdk/bin/$name"
  done
  for name in wasm-ld wasm-component-ld; do ln -s "$programs/wasmlower-ld" "$sdk/bin/$name"; done
  ln -s "$programs/wasmlower-cost" "$sdk/bin"
}

# add_sdk_target DIRECTORY TARGET
add_sdk_target() {
  local sdk=$1 target=$2 tree=$1/lib/wasmlower-sdk libraries files spelling name
  libraries=$tree/lib/wasmlower
  case $target in
  wasm32-wasip1) files=(wasi-sdk wasi-sdk-p1) ;;
  wasm32-wasip2) files=(wasi-sdk-p2) ;;
  *) files=(wasi-sdk-pthread) ;;
  esac
  for name in "${files[@]}"; do
    fill_in "$root/sdk/cmake/toolchain.cmake.in" "target=$target" >"$sdk/share/cmake/$name.cmake"
  done
  fill_in "$root/sdk/meson/cross.ini.in" "target=$target" >"$sdk/share/meson/$target.ini"
  for spelling in "$target" "${target/wasip1/wasi}"; do
    for name in clang clang++; do ln -sf ../lib/wasmlower-sdk/bin/sdk-clang "$sdk/bin/$spelling-$name"; done
  done

  # For tools that read the sysroot themselves.
  [[ $target != *-threads || ! -d $libraries/threads ]] || libraries+=/threads
  ln "$libraries"/lib{c++,c++abi,wasmlower-portable}.a "$sdk/share/wasi-sysroot/lib/$target"
  for name in setjmp unwind; do
    ln "$tree/lib/wasmlower/libsetjmp.a" "$sdk/share/wasi-sysroot/lib/$target/lib$name.a"
  done
  mkdir -p "$sdk/share/wasi-sysroot/include/$target/c++"
  ln -s ../../c++/v1 "$sdk/share/wasi-sysroot/include/$target/c++/v1"
}
