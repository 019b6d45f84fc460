"""The coroutines among gdb's stack frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import gdb

from ..debugger import Activation, Place
from ..frames import RESUME
from ..gdb_basics import callee_of, frames_from, function_block
from ..in_gdb import Gdb

MARKS = ("__promise", "__coro_frame")
# The register of a function's first argument, by the start of the architecture's name.
FIRST_ARGUMENTS = {"i386:x86-64": "rdi", "aarch64": "x0", "riscv": "a0", "arm": "r0"}


def marks_of(frame: gdb.Frame) -> list[gdb.Symbol]:
    """The variables that only a coroutine has."""
    try:
        block = function_block(frame.block())
    except RuntimeError:
        return []
    return [symbol for symbol in block or [] if symbol.name in MARKS]


def activation_of(frame: gdb.Frame) -> Activation | None:
    """It has no variables, as gdb itself shows those of a real frame."""
    if not (marks := marks_of(frame)):
        return None
    address = None
    for symbol in sorted(marks, key=lambda symbol: MARKS.index(symbol.name)):
        with suppress(gdb.error):
            address = int(symbol.value(frame).address or 0) or address
    if not address and _is_entering(frame):
        address = first_argument(frame)
    line = frame.find_sal()
    place = Place(frame.name() or "??", line.symtab.filename if line.symtab else "??", line.line)
    thread = gdb.selected_thread().num
    return Activation(thread, False, place, address, lambda: iter(()), callee_of(frame))


def first_argument(frame: gdb.Frame) -> int | None:
    """Right only at the first instruction of a function."""
    for start, register in FIRST_ARGUMENTS.items():
        if frame.architecture().name().startswith(start):
            return int(frame.read_register(register))
    return None


def _is_entering(frame: gdb.Frame) -> bool:
    """Debug info may not place the frame until the prologue of the resume function is over."""
    block = function_block(frame.block())
    is_at_start = block and block.start == frame.pc() and frame.type() == gdb.NORMAL_FRAME
    return bool(is_at_start and RESUME.search(frame.name() or ""))


def calls_of_thread() -> list[Activation]:
    return list(filter(None, map(activation_of, frames_from(gdb.newest_frame()))))


def calls_of_process() -> list[Activation]:
    """Of the threads that are stopped."""
    selected, frame = gdb.selected_thread(), gdb.selected_frame()
    calls = calls_of_thread()
    others = [t for t in selected.inferior.threads() if t != selected and not t.is_running()]
    try:
        for thread in others:
            with suppress(gdb.error):
                thread.switch()
                calls += calls_of_thread()
    finally:
        if others:
            selected.switch()
            frame.select()
    return calls


class QuickGdb(Gdb):
    """For what has to be done at every stop."""

    def __init__(self, calls: list[Activation]) -> None:
        super().__init__()
        self.calls = calls

    def activations(self) -> Iterator[Activation]:
        return iter(self.calls)
