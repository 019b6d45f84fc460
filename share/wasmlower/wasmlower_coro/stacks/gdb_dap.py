"""Awaiters in gdb's server for the Debug Adapter Protocol, through which IDEs drive it.

That server evaluates in the stack frame that an awaiter has borrowed, where a name means another
coroutine's variable. It offers no hook, so we wrap three of its functions. If a release lacks one
of them, it is shown no awaiters.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any

import gdb

from ..debugger import Problem
from ..gdb_basics import as_cxx
from .chains import Awaiter, Entry
from .expressions import Names
from .gdb_backtrace import AwaitedFrame, AwaiterFrame, AwaitersFilter, RemarkFrame
from .gdb_scope import GdbScope

WRAPPED = ("_evaluate", "_repl", "select_frame")
# The commands that take an expression, with their format.
EVALUATING = re.compile(r"\s*(?:p|print|inspect|output|call|x|ptype|whatis)\b\s*(?:/\w+)?")
LISTING = re.compile(r"\s*i(?:nfo?)?\s+(lo|ar)\w*\s*")


class IdeRemarkFrame(RemarkFrame):
    def address(self) -> int:
        return 0


class IdeAwaiterFrame(AwaiterFrame):
    def address(self) -> int:
        return self.awaiter.resume_function

    def filename(self) -> str:
        source = self.source()
        return source.fullname() if source else self.awaiter.place.file


class IdeAwareFilter(AwaitersFilter):
    _is_wrapped = False

    def insert(self, frame: Any, entries: list[Entry]) -> list[Any]:
        if not _is_asked_by_ide():
            return [AwaitedFrame(frame, entries)]
        self._is_wrapped = self._is_wrapped or _wrap_evaluation()
        if not self._is_wrapped:
            return [frame]
        # An IDE is not sent elided frames, unless it asks for them.
        base = frame.inferior_frame()
        return [
            frame,
            *(
                IdeRemarkFrame(base, e) if isinstance(e, str) else IdeAwaiterFrame(base, e)
                for e in entries
            ),
        ]


def _is_asked_by_ide() -> bool:
    """As opposed to a `bt` in its console."""
    caller: Any = sys._getframe()
    while caller and not caller.f_globals.get("__name__", "").startswith("gdb.dap."):
        caller = caller.f_back
    return bool(caller) and caller.f_globals["__name__"] == "gdb.dap.frames"


def _wrap_evaluation() -> bool:
    server: Any = sys.modules.get("gdb.dap.evaluate")
    frame_for_id = getattr(sys.modules.get("gdb.dap.frames"), "frame_for_id", None)
    if not frame_for_id or not all(hasattr(server, name) for name in WRAPPED):
        return False
    evaluate, run, select = (getattr(server, name) for name in WRAPPED)
    refusal = getattr(server, "DAPException", gdb.GdbError)
    is_bound = False

    def with_names(original: Callable[..., Any], rewrite: Callable[[str, Awaiter], str]) -> Any:
        def wrapper(text: str, frame_id: int | None, *rest: Any) -> Any:
            nonlocal is_bound
            frame = None if frame_id is None else frame_for_id(frame_id)
            if not isinstance(frame, AwaiterFrame):
                return original(text, frame_id, *rest)
            is_bound = True
            try:
                select(frame_id)
                return original(rewrite(text, frame.awaiter), frame_id, *rest)
            except Problem as problem:
                raise refusal(str(problem)) from None
            finally:
                is_bound = False

        return wrapper

    def select_unless_borrowed(frame_id: int) -> None:
        if isinstance(frame_for_id(frame_id), RemarkFrame) and not is_bound:
            raise refusal("this cannot be done in a frame that is not on the stack")
        select(frame_id)

    server._evaluate = with_names(evaluate, _bound_expression)
    server._repl = with_names(run, _bound_command)
    server.select_frame = select_unless_borrowed
    return True


def _bound_expression(expression: str, awaiter: Awaiter) -> str:
    process = awaiter.process
    with as_cxx():
        names = Names(awaiter.frame, awaiter.values, process, GdbScope(process.debugger))
        return names.bind(expression)


def _bound_command(command: str, awaiter: Awaiter) -> str:
    if start := EVALUATING.match(command):
        return f"{start[0]} {_bound_expression(command[start.end() :], awaiter)}"
    if LISTING.fullmatch(command):
        return f"coro-locals {awaiter.frame.address:#x}"
    if command.strip() == "coro-next":
        return f"coro-next {awaiter.frame.address:#x}"
    if re.match(r"\s*(coro-|fiber-|bt\b|backtrace\b|help\b)", command):
        return command
    raise Problem("an awaiter is not on the stack; select a real frame for this command")
