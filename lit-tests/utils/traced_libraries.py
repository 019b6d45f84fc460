"""Checks the traces of a program on each of four libraries, which are unchanged."""

import os
from functools import partial
from pathlib import Path

import suite
from async_traces import CLANG, INPUTS, check
from coroutine_libraries import build_qcoro
from toolchain import call


def asio(_):
    return [f"-I{os.environ['ASIO_SOURCE']}/include"]


def qcoro(directory):
    return build_qcoro(directory, *CLANG[1:])


def cobalt(_):
    libraries = Path(os.environ["COBALT_SOURCE"], "libs")
    files = ["channel", "error", "this_thread", "detail/exception", "detail/util"]
    headers = [f"-I{path}" for path in libraries.glob("*/include")]
    return [*headers, *(libraries / f"cobalt/src/{name}.cpp" for name in files)]


def drogon(directory):
    root = Path(os.environ["TRANTOR_SOURCE"])
    (directory / "trantor").mkdir(exist_ok=True)
    (directory / "trantor/exports.h").write_text("#define TRANTOR_EXPORT\n")
    folders = ["", "trantor/net", "trantor/net/inner", "trantor/utils"]
    files = ["net/EventLoop", "net/Channel", "net/inner/Poller", "net/inner/poller/EpollPoller"]
    files += ["net/inner/Timer", "net/inner/TimerQueue", "utils/Logger", "utils/LogStream"]
    return [
        *(f"-I{root / folder}" for folder in folders),
        *(f"-I{path}" for path in (directory, Path(os.environ["DROGON_SOURCE"], "lib/inc"))),
        *(root / f"trantor/{name}.cc" for name in [*files, "utils/Date"]),
    ]


def run(library, level, directory):
    source, program = INPUTS / f"libraries/{library.__name__}.cpp", directory.resolve() / "program"
    sources = [source, INPUTS / "probe.cpp"]
    call([*CLANG, level, *sources, *library(directory), "-Wl,-z,now", "-o", program])
    print(source.stem, level, dict(check(source, program, steps=level != "-O0")), flush=True)


def main():
    options = suite.parse_arguments(__doc__)
    tests = [
        suite.Test(f"{library.__name__} {level}", partial(run, library, level))
        for library in (asio, qcoro, cobalt, drogon)
        for level in ("-O2", "-O0")
    ]
    suite.run("traced_libraries", tests, options)


if __name__ == "__main__":
    main()
