"""The coroutines among lldb's real stack frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import lldb  # type: ignore[import-not-found]

from ..debugger import Activation, Place
from ..frames import RESUME
from ..in_lldb import Lldb, callee_of

MARKS = ("__coro_frame", "__promise")


def output_of(command: str, target: Any) -> str:
    result, interpreter = lldb.SBCommandReturnObject(), target.debugger.GetCommandInterpreter()
    interpreter.HandleCommand(command, lldb.SBExecutionContext(target), result)
    return str(result.GetOutput())


def add_stop_hook(hook: type, target: Any) -> str:
    """Returns the command that deletes it."""
    added = output_of(f"target stop-hook add -P {hook.__module__}.{hook.__name__}", target)
    return "target stop-hook delete " + str(re.findall(r"#(\d+)", added)[0])


def frames_in(frames: Any) -> Iterator[Any]:
    """`frames` is a thread or a list. It is unwound no further than is asked for."""
    found = takewhile(lambda frame: frame.IsValid(), map(frames.GetFrameAtIndex, count()))
    return (frame for frame in found if not frame.IsSynthetic())


def marks_of(frame: Any) -> list[Any]:
    """The variables that only a coroutine has."""
    found = frame.GetFrameBlock().GetVariables(frame, False, True, False, lldb.eNoDynamicValues)
    return [value for value in found if value.name in MARKS]


def activation_of(frame: Any) -> Activation | None:
    """It has no variables, as lldb itself shows those of a real frame."""
    if not (marks := marks_of(frame)):
        return None
    marks.sort(key=lambda value: MARKS.index(value.name))
    addresses = (value.GetLoadAddress() for value in marks)
    address = next((at for at in addresses if at != lldb.LLDB_INVALID_ADDRESS), None)
    if not address and _is_entering(frame):
        address = first_argument(frame)
    line = frame.GetLineEntry()
    place = Place(frame.name or "??", line.GetFileSpec().fullpath or "??", line.GetLine())
    thread = frame.GetThread().GetIndexID()
    return Activation(thread, False, place, address, lambda: iter(()), callee_of(frame))


def first_argument(frame: Any) -> int | None:
    """Right only at the first instruction of a function."""
    register = frame.FindRegister("arg1")
    return int(register.GetValueAsUnsigned()) if register.IsValid() else None


def _is_entering(frame: Any) -> bool:
    """Debug info may not place the frame until the prologue of the resume function is over."""
    is_at_start = frame.GetPCAddress() == frame.GetFunction().GetStartAddress()
    return bool(is_at_start and not frame.IsInlined() and RESUME.search(frame.name or ""))


def calls_of_thread(thread: Any) -> list[Activation]:
    return list(filter(None, map(activation_of, frames_in(thread))))


class QuickLldb(Lldb):
    """For what has to be done at every stop."""

    def __init__(self, context: Any, calls: list[Activation]) -> None:
        super().__init__(context)
        self.calls = calls

    def activations(self) -> Iterator[Activation]:
        return iter(self.calls)
