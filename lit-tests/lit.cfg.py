"""Finds the tools under test. docs/testing.md lists the parameters and substitutions."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

here = Path(__file__).parent


def required(name):
    return lit_config.params.get(name) or lit_config.fatal(
        f"give lit -D{name}=, as scripts/test does"
    )


plugin = Path(required("plugin")).resolve()
tree = plugin.parents[1]
llvm = Path(required("llvm"))
version = subprocess.check_output([llvm / "bin/llvm-config", "--version"], text=True)
major = int(version.split(".")[0])

config.name = f"llvm-{major}"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".cpp", ".test"]
config.excludes = ["Inputs", "utils"]
config.test_source_root = str(here)
config.test_exec_root = lit_config.params.get("output", str(here.parent / f"target/lit/{major}"))

# conda-forge keeps FileCheck and its like in libexec.
directories = [llvm / "bin", llvm / "libexec/llvm", config.environment["PATH"]]
# It has no lldb, and any LLVM's will do.
if "NATIVE_CLANG" in os.environ:
    directories.append(Path(os.environ["NATIVE_CLANG"]).parent)
config.environment["PATH"] = os.pathsep.join(map(str, directories))
config.environment |= {"PLUGIN": str(plugin), "LLVM_BIN": str(llvm / "bin")}
# For the folders that need the system's libraries. conda-forge's clang has a sysroot of its own.
config.system_sysroot = {"CLANG_NO_DEFAULT_CONFIG": "1", "CCC_OVERRIDE_OPTIONS": "#^--sysroot=/"}
config.available_features |= {f"llvm-{n}+" for n in range(major + 1)}

runner = ["EMCC", "NODE", "NATIVE_CLANG", "LUA_DIR", "JSON_DIR"]
if all(name in os.environ for name in runner):
    config.available_features.add("emscripten")
    config.environment |= {
        name: value
        for name, value in os.environ.items()
        if name in runner or name.startswith("EM_")
    }
portable = tree / "share/wasmlower/portable.cfg"
if portable.exists() and "WASMI" in os.environ:
    config.available_features.add("portable")
    config.environment |= {"PORTABLE_CONFIG": str(portable), "WASMI": os.environ["WASMI"]}
if (tree / "lib/wasmlower/threads").exists():
    config.available_features.add("every-wasi")
# Other people's toolchains, and the one through which `%agree` and `%migrate` are to build.
for name in ["ZIG", "EMCC_6", "WASI_RUSTC", "ROUTE", "ZIG_GLOBAL_CACHE_DIR"]:
    if name in os.environ:
        config.available_features.add(name.lower().replace("_", "-"))
        config.environment[name] = os.environ[name]
if Path("/usr/riscv64-linux-gnu/include/c++").exists():
    config.available_features.add("other-targets")
if "LUA_DIR" in os.environ:
    config.available_features.add("lua")
config.available_features |= set(filter(shutil.which, ["csmith", "ccache"]))
if shutil.which("qemu-aarch64") and Path("/usr/include/boost/fiber").exists():
    config.available_features.add("fiber-runtimes")
if shutil.which("gdb") and shutil.which("lldb", path=config.environment["PATH"]):
    config.available_features.add("debuggers")
others = [prefix for prefix in lit_config.params.get("other_llvms", "").split(":") if prefix]
if others:
    config.available_features.add("other-llvms")


def command(*words):
    return shlex.join(map(str, words))


def utility(name):
    return command(sys.executable, here / "utils" / name)


# emcc compiles with the clang under test, but links with its own tools and libraries.
emcc = [os.environ.get("EMCC", "emcc"), "-Wno-version-check"]
under_test = [f"EM_LLVM_ROOT={llvm / 'bin'}", "EMCC_SKIP_SANITY_CHECK=1"]
verify = ["-Xclang", "-llvm-verify-each"]
clang = ["clang", "--start-no-unused-arguments", *verify, "--end-no-unused-arguments"]
include = here.parent / "include"
with_fibers, sysroot = portable.with_stem("portable-fibers"), tree / "lib/wasmlower/sysroot"
runtime_options = [f"-DCMAKE_{language}_COMPILER={llvm}/bin/clang" for language in ("C", "CXX")]
runtime_options.append(f"-DWASMLOWER_PLUGIN={plugin}")
config.substitutions += [
    ("%agree", utility("agree.py") + ' --directory "%t"'),
    ("%fuzz", utility("fuzz.py") + ' --directory "%t"'),
    ("%migrate", utility("migrate.py") + ' --directory "%t"'),
    ("%probes", utility("probes.py") + ' --directory "%t"'),
    ("%coroutines", utility("coroutines.py") + ' --directory "%t"'),
    ("%suspended", utility("suspended.py") + ' --directory "%t"'),
    ("%same-debug-info", utility("same_debug_info.py")),
    ("%debug", utility("debug.py")),
    ("%other-targets", utility("other_targets.py") + ' --directory "%t"'),
    ("%stress", utility("stress.py") + ' --directory "%t"'),
    ("%wrong-host", utility("wrong_host.py")),
    ("%other-llvms", command(*others)),
    ("%tree", command(tree)),
    ("%opt", command("opt", f"-load-pass-plugin={plugin}", "-verify-each")),
    ("%clang", command(*clang, "--target=wasm32-unknown-emscripten", f"-fpass-plugin={plugin}")),
    ("%portable-lto-config", command(portable.with_stem("portable-lto"))),
    ("%portable-config", command(portable)),
    ("%portable", command(*clang, "--target=wasm32-wasip1", f"--config={portable}")),
    ("%fibers", command("clang", "--target=wasm32-wasip1", f"--config={with_fibers}")),
    ("%stock", command("clang", "--target=wasm32-wasip1", f"--sysroot={sysroot}")),
    ("%runtime-cmake", command("cmake", "-S", here.parent / "runtime", *runtime_options)),
    ("%engine", utility("engine.py")),
    ("%wasmi", command(os.environ.get("WASMI", "wasmi"))),
    ("%wasm-opt", command(Path(os.environ.get("EM_BINARYEN_ROOT", "/usr"), "bin/wasm-opt"))),
    ("%wasi", utility("wasi.py")),
    ("%native", command(*clang, f"-fplugin={plugin}", f"-fpass-plugin={plugin}", f"-I{include}")),
    ("%include", command(include)),
    ("%plugin", command(plugin)),
    ("%major", str(major)),
    ("%python", command(sys.executable)),
    ("%lua", command(os.environ.get("LUA_DIR", ""))),
    ("%json", command(os.environ.get("JSON_DIR", ""))),
    ("%emscripten-lto-config", command(tree / "share/wasmlower/emscripten-lto.cfg")),
    ("%examples", command(here.parent / "examples")),
    ("%llvm-bin", command(llvm / "bin")),
    ("%llvm-include", command(llvm / "include")),
    ("%rows", utility("rows.py") + ' --directory "%t"'),
    ("%rewriter", command(tree / "bin/wasmlower-opt")),
    ("%linker", command(tree / "bin/wasmlower-ld")),
    ("%launcher", command(tree / "bin/wasmlower-cc")),
    ("%zig", command(os.environ.get("ZIG", "zig"))),
    ("%cost", command(tree / "bin/wasmlower-cost")),
    ("%emlink-under-test", command("env", *under_test, *emcc)),
    ("%emscripten-suite", utility("emscripten_suite.py") + ' --directory "%t"'),
    ("%emcc-6", command(os.environ.get("EMCC_6", "emcc"))),
    ("%emcc", command("env", *under_test, *emcc, *verify, f"-fpass-plugin={plugin}", "-c")),
    ("%emlink", command(*emcc)),
    ("%node", command(os.environ.get("NODE", "node"))),
    ("%workloads", command(here.parent / "bench/workloads")),
]
