#!/usr/bin/env python3
"""Runs a program that was compiled with async-trace.cfg, and writes where its CPU time went.

Each sample is charged to the running function, its callers and their awaiters. The output is folded
stacks in microseconds, which speedscope, inferno and flamegraph.pl draw as a flame graph.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple, NoReturn

SAMPLER = Path(__file__).resolve().parents[1] / "lib/async-trace/sampler.so"
# The build fills this in.
LLVM_PREFIX = "@llvm_prefix@"
LONGEST_MESSAGE = 1 << 16


class Frame(NamedTuple):
    file: str
    offset: int


# Innermost first.
Stack = tuple[Frame, ...]


def fail(message: str) -> NoReturn:
    sys.exit(f"wasmlower-profile: error: {message}")


def decode(message: bytes) -> tuple[Stack, int]:
    """runtime/async_trace/sampler.c defines the format."""
    *fields, weight, _ = os.fsdecode(message).split("\0")
    frames = list[Frame]()
    for file, offset in zip(fields[::2], fields[1::2], strict=True):
        frames.append(Frame(file or frames[-1].file, int(offset, 16)))
    return tuple(frames), int(weight, 16)


def record(command: list[str], frequency: int, directory: Path) -> tuple[Counter[Stack], int]:
    """Returns the samples, and the program's exit status."""
    # LD_PRELOAD cannot name a path that has a space or a colon.
    (directory / SAMPLER.name).symlink_to(SAMPLER)
    variables = os.environ | {
        "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {directory / SAMPLER.name}",
        "WASMLOWER_PROFILE_SOCKET": str(directory / "socket"),
        "WASMLOWER_PROFILE_INTERVAL": str(10**9 // frequency),
    }
    samples = Counter[Stack]()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(str(directory / "socket"))
        receiver.settimeout(0.1)
        program = subprocess.Popen(command, env=variables, close_fds=False)
        # A terminal sends this to the program too.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: program.terminate())
        # The kernel queues only a few messages, so those of a program that has ended are soon read.
        remaining = 1024
        while remaining:
            has_ended = program.poll() is not None
            try:
                stack, weight = decode(receiver.recv(LONGEST_MESSAGE))
                samples[stack] += weight
                remaining -= has_ended
            except TimeoutError:
                remaining *= not has_ended
    return samples, program.returncode


def symbolize(frames: set[Frame], symbolizer: str, with_lines: bool) -> dict[Frame, list[str]]:
    """The names of the functions at each frame, with those inlined there first."""
    names = dict[Frame, list[str]]()
    for file in {frame.file for frame in frames}:
        own = [frame for frame in frames if frame.file == file]
        answers = ["{}"] * len(own)
        if Path(file).is_file():
            command = [symbolizer, "--output-style=JSON", f"--obj={file}"]
            queries = "".join(f"{frame.offset}\n" for frame in own)
            printed = subprocess.check_output(command, input=queries.encode())
            answers = printed.decode(errors="replace").split("\n")[:-1]
        for frame, answer in zip(own, answers, strict=True):
            names[frame] = [
                # All the parts of a coroutine get its own name.
                symbol["FunctionName"].partition(" (.")[0]
                + (f" {Path(symbol['FileName']).name}:{symbol['Line']}" if with_lines else "")
                for symbol in json.loads(answer).get("Symbol", [])
                if symbol["FunctionName"]
            ] or [f"[{Path(file).name}]"]
    return names


def fold(samples: Counter[Stack], names: dict[Frame, list[str]]) -> str:
    folded = Counter[str]()
    for stack, weight in samples.items():
        functions = [name.replace(";", ":") for frame in stack for name in names[frame]]
        folded[";".join(reversed(functions)) or "[unknown]"] += weight
    return "".join(f"{stack} {weight // 1000}\n" for stack, weight in sorted(folded.items()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="wasmlower-profile", description=__doc__)
    parser.add_argument("-o", dest="output", default="profile.folded", help="default: %(default)s")
    parser.add_argument("--frequency", type=int, default=250, help="samples per second of CPU time")
    parser.add_argument("--lines", action="store_true", help="add the file and line to each name")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not 1 <= options.frequency <= 10_000:
        parser.error("the frequency must be from 1 to 10000")
    return options


def main() -> None:
    options = parse_arguments()
    path = os.pathsep.join([f"{LLVM_PREFIX}/bin", os.environ.get("PATH", "")])
    symbolizer = shutil.which("llvm-symbolizer", path=path) or fail("install llvm-symbolizer")
    # This fails before a long run if the output cannot be written, and leaves an old one whole.
    with open(options.output, "a"), tempfile.TemporaryDirectory(dir="/tmp") as directory:
        command = [options.program, *options.arguments]
        samples, status = record(command, options.frequency, Path(directory))
    if status < 0 and -status not in (signal.SIGINT, signal.SIGTERM):
        print(f"wasmlower-profile: the program died of signal {-status}", file=sys.stderr)
    if not samples:
        fail("there are no samples; the program must be linked dynamically, and must use the CPU")
    frames = {frame for stack in samples for frame in stack}
    if all(frame.file == "?" for frame in frames):
        fail("the samples name no file; run the program on glibc 2.35 or later")
    text = fold(samples, symbolize(frames, symbolizer, options.lines))
    Path(options.output).write_text(text, encoding="utf-8", errors="replace")
    seconds = f"{samples.total() / 1e9:.2f} s of CPU time"
    print(f"wasmlower-profile: wrote {seconds} to {options.output}", file=sys.stderr)
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        fail(str(error))
