"""Runs Ruby's `bootstraptest` on a build of Ruby, beside one with Binaryen's Asyncify."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from threading import Lock

from toolchain import Failure, call, expect

ROOT, NODE, BINARYEN = Path(__file__).parents[2], os.environ["NODE"], os.environ["WASM_OPT_6"]
# Most of these runs are so short that optimising their code would take longer.
ON_NODE = [NODE, "--no-warnings", "--liftoff-only", ROOT / "bench/wasi.mjs"]
# The runner takes only a signal for a crash, so a trap must raise one. So does the limit on a
# test's time, which some would exceed by hours when each allocation runs the collector.
LIMITED = [shutil.which("prlimit"), "--cpu=30", "--core=0"]
FOR_RUNNER = [*LIMITED, NODE, "--abort-on-uncaught-exception", *ON_NODE[1:]]
# WASI has no threads, so these wait until the runner gives up on each.
NEEDS_THREADS = {"test_ractor", "test_thread"}
STRESS = """GC.stress = true
fiber = Fiber.new { 3.times { |n| Fiber.yield "#{n}" * 3 } }
words = Array.new(3) { begin raise fiber.resume; rescue => error; error.message.reverse end }
sizes = {}
puts catch(:done) { words.each { |w| sizes[w] = w.size; throw :done, sizes if sizes.size == 3 } }"""
linking = Lock()


@cache
def link(wasm_opt):
    build = Path(os.environ["RUBY_BUILD"])
    (build / "miniruby").unlink(missing_ok=True)
    variables = os.environ | {"WASMLOWER_WASM_OPT": BINARYEN}
    call(["make", "-C", build, "miniruby", f"WASMOPT={wasm_opt}"], env=variables)
    return shutil.move(build / "miniruby", build / f"with-{Path(wasm_opt).name}.wasm")


def on_asyncify(wasm_opt):
    """Returns the module of the unchanged sources."""
    with linking:
        return link(wasm_opt)


def failures(module, path, options, directory):
    """The numbers of the tests in that file which fail."""
    command = ["ruby", path.with_name("runner.rb"), *options]
    command.append(f"--ruby={' '.join(map(str, [*FOR_RUNNER, module]))}")
    # The runner makes this itself.
    shutil.rmtree(own := directory / Path(module).stem, ignore_errors=True)
    command += [f"--dir={own}", "--quiet", path]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    verdict = re.search(r"(PASS all|FAIL) \d+.*|No tests, no problem", done.stdout + done.stderr)
    if not verdict:
        raise Failure(f"the runner has no verdict:\n{done.stdout}{done.stderr}")
    print(path.name, *options, f"on {Path(module).name}: {verdict[0]}", file=sys.stderr)
    return set(re.findall(r"^#(\d+) ", done.stdout + done.stderr, re.MULTILINE))


def compare(build, path, options, directory):
    ours = failures(build(), path, options, directory)
    if ours and (only_ours := ours - failures(on_asyncify(BINARYEN), path, options, directory)):
        raise Failure(f"these pass with Binaryen: {sorted(only_ours)}")


def under_stress(build, _):
    expect(call([*ON_NODE, build(), "-e", STRESS]), '{"000"=>3, "111"=>3, "222"=>3}')


def steps(build, modes=((),)):
    """`build` returns the module under test. Each mode is a list of options for the runner."""
    paths = sorted(Path(os.environ["RUBY_SOURCE"], "bootstraptest").glob("test_*.rb"))
    files = {
        " ".join(["ruby", path.stem, *options]): partial(compare, build, path, options)
        for options in modes
        for path in paths
        if path.stem not in NEEDS_THREADS
    }
    return {"ruby under GC.stress": partial(under_stress, build)} | files
