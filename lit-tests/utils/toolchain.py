"""Builds and runs programs, natively and for Wasm, with the tools that lit.cfg.py names."""

import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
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
PORTABLE_MODES = ["portable", "portable-eh", "portable-fibers"]
# A later pass can hide invalid IR.
VERIFY = ["-Xclang", "-llvm-verify-each"]
STOCK_PASS = "wasm-lower-em-ehsjlj"


class Failure(Exception):
    pass


def call(command, **options):
    command = [str(word) for word in command]
    # LLVM dumps IR a word at a time, and through a pipe each word would wake us.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=log, text=True, errors="replace", **options
        )
        log.seek(0)
        done.stderr = log.read()
    if done.returncode != 0:
        printed = re.sub(r"(?s)(; )?\*\*\* IR Dump .*", "", done.stdout + done.stderr)[:2000]
        raise Failure(f"exit {done.returncode}: {shlex.join(command)}\n{printed}")
    return done


def expect(done, text):
    if text not in done.stdout + done.stderr:
        raise Failure(f"it has not printed {text}, but:\n{done.stdout}{done.stderr}")


def with_llvm_under_test():
    return os.environ | {"EM_LLVM_ROOT": os.environ["LLVM_BIN"], "EMCC_SKIP_SANITY_CHECK": "1"}


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple = ()
    # Whether the file is built with the exception flags of the mode.
    exceptions: bool = True
    # Whether LLVM's pass lowers it, in place of ours.
    stock: bool = False


def compile_all(sources, directory, compile_alike):
    """Starting emcc is slow, so sources that differ only in their path share one command."""
    objects = []
    groups = itertools.groupby(sources, lambda source: replace(source, path=None))
    for index, (kind, group) in enumerate(groups):
        paths = [source.path.resolve() for source in group]
        place = directory / str(index)
        place.mkdir(parents=True, exist_ok=True)
        compile_alike(kind, paths, place)
        objects += [place / f"{path.stem}.o" for path in paths]
    return objects


def build_native(sources, directory):
    """Returns the command that runs the program."""
    clang = os.environ["NATIVE_CLANG"]

    def compile_alike(kind, paths, place):
        call([clang, "-w", "-fexceptions", *kind.flags, "-c", *paths], cwd=place)

    program = directory / "program"
    objects = compile_all(sources, directory, compile_alike)
    call([clang, "--driver-mode=g++", "-pthread", *objects, "-o", program])
    return [program]


@dataclass(frozen=True)
class WasmBuild:
    mode: str
    level: str
    plain: bool = False
    flags: tuple = ()
    link_flags: tuple = ()
    our_flags: tuple = ()
    # Whether a config file puts the lowering off until the link.
    at_link: bool = False
    # That takes time in the square of a file's size. The lowering is last, and verified anyway.
    verifies_each_pass: bool = False

    def __str__(self):
        name = f"{self.mode}-O{self.level}"
        return name + "-plain" * self.plain + "-lto" * self.is_lto + "-at-link" * self.at_link

    @property
    def is_lto(self):
        return self.at_link or any(flag.startswith("-flto") for flag in self.our_flags)

    def verify(self):
        return ["-fverify-intermediate-code", *VERIFY * self.verifies_each_pass]

    def config(self):
        share = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower"
        return [f"@{share / 'emscripten-lto.cfg'}"] if self.at_link else []

    @property
    def has_exceptions(self):
        return self.mode.endswith(("-eh", "-fibers"))

    def is_cxx(self, sources):
        """Where it can be linked without the C++ runtime, a C program must not need it."""
        return self.mode.endswith("-eh") or any(s.path.suffix == ".cpp" for s in sources)

    def call_with_plugin(self, command, place):
        plugin = os.environ["PLUGIN"]
        flags = [f"-fpass-plugin={plugin}"]
        if any(str(word).startswith("-wasmlower-") for word in command):
            flags.append(f"-fplugin={plugin}")
        return call([*command, *flags], env=with_llvm_under_test(), cwd=place)

    def compile_alike(self, kind, paths, place):
        mode = self.mode if kind.exceptions else self.mode.removesuffix("-eh")
        command = [os.environ["EMCC"], "-w", f"-O{self.level}", *MODES[mode], *self.flags]
        command += [*kind.flags, "-c", *paths]
        if kind.stock:
            call(command, cwd=place)
            return
        command += [*self.verify(), *self.our_flags, *self.config()]
        if self.plain:
            command += ["-mllvm", "-wasmlower-unwind-plain"]
        for moment in ("before", "after"):
            command += ["-mllvm", f"-print-{moment}={STOCK_PASS}"]
        dumps = self.call_with_plugin(command, place).stderr
        # Bitcode meets LLVM's pass only in the linker.
        if not self.is_lto:
            check_nothing_was_left(paths, dumps)

    def build(self, sources, directory):
        """Returns the command that runs the program."""
        objects = compile_all(sources, directory, self.compile_alike)
        program = directory / "program.js"
        # Above -O1 the link runs Binaryen, which takes most of a small test's time.
        # Above -O0 emcc asks for a memory layout that wasm-ld 22 rejects.
        level = "-O0" if self.level == "0" or self.is_lto else "-O1"
        command = [os.environ["EMCC"], level, *MODES[self.mode]]
        command += ["-Wno-version-check", f"-sDEFAULT_TO_CXX={self.is_cxx(sources):d}", *self.flags]
        command += ["-o", program]
        if self.is_lto:
            # Only its own linker reads an LLVM's bitcode. Emscripten's clang builds the libraries.
            libraries = "-flto" if "-flto" in self.link_flags else "-fno-lto"
            call([*command, libraries, "--no-entry", "-xc", os.devnull])
            command += [*self.config(), libraries, *self.link_flags, *objects]
            call(command, env=with_llvm_under_test())
        else:
            call([*command, *self.link_flags, *objects])
        return [os.environ["NODE"], program]


class PortableBuild(WasmBuild):
    """For WASI. LLVM has no pass of its own for it, so ours lowers every source."""

    def clang(self):
        clang = Path(os.environ["LLVM_BIN"]) / "clang"
        stem = self.mode.removesuffix("-eh") + "-lto" * self.at_link
        config = Path(os.environ["PORTABLE_CONFIG"]).with_stem(stem)
        return [clang, "--target=wasm32-wasip1", f"--config={config}", *self.flags, *self.our_flags]

    def linker(self, sources):
        return [*self.clang(), f"--driver-mode={'g++' if self.is_cxx(sources) else 'gcc'}"]

    def compile_alike(self, kind, paths, place):
        command = [*self.clang(), "-w", f"-O{self.level}", *self.verify()]
        catches = kind.exceptions and self.has_exceptions
        command.append("-fexceptions" if catches else "-fignore-exceptions")
        if self.plain:
            command += ["-mllvm", "-wasmlower-unwind-plain"]
        call([*command, *kind.flags, "-c", *paths], cwd=place)

    def build(self, sources, directory):
        objects = compile_all(sources, directory, self.compile_alike)
        program = directory / "program.wasm"
        call([*self.linker(sources), *objects, *self.link_flags, "-o", program])
        engines = ["--node"] * self.mode.endswith("-fibers")
        return [sys.executable, Path(__file__).with_name("wasi.py"), *engines, program]


def wasm_build(mode, *arguments, **options):
    return (PortableBuild if mode in PORTABLE_MODES else WasmBuild)(mode, *arguments, **options)


def check_nothing_was_left(paths, dumps):
    """LLVM's pass runs after ours, and would hide our gaps by lowering what it finds."""
    _, *parts = re.split(r"^(?:; )?\*\*\* IR Dump (.*)$", dumps, flags=re.M)
    # Ours has the same name, and so is printed too.
    modules = [
        ir
        for title, ir in zip(parts[::2], parts[1::2], strict=True)
        if "WebAssembly Lower" in title
    ]
    if len(modules) != 2 * len(paths):
        raise Failure(f"expected the IR before and after LLVM's pass:\n{dumps[:2000]}")
    bodies = [function_bodies(module) for module in modules]
    for path, before, after in zip(paths, bodies[::2], bodies[1::2], strict=True):
        if changed := [name for name, body in before.items() if after.get(name) != body]:
            raise Failure(f"LLVM's pass still had work to do in {path}: {', '.join(changed)}")


def function_bodies(module):
    # Attribute groups are numbered afresh in each dump.
    module = re.sub(r" #\d+", "", module)
    return dict(re.findall(r"^define [^@]*(@[^(]+)(.*?)^}", module, flags=re.M | re.S))
