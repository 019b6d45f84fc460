"""Checks that gdb and lldb print the same with and without the script, but for the awaiters."""

import difflib
import re
import subprocess
import sys
from pathlib import Path

from console import SCRIPT, in_gdb, in_lldb

AWAITERS = r"\[awaiter \d|\[synthetic\]"
# gdb leaves this out once a frame filter is enabled.
OURS = re.compile(rf".*({AWAITERS}|^No locals\.$)")
# Addresses and process numbers.
VARYING = re.compile(r"0x[0-9a-f]+|[pP]rocess \d+|LWP \d+")


def printed(command: list[str | Path]) -> list[str]:
    lines = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ).stdout.splitlines()
    return [VARYING.sub("", line) for line in lines]


def main() -> None:
    program, commands = Path(sys.argv[1]), ["b probe_at", "run", *sys.argv[2:]]
    for_gdb = [*commands[:2], "bt -full -hide", *commands[2:]]
    for command in in_gdb("gdb", for_gdb, program, None), in_lldb(commands, program, None):
        without = ["help quit" if str(SCRIPT) in str(word) else word for word in command]
        ours, theirs = printed(command), printed(without)
        ours, theirs = (lines[_first_stop(lines) :] for lines in (ours, theirs))
        kept = [[line for line in lines if not OURS.match(line)] for lines in (theirs, ours)]
        if difference := "\n".join(difflib.unified_diff(*kept, lineterm="")):
            sys.exit(difference)
        print(f"{command[0]}: {sum('[awaiter 1]' in line for line in ours)} with awaiters")


def _first_stop(lines: list[str]) -> int:
    return next(index for index, line in enumerate(lines) if re.search(r"probe_at ?\(line", line))


if __name__ == "__main__":
    main()
