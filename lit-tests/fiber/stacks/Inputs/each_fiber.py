"""In gdb or lldb, prints the full backtrace of each address that `fiber-list` gives."""

import re
import sys
from collections.abc import Callable
from typing import Any


def show(run: Callable[[str], str]) -> None:
    listing = run("fiber-list -all")
    for noun, addresses in re.findall(r"(?m)^\d+ ([a-z ]+) at (0x.*):$", listing):
        for address in addresses.split(", "):
            print(f"<fiber {noun}\n{run(f'fiber-backtrace -full {address}')}fiber>")
    print(f"<listed>\n{listing}", flush=True)


def __lldb_init_module(debugger: Any, _: object) -> None:
    def run(command: str) -> str:
        result = sys.modules["lldb"].SBCommandReturnObject()
        debugger.GetCommandInterpreter().HandleCommand(command, result)
        assert result.Succeeded(), result.GetError()
        return str(result.GetOutput())

    show(run)


if "gdb" in sys.modules:
    show(lambda command: sys.modules["gdb"].execute(command, to_string=True))
