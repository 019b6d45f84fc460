"""What all code for gdb needs: a command's output, a temporary setting, and a stack's frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import gdb


def output(command: str) -> str:
    return gdb.execute(command, to_string=True)


@contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    old = gdb.parameter(name)
    output(f"set {name} {value}")
    try:
        yield
    finally:
        text = ("on" if old else "off") if isinstance(old, bool) else old or "unlimited"
        output(f"set {name} {text}")


def as_cxx() -> AbstractContextManager[None]:
    """A process is often stopped in libc, whose language does not know C++'s types."""
    return setting("language", "c++")


def in_att_syntax(architecture: gdb.Architecture) -> AbstractContextManager[None]:
    """The one in which we read x86, whichever the user prefers."""
    is_x86 = architecture.name().startswith("i386")
    return setting("disassembly-flavor", "att") if is_x86 else nullcontext()


def addresses_of(location: str) -> list[int]:
    try:
        return [place.pc for place in gdb.decode_line(location)[1] or []]
    except gdb.error:
        return []


def function_block(block: gdb.Block | None) -> gdb.Block | None:
    """That of the innermost function around a block, be it inlined."""
    while block and not block.function:
        block = block.superblock
    return block


def callee_of(frame: gdb.Frame) -> str:
    newer = frame.newer()
    return (newer.name() if newer else None) or ""


def frames_from(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    while frame:
        yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return
