"""Other people's toolchains. A *route* builds a test's program with one of them."""

import os
from pathlib import Path

from toolchain import PortableBuild, WasmBuild, call, compile_all, with_llvm_under_test

# clang's default processor has reference types, and zig's does not.
ZIG_TARGET = ["-target", "wasm32-wasi", "-mcpu=generic"]


def in_tree(path):
    return Path(os.environ["PLUGIN"]).parents[1] / path


def zig(tool, use):
    launcher = [in_tree("bin/wasmlower-cc"), f"--use={use}"] if use else []
    # zig's defaults would leave out assertions, or add a sanitizer.
    return [*launcher, os.environ["ZIG"], tool, "-UNDEBUG", "-fno-sanitize=undefined"]


class ZigBuild(PortableBuild):
    def clang(self):
        return [*zig("cc", "portable"), *ZIG_TARGET, *self.flags, *self.our_flags]

    def linker(self, sources):
        return self.clang()

    def compile_alike(self, kind, paths, place):
        # zig would join several sources into one object.
        for path in paths:
            super().compile_alike(kind, [path], place)


class LaunchedBuild(WasmBuild):
    """With Emscripten's own clang, which is never given the plugin."""

    def call_with_plugin(self, command, place):
        launcher = {
            "EM_COMPILER_WRAPPER": in_tree("bin/wasmlower-cc"),
            "WASMLOWER_USE": "emscripten",
        }
        return call(command, env=os.environ | launcher, cwd=place)


class PortBuild(WasmBuild):
    """`portable` under emcc, with its port."""

    def emcc(self):
        return [os.environ["EMCC"], f"--use-port={in_tree('share/wasmlower/portable.py')}"]

    def environment(self):
        return os.environ

    def compile_alike(self, kind, paths, place):
        command = [*self.emcc(), "-w", f"-O{self.level}", *self.verify(), *self.flags]
        command += [*self.our_flags, *["-mllvm", "-wasmlower-unwind-plain"] * self.plain]
        call([*command, *kind.flags, "-c", *paths], env=self.environment(), cwd=place)

    def build(self, sources, directory):
        objects = compile_all(sources, directory, self.compile_alike)
        program = directory / "program.js"
        command = [*self.emcc(), "-O1", "-Wno-version-check", "-sEXIT_RUNTIME", *self.flags]
        command += [f"-sDEFAULT_TO_CXX={self.is_cxx(sources):d}", *self.link_flags]
        call([*command, *objects, "-o", program])
        return [os.environ["NODE"], program]


class ConfigBuild(PortBuild):
    """`portable` under emcc, with only the config file."""

    def emcc(self):
        return [os.environ["EMCC"], f"--config={os.environ['PORTABLE_CONFIG']}"]

    def environment(self):
        return with_llvm_under_test()


# What each route builds in place of `portable` for WASI, and in place of `js` and `wasm`.
ROUTES = {
    "zig": {PortableBuild: ZigBuild},
    "emcc-launcher": {PortableBuild: PortBuild, WasmBuild: LaunchedBuild},
    "emcc-config": {PortableBuild: ConfigBuild},
}


def through(route, builds):
    """The launcher cannot serve a linker, so there are no builds with link-time optimisation."""
    kinds = ROUTES[route]
    return [kinds[type(b)](**vars(b)) for b in builds if type(b) in kinds and not b.is_lto]
