"""Runs Ruby and Boehm's collector on `portable-fibers`, with the few lines in ports/."""

import os
import shutil
from functools import cache, partial
from pathlib import Path
from threading import Lock

import ruby
import suite
from toolchain import PortableBuild, call, expect

PORTS = Path(__file__).with_name("ports")
CLANG = PortableBuild("portable-fibers", "2").clang()
PORTED = ["vm_core.h", "vm.c", "eval_intern.h", "main.c", "gc.c", "cont.c", "thread_none.c"]
building = Lock()


@cache
def build_ruby(directory):
    sources, build = directory / "sources", directory / "build"
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(os.environ["RUBY_SOURCE"], sources)
    call(["sed", "-i", "-f", PORTS / "ruby.sed", *PORTED], cwd=sources)
    compiler = " ".join(map(str, CLANG))
    options = [f"CC={compiler}", f"LD={compiler}", "AR=llvm-ar", "NM=llvm-nm", "RANLIB=llvm-ranlib"]
    options += ["--host=wasm32-unknown-wasi", "LDFLAGS=-Xlinker -zstack-size=16777216"]
    options += ["WASMOPT=true", "optflags=-O2", "debugflags=", "warnflags=-w"]
    options += ["--with-static-linked-ext", "--with-ext=", "--disable-install-doc"]
    options += ["--with-coroutine=ucontext", "--with-setjmp-type=setjmp"]
    build.mkdir()
    call([sources / "configure", *options], cwd=build)
    call(["make", f"-j{os.cpu_count()}", "miniruby"], cwd=build)
    return build / "miniruby"


def boehm(level, directory):
    sources = Path(os.environ["BOEHM_SOURCE"])
    flags = [level, "-w", f"-I{sources / 'include'}", f"-I{PORTS / 'boehm'}"]
    flags += ["-DEMSCRIPTEN", "-DEMSCRIPTEN_ASYNCIFY", "-DUSE_EMSCRIPTEN_SCAN_STACK"]
    flags += ["-DALL_INTERIOR_POINTERS", "-DNO_CLOCK", "-D_WASI_EMULATED_SIGNAL"]
    module = directory / "gctest.wasm"
    call([*CLANG, *flags, sources / "extra/gc.c", sources / "tests/test.c", "-o", module])
    expect(call([*ruby.ON_NODE, module]), "Collector appears to work")


def main():
    options = suite.parse_arguments(__doc__)

    def ported():
        with building:
            return build_ruby(options.directory.resolve() / "ruby")

    steps = ruby.steps(ported, modes=([], ["--stress"])) | {
        f"boehm {level}": partial(boehm, level) for level in ("-O0", "-O2")
    }
    suite.run("runtimes", [suite.Test(name, step) for name, step in steps.items()], options)


if __name__ == "__main__":
    main()
