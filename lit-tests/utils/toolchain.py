"""Builds and runs programs, natively and for Wasm, with the tools that lit.cfg.py names."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

EXNREF = ["-sWASM_LEGACY_EXCEPTIONS=0", "-mllvm", "-wasm-use-legacy-eh=false"]
MODES = {
    "js": [],
    "js-eh": ["-fexceptions"],
    "wasm": ["-sSUPPORT_LONGJMP=wasm"],
    "wasm-eh": ["-fwasm-exceptions"],
    "exnref": ["-sSUPPORT_LONGJMP=wasm", *EXNREF],
    "exnref-eh": ["-fwasm-exceptions", *EXNREF],
}
STOCK_PASS = "wasm-lower-em-ehsjlj"


class Failure(Exception):
    pass


def call(command, env=None):
    command = [str(word) for word in command]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)
    if done.returncode != 0:
        printed = re.sub(r"(?s)(; )?\*\*\* IR Dump .*", "", done.stdout + done.stderr)[:2000]
        raise Failure(f"exit {done.returncode}: {shlex.join(command)}\n{printed}")
    return done


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple = ()
    # Whether the file is built with the exception flags of the mode.
    exceptions: bool = True
    # Whether LLVM's pass lowers it, in place of ours.
    stock: bool = False


def compile_each(sources, directory, compile_one):
    directory.mkdir(parents=True, exist_ok=True)
    objects = [directory / f"{index}-{source.path.stem}.o" for index, source in enumerate(sources)]
    for source, output in zip(sources, objects, strict=True):
        compile_one(source, output)
    return objects


def build_native(sources, directory):
    """Returns the command that runs the program."""
    clang = os.environ["NATIVE_CLANG"]

    def compile_one(source, output):
        call([clang, "-w", "-fexceptions", *source.flags, "-c", source.path, "-o", output])

    program = directory / "program"
    objects = compile_each(sources, directory, compile_one)
    call([clang, "--driver-mode=g++", "-pthread", *objects, "-o", program])
    return [program]


@dataclass(frozen=True)
class WasmBuild:
    mode: str
    level: str
    plain: bool = False
    flags: tuple = ()
    link_flags: tuple = ()

    def __str__(self):
        return f"{self.mode}-O{self.level}" + ("-plain" if self.plain else "")

    def compile(self, source, output):
        mode = self.mode if source.exceptions else self.mode.removesuffix("-eh")
        command = [os.environ["EMCC"], "-w", f"-O{self.level}", *MODES[mode], *self.flags]
        command += [*source.flags, "-c", source.path, "-o", output]
        if source.stock:
            call(command)
            return
        plugin = os.environ["PLUGIN"]
        command += [f"-fpass-plugin={plugin}", "-fverify-intermediate-code"]
        if self.plain:
            command += [f"-fplugin={plugin}", "-mllvm", "-wasmlower-unwind-plain"]
        for moment in ("before", "after"):
            command += ["-mllvm", f"-print-{moment}={STOCK_PASS}"]
        # emcc drives the clang under test, but links with its own tools and libraries.
        clang = {"EM_LLVM_ROOT": os.environ["LLVM_BIN"], "EMCC_SKIP_SANITY_CHECK": "1"}
        dumps = call(command, os.environ | clang).stderr
        if not any(flag.startswith("-flto") for flag in command if isinstance(flag, str)):
            check_nothing_was_left(source.path, dumps)

    def build(self, sources, directory):
        """Returns the command that runs the program."""
        objects = compile_each(sources, directory, self.compile)
        program = directory / "program.js"
        # Where emcc can link without the C++ runtime, a C program must not need it.
        is_cxx = self.mode.endswith("-eh") or any(s.path.suffix == ".cpp" for s in sources)
        # Above -O1 the link runs Binaryen, which takes most of a small test's time.
        command = [os.environ["EMCC"], "-O0" if self.level == "0" else "-O1", *MODES[self.mode]]
        command += ["-Wno-version-check", f"-sDEFAULT_TO_CXX={is_cxx:d}", *self.flags]
        call([*command, *self.link_flags, *objects, "-o", program])
        return [os.environ["NODE"], program]


def check_nothing_was_left(path, dumps):
    """LLVM's pass runs after ours, and would hide our gaps by lowering what it finds."""
    _, *modules = re.split(r"^(?:; )?\*\*\* IR Dump .*$", dumps, flags=re.M)
    if len(modules) != 2:
        raise Failure(f"expected the IR before and after LLVM's pass for {path}:\n{dumps[:2000]}")
    before, after = (function_bodies(module) for module in modules)
    if changed := [name for name, body in before.items() if after.get(name) != body]:
        raise Failure(f"LLVM's pass still had work to do in {path}: {', '.join(changed)}")


def function_bodies(module):
    # Attribute groups are numbered afresh in each dump.
    module = re.sub(r" #\d+", "", module)
    return dict(re.findall(r"^define [^@]*(@[^(]+)(.*?)^}", module, flags=re.M | re.S))
