"""Runs Emscripten's tests of the main loop, JSPI, Asyncify and fibers, through its own runner.

They are built with -fexceptions, so that their C++ has calls for the plugin to guard.
"""

import os
import re
import shlex
import sys
from functools import partial
from pathlib import Path
from threading import Lock

import suite
from toolchain import Failure, call

SUBJECT = re.compile(r"async(ify|_)|jspi|fiber|main_loop|promise_await|scan_registers")
# These would first rebuild the system's libraries for threads or dynamic linking.
OTHER_LIBRARIES = re.compile(r"pthread|thread_|worker|dlfcn|dlopen|_module|tsgen|dylink")
# With exceptions on, even a C program needs the C++ runtime.
EXCEPTIONS = ["-fexceptions", "-sDEFAULT_TO_CXX", "-Wno-unused-command-line-argument"]
# The package has an older Binaryen than emcc expects, and the runner makes each warning an error.
PACKAGING = ["-Wno-version-check"]
LIST_TESTS = """
import test_core, test_other
for group in test_core.core2, test_other.other:
    print(*(f"{group.__name__}.{name}" for name in dir(group) if name.startswith("test_")))
"""
# The runner works in one directory of its own.
runner_is_free = Lock()


def node_for_jspi(directory):
    """The runner tries JSPI only on a `canary`, with flags that Node.js has since dropped."""
    script = directory.resolve() / "node-canary"
    directory.mkdir(parents=True, exist_ok=True)
    script.write_text(
        "#!/usr/bin/env bash\n"
        'for word; do [[ $word == --experimental-wasm-* ]] || kept+=("$word"); done\n'
        f'exec {shlex.quote(os.environ["NODE"])} "${{kept[@]}}"\n'
    )
    script.chmod(0o755)
    return script


def run_test(root, name, environment, flags, _):
    environment = environment | {"EMCC_CFLAGS": shlex.join([*EXCEPTIONS, *PACKAGING, *flags])}
    with runner_is_free:
        done = call([sys.executable, root / "test/runner.py", name], env=environment, timeout=1200)
    if "skipped" in done.stderr:
        raise Failure("the runner skipped it")


def main():
    options = suite.parse_arguments(__doc__)
    config = Path(os.environ["EMCC"]).with_name("em-config")
    root = Path(call([config, "EMSCRIPTEN_ROOT"]).stdout.strip())
    environment = os.environ | {"EM_NODE_JS": str(node_for_jspi(options.directory))}
    environment |= {"PYTHONPATH": f"{root}:{root / 'test'}", "EMTEST_CORES": "1"}
    names = call([sys.executable, "-c", LIST_TESTS], env=environment).stdout.split()
    ours = [f"-fpass-plugin={os.environ['EMSCRIPTEN_PLUGIN']}"]
    tests = [
        suite.Test(
            name, *(partial(run_test, root, name, environment, flags) for flags in (ours, []))
        )
        for name in names
        if SUBJECT.search(name) and not OTHER_LIBRARIES.search(name)
    ]
    suite.run("emscripten_host", tests, options)


if __name__ == "__main__":
    main()
