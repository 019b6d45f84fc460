"""Checks that correct programs draw no warning: Boost.Fiber's examples, and mimalloc on fibers.

Each is compiled again with a mistake added, to show that the warnings were on.
"""

import os
from functools import partial
from pathlib import Path

import suite
from toolchain import Failure, call

CONFIG = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower/fibers.cfg"
# They need a GPU, or a build of Boost that Debian does not make.
LEFT_OUT = {"cuda", "hip", "numa", "segmented_stack.cpp"}
# They include a header that does not compile in Boost 1.74.
LEFT_OUT |= {"autoecho.cpp", "exchange.cpp", "server.cpp"}

MISTAKE = """
#include <pthread.h>
#ifdef MISTAKE
void mistake(pthread_mutex_t *mutex) { pthread_mutex_lock(mutex); SUSPEND; }
#endif
"""
ALLOCATING_FIBER = """
#include <ucontext.h>
#ifdef MARKED
__attribute__((user_fiber_suspendpoint)) void yield(void);
#define SUSPEND yield()
#else
extern ucontext_t own, scheduler;
#define SUSPEND swapcontext(&own, &scheduler)
#endif
void fiber(void) { void *block = mi_malloc(8); SUSPEND; mi_free(mi_realloc(block, 99)); }
"""


def check(source, addition, flags, directory):
    path = directory / source.name
    path.write_text(f'#include "{source}"\n{addition}\n{MISTAKE}')
    command = [*flags, f"--config={CONFIG}", "-gline-tables-only", "-S", "-emit-llvm", path]
    command += ["-o", os.devnull]
    if "fiber-suspend-split" in (printed := call(command).stderr):
        raise Failure(printed)
    if "[held-lock]" not in call([*command, "-DMISTAKE"]).stderr:
        raise Failure("a mistake drew no warning")


def main():
    options = suite.parse_arguments(__doc__)
    examples = Path(os.environ["BOOST_SOURCE"]) / "libs/fiber/examples"
    mimalloc = Path(os.environ["MIMALLOC_SOURCE"])
    yielding = "#include <boost/fiber/all.hpp>\n#define SUSPEND boost::this_fiber::yield()"
    checks = {
        str(path.relative_to(examples)): (path, yielding, ["clang++", "-std=c++17"])
        for path in sorted(examples.rglob("*.cpp"))
        if not LEFT_OUT & set(path.parts)
    }
    for mark in ("-DMARKED", "-UMARKED"):
        flags = ["clang", mark, f"-I{mimalloc}/include"]
        checks[f"mimalloc {mark}"] = (mimalloc / "src/static.c", ALLOCATING_FIBER, flags)
    tests = [suite.Test(name, partial(check, *arguments)) for name, arguments in checks.items()]
    suite.run("fiber_warnings", tests, options)


if __name__ == "__main__":
    main()
