"""Runs real programs through wasmlower-opt, and installs each of its packages."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import suite
from toolchain import Failure, call

HERE = Path(__file__).parent
ROOT, INPUTS = HERE.parents[1], HERE.parent / "opt/Inputs"
WORKLOADS, PACKAGES = ROOT / "bench/workloads", ROOT / "target/packages"
NODE, OPT, BINARYEN = (os.environ[name] for name in ("NODE", "OPT", "WASM_OPT_6"))
WITH_BINARYEN = os.environ | {"WASMLOWER_WASM_OPT": BINARYEN}
# Most of these runs are so short that optimising their code would take longer.
ON_NODE = [NODE, "--no-warnings", "--liftoff-only", ROOT / "bench/wasi.mjs"]
# WASI has no threads, so these wait until the runner gives up on each.
NEEDS_THREADS = {"test_ractor", "test_thread"}
STRESS = """GC.stress = true
fiber = Fiber.new { 3.times { |n| Fiber.yield "#{n}" * 3 } }
words = Array.new(3) { begin raise fiber.resume; rescue => error; error.message.reverse end }
sizes = {}
puts catch(:done) { words.each { |w| sizes[w] = w.size; throw :done, sizes if sizes.size == 3 } }"""
linking = Lock()


def expect(done, text):
    if text not in done.stdout + done.stderr:
        raise Failure(f"it has not printed {text}, but:\n{done.stdout}{done.stderr}")


@cache
def link_ruby(wasm_opt):
    build = Path(os.environ["RUBY_BUILD"])
    (build / "miniruby").unlink(missing_ok=True)
    call(["make", "-C", build, "miniruby", f"WASMOPT={wasm_opt}"], env=WITH_BINARYEN)
    return shutil.move(build / "miniruby", build / f"with-{Path(wasm_opt).name}.wasm")


def ruby(wasm_opt):
    with linking:
        return [*ON_NODE, link_ruby(wasm_opt)]


def ruby_failures(wasm_opt, path, directory):
    """The numbers of the tests in that file which fail."""
    command = ["ruby", path.with_name("runner.rb"), f"--ruby={' '.join(map(str, ruby(wasm_opt)))}"]
    # The runner makes this itself.
    shutil.rmtree(own := directory / Path(wasm_opt).name, ignore_errors=True)
    command += [f"--dir={own}", "--quiet", path]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    verdict = re.search(r"(PASS all|FAIL) \d+.*|No tests, no problem", done.stdout + done.stderr)
    if not verdict:
        raise Failure(f"the runner has no verdict:\n{done.stdout}{done.stderr}")
    print(f"{path.name} with {Path(wasm_opt).name}: {verdict[0]}", file=sys.stderr)
    return set(re.findall(r"^#(\d+) ", done.stdout + done.stderr, re.MULTILINE))


def ruby_file(path, directory):
    ours = ruby_failures(OPT, path, directory)
    if ours and (only_ours := ours - ruby_failures(BINARYEN, path, directory)):
        raise Failure(f"these pass with Binaryen: {sorted(only_ours)}")


def ruby_under_stress(_):
    expect(call([*ruby(OPT), "-e", STRESS]), '{"000"=>3, "111"=>3, "222"=>3}')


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
    steps = {"yosys": yosys, "ruby under GC.stress": ruby_under_stress}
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
    for path in sorted(Path(os.environ["RUBY_SOURCE"], "bootstraptest").glob("test_*.rb")):
        if path.stem not in NEEDS_THREADS:
            steps[f"ruby {path.stem}"] = partial(ruby_file, path)
    tests = [suite.Test(name, step) for name, step in steps.items()]
    suite.run("finished_modules", tests, suite.parse_arguments(__doc__))


if __name__ == "__main__":
    main()
