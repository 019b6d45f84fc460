"""The coroutine that a command's operand names."""

from __future__ import annotations

from collections.abc import Iterable

from .. import search
from ..debugger import Activation, Problem
from ..frames import Frame, Process
from . import chains

# A decimal number with more digits is an address.
MOST_DIGITS = 6


def suspended(operand: str, calls: Iterable[Activation], process: Process) -> Frame:
    """`operand` numbers an awaiter on the stack with these calls, or is as for coro-locals."""
    if operand.isdecimal() and len(operand) <= MOST_DIGITS:
        return chains.numbered(int(operand), calls, process)
    frame = search.frame_of(process.debugger.evaluate(operand), process)
    if frame.activation:
        thread = frame.activation.thread
        raise Problem(f"this coroutine is running, in thread {thread}; select its stack frame")
    return frame


def split(arguments: str) -> tuple[str, str]:
    """The first word, which may have spaces within brackets, and the rest."""
    depth = 0
    for index, character in enumerate(arguments):
        depth += (character in "([") - (character in ")]")
        if character.isspace() and depth == 0:
            return arguments[:index], arguments[index:].strip()
    return arguments, ""
