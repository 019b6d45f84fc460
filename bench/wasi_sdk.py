"""wasi-sdk's own route: native Wasm exceptions, on the same libc and libc++ as ours."""

import os
import shutil
from functools import cache, partial
from pathlib import Path

from builds import DRIVERS, OUTPUT, Workload, call, clang, compile_each

# exnref is the only encoding of exceptions that Wasmtime has.
EXCEPTIONS = ["-fwasm-exceptions", "-mllvm", "-wasm-use-legacy-eh=false"]
EXCEPTIONS += ["-mllvm", "-wasm-enable-sjlj"]
# These are for other targets, or libc++abi has their functions.
LEFT_OUT = {"new", "int128_builtins", "cxa_noexception", "cxa_thread_atexit"}


@cache
def own_setjmp_header() -> str:
    """A flag that finds wasi-libc's `setjmp.h`, whose `jmp_buf` is larger than ours."""
    musl = Path(os.environ["WASI_LIBC_DIR"]) / "libc-top-half/musl"
    directory = OUTPUT / "wasi-sdk/include"
    (directory / "bits").mkdir(parents=True, exist_ok=True)
    shutil.copy(musl / "include/setjmp.h", directory)
    shutil.copy(musl / "arch/wasm32/bits/setjmp.h", directory / "bits")
    return f"-I{directory}"


def flags() -> list[str]:
    prefix = Path(os.environ["FLOOR_PREFIX"])
    headers = f"-stdlib++-isystem{prefix}/include/wasmlower/c++"
    return [
        "--target=wasm32-wasip1",
        f"--sysroot={prefix}/lib/wasmlower/sysroot",
        headers,
        own_setjmp_header(),
        *EXCEPTIONS,
    ]


@cache
def link_flags() -> list[str]:
    """Builds the libraries, unless those of an earlier run are up to date."""
    directory = OUTPUT / "wasi-sdk"
    llvm, unwinder = Path(os.environ["LIBCXX_DIR"]), Path(os.environ["LIBUNWIND_DIR"]) / "libunwind"
    cxx = ["-std=c++23", "-D_LIBCPP_BUILDING_LIBRARY", "-DLIBC_NAMESPACE=__llvm_libc_common_utils"]
    cxx += [
        "-D_LIBCPP_AVAILABILITY_MINIMUM_HEADER_VERSION=2",
        f"-I{llvm}/libcxx/src",
        f"-I{llvm}/libc",
    ]
    jumps = Path(os.environ["WASI_LIBC_DIR"]) / "libc-top-half/musl/src/setjmp/wasm32/rt.c"
    parts = ("", "ryu", "filesystem")
    libraries = {
        "c++": (
            [source for part in parts for source in (llvm / "libcxx/src" / part).glob("*.cpp")],
            [*cxx, "-DLIBCXX_BUILDING_LIBCXXABI"],
        ),
        "c++abi": (
            list((llvm / "libcxxabi/src").glob("*.cpp")),
            [*cxx, "-D_LIBCXXABI_BUILDING_LIBRARY", "-D_LIBCXXABI_HAS_NO_THREADS"],
        ),
        "unwind": (
            [unwinder / "src/Unwind-wasm.c", jumps, DRIVERS / "exception_tag.c"],
            ["-D_LIBUNWIND_HIDE_SYMBOLS"],
        ),
    }
    for name, (sources, own) in libraries.items():
        archive = directory / f"lib{name}.a"
        inputs = [Path(__file__), Path(os.environ["NATIVE_CLANG"]), *sources]
        if not archive.exists() or archive.stat().st_mtime < max(i.stat().st_mtime for i in inputs):
            archive.unlink(missing_ok=True)
            library = Workload(
                name, sorted(s for s in sources if s.stem not in LEFT_OUT), {}, -1, []
            )
            compiler = partial(clang, "-w", "-DNDEBUG", f"-I{unwinder}/include", *flags(), *own)
            objects = compile_each(library, directory / name, compiler)
            call([Path(os.environ["NATIVE_CLANG"]).with_name("llvm-ar"), "rc", archive, *objects])
    return [f"-L{directory}", "-lunwind"]
