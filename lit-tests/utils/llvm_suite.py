"""Gives LLVM's own IR tests of coroutines and of the Emscripten lowering to our passes.

The IR must verify after every pass, and the backend must take it, wherever both hold without us.
"""

import os
import re
from functools import cache, partial
from pathlib import Path

import suite
from toolchain import call

CORO = "coro-frame-entry-fixup"
SPLIT = "coro-early,cgscc(coro-split)"
# Each of ours, with its peer.
COROUTINE_PIPELINES = {
    "by-name": (f"{CORO},{SPLIT},{CORO},coro-cleanup", f"{SPLIT},coro-cleanup"),
    "O0": ("default<O0>", "default<O0>"),
    "O2": ("default<O2>", "default<O2>"),
}
JS_FLAGS = ["-enable-emscripten-cxx-exceptions", "-enable-emscripten-sjlj"]
WASM_FLAGS = ["-wasm-enable-eh", "-wasm-enable-sjlj", "-exception-model=wasm"]
WASM_FLAGS.append("-mattr=+exception-handling")


@cache
def read(path):
    """Few coroutine tests have debug info, without which our pass has nothing to do."""
    text = path.read_text()
    if "Coroutines" not in path.parts or "!llvm.dbg.cu" in text:
        return text
    described = call(["opt", "-passes=debugify", "-S", path]).stdout
    # No front end describes a token, and LLVM crashes on that.
    return re.sub(r".*#dbg_value\(token .*", "", described)


def optimize(path, flags, directory):
    command = ["opt", "-verify-each", *flags, "-o", directory / "output.bc"]
    call(command, input=read(path), timeout=60)


def compile_with(path, flags, llc_flags, directory):
    optimize(path, flags, directory)
    call(
        ["llc", "-filetype=obj", *llc_flags, directory / "output.bc", "-o", os.devnull], timeout=60
    )


def tests_of(name, path, ours, peer):
    """Each side has flags for opt and for llc. Many inputs were never meant for a backend."""
    yield suite.Test(f"{name} opt", *(partial(optimize, path, side[0]) for side in (ours, peer)))
    yield suite.Test(f"{name} llc", *(partial(compile_with, path, *side) for side in (ours, peer)))


def coroutine_tests(llvm, plugin):
    for path in sorted((llvm / "llvm/test/Transforms/Coroutines").glob("*.ll")):
        for name, (ours, peer) in COROUTINE_PIPELINES.items():
            sides = ([plugin, f"-passes={ours}"], []), ([f"-passes={peer}"], [])
            yield from tests_of(f"{path.name} {name}", path, *sides)


def lowering_tests(llvm, plugin):
    for path in sorted((llvm / "llvm/test/CodeGen/WebAssembly").glob("*.ll")):
        text = path.read_text()
        has_funclets = re.search(r"= (catch|cleanup)pad", text)
        if not (has_funclets or re.search(r"= landingpad|@_?(set|long)jmp|^ *resume", text, re.M)):
            continue
        triple = [] if "target triple" in text else ["-mtriple=wasm32-unknown-unknown"]
        mechanisms = ["wasm"] if has_funclets else ["js", "js;plain", "portable", "portable;check"]
        mechanisms += ["wasm"] * (not has_funclets and "landingpad" not in text)
        for mechanism in mechanisms:
            stock = WASM_FLAGS if mechanism == "wasm" else JS_FLAGS
            after_us = [] if mechanism.startswith("portable") else stock
            ours = [plugin, *triple, f"-passes=wasm-lower-em-ehsjlj<{mechanism}>"], after_us
            yield from tests_of(f"{path.name} {mechanism}", path, ours, (triple, stock))


def main():
    options = suite.parse_arguments(__doc__)
    llvm, plugin = Path(os.environ["LLVM_SOURCE"]), f"-load-pass-plugin={os.environ['PLUGIN']}"
    suite.run("llvm", [*coroutine_tests(llvm, plugin), *lowering_tests(llvm, plugin)], options)


if __name__ == "__main__":
    main()
