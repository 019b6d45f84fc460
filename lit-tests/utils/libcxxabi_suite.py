"""Runs libc++abi's tests under `portable`."""

import os
import re
from functools import partial
from pathlib import Path

import suite
from gcc_suite import REMOVED_FUNCTIONS, run_portable
from toolchain import Source

# These are for a library that was built without exceptions.
FOR_OTHER_BUILDS = re.compile(r"REQUIRES:.*no-exceptions")
TOO_SLOW_TO_OPTIMIZE = {"catch_multi_level_pointer.pass.cpp"}


def main():
    options = suite.parse_arguments(__doc__)
    llvm = Path(os.environ["LLVM_SOURCE"])
    includes = [
        f"-I{llvm / part}" for part in ("libcxx/test/support", "libcxx/src", "libcxxabi/src")
    ]
    # Some tests include private headers, which need the configuration of their own release.
    includes.append(f"-include{llvm / 'libcxxabi/include/__cxxabi_config.h'}")
    tests = []
    for path in sorted((llvm / "libcxxabi/test").glob("*.pass.cpp")):
        text = path.read_text()
        if FOR_OTHER_BUILDS.search(text) or ".compile." in path.name:
            continue
        standard = "c++14" if re.search(r"REQUIRES:.*c\+\+14", text) else "c++20"
        sources = [Source(path, (f"-std={standard}", *REMOVED_FUNCTIONS, *includes))]
        for level in "0" if path.name in TOO_SLOW_TO_OPTIMIZE else "02":
            tests.append(
                suite.Test(f"{path.name} -O{level}", partial(run_portable, sources, level))
            )
    suite.run("libcxxabi", tests, options)


if __name__ == "__main__":
    main()
