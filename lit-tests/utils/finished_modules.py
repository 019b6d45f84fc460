"""Runs real programs through wasmlower-opt, and installs each of its packages."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ruby
import suite
from toolchain import call, expect

HERE = Path(__file__).parent
ROOT, INPUTS = HERE.parents[1], HERE.parent / "opt/Inputs"
WORKLOADS, PACKAGES = ROOT / "bench/workloads", ROOT / "target/packages"
NODE, OPT, BINARYEN = (os.environ[name] for name in ("NODE", "OPT", "WASM_OPT_6"))
WITH_BINARYEN = os.environ | {"WASMLOWER_WASM_OPT": BINARYEN}


def sqlite(level, directory):
    sources = [WORKLOADS / "sqlite.c", Path(os.environ["SQLITE_DIR"], "sqlite3.c")]
    sources.append(f"-I{os.environ['SQLITE_DIR']}")
    call([os.environ["NATIVE_CLANG"], *sources, "-o", directory / "native"])
    wraps = "-Wl,--wrap=read,--wrap=write,--wrap=fsync"
    flags = [level, "-Wno-version-check", "-sASYNCIFY", INPUTS / "suspending_files.c", wraps]
    root = call([OPT, "--binaryen-root"]).stdout.strip()
    call(
        [os.environ["EMCC"], *flags, *sources, "-o", directory / "ours.js"],
        env=os.environ | {"EM_BINARYEN_ROOT": root},
    )
    done = call([NODE, "ours.js", "1", "2"], cwd=directory)
    expect(done, call(["./native", "1", "2"], cwd=directory).stdout)
    expect(done, "slept 100 times")


def yosys(directory):
    package = Path(os.environ["YOSYS_DIR"])
    call([OPT, package / "yosys.wasm", "--lower-exceptions", "-o", directory / "lowered.wasm"])
    shutil.copytree(package / "share", directory / "share", dirs_exist_ok=True)
    shutil.copy(WORKLOADS / "design.v", directory)
    (directory / "tmp").mkdir(exist_ok=True)
    script = "read_verilog design.v; synth -top top; write_json {}.json"
    engine = [sys.executable, HERE / "engine.py", "--exceptions", "--dir=.", package / "yosys.wasm"]
    call([*engine, "-q", "-p", script.format("original")], cwd=directory)
    wasmi = [os.environ["WASMI"], "--dir=.", "lowered.wasm"]
    call([*wasmi, "-q", "-p", script.format("lowered")], cwd=directory)
    call(["cmp", "original.json", "lowered.json"], cwd=directory)
    done = subprocess.run(
        [*wasmi, "-s", "/dev/null/absent"], cwd=directory, capture_output=True, text=True
    )
    expect(done, "ERROR: Can't open script file")


def drive(program, directory):
    """Has npm's asyncify-wasm run what `program` has rewritten, alone and with Binaryen."""
    flags = ["--target=wasm32", "-nostdlib", "-Wl,--no-entry", "-O0"]
    call(
        [os.environ["NATIVE_CLANG"], *flags, INPUTS / "fetches.c", "-o", directory / "in put.wasm"]
    )
    call(["npm", "install", "--prefix=.", "asyncify-wasm@1.2.1"], cwd=directory)
    shutil.copy(INPUTS / "fetches.mjs", directory)
    variables = WITH_BINARYEN | {"WASMLOWER_CACHE": str(directory / "cache")}
    root = Path(call([program, "--binaryen-root"], env=variables).stdout.strip())
    for command in ([program], [root / "bin/wasm-opt", "-O2"]):
        call([*command, "in put.wasm", "-o", "out.wasm", "--asyncify"], cwd=directory)
        expect(call([NODE, "fetches.mjs", "out.wasm"], cwd=directory), "440")
        (directory / "out.wasm").unlink()


def by_cargo(directory):
    call(
        [
            "cargo",
            "install",
            "--locked",
            "--git",
            ROOT.as_uri(),
            "--root",
            directory,
            "wasmlower-opt",
        ],
        cwd=directory,
    )
    drive(directory / "bin/wasmlower-opt", directory)


def by_pip(directory):
    call([sys.executable, "-m", "venv", "--clear", directory])
    call([directory / "bin/pip", "install", *PACKAGES.glob("*.whl")])
    drive(directory / "bin/wasmlower-opt", directory)


def by_npm(has_binary, directory):
    call(["npm", "install", "--global", "--prefix", directory, *PACKAGES.glob("*.tgz")])
    if not has_binary:
        (binary,) = directory.glob("lib/node_modules/wasmlower-opt/*/wasmlower-opt")
        binary.unlink()
    drive(directory / "bin/wasmlower-opt", directory)


def outside_the_checkout(install, _):
    with TemporaryDirectory(prefix="a package ") as directory:
        install(Path(directory))


def main():
    steps = {"yosys": yosys} | ruby.steps(partial(ruby.on_asyncify, OPT))
    steps |= {f"sqlite {level}": partial(sqlite, level) for level in ("-O0", "-O2")}
    installs = {
        "cargo": by_cargo,
        "pip": by_pip,
        "npm": partial(by_npm, True),
        "npm for WASI": partial(by_npm, False),
    }
    steps |= {
        f"package {name}": partial(outside_the_checkout, step) for name, step in installs.items()
    }
    tests = [suite.Test(name, step) for name, step in steps.items()]
    suite.run("finished_modules", tests, suite.parse_arguments(__doc__))


if __name__ == "__main__":
    main()
