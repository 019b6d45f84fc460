"""A frame provider, which adds the awaiters to a thread's stack frames. It needs lldb 22.

They come after the last real frame. lldb lets a provider renumber real frames, but then gets those
numbers wrong at the start of inlined code, and an IDE shows the variables of the wrong frame.

While lldb asks a provider for a frame, it holds a lock that any variable of a real frame needs. So
the running coroutines are found earlier, when lldb asks whether the provider applies to the thread.
That happens at every stop, also within a step, so their awaiters are left until they are wanted.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from threading import current_thread, main_thread
from typing import Any, ClassVar

import lldb  # type: ignore[import-not-found]

from ..debugger import Activation
from ..table import shorten
from .chains import Awaiter, Chains, Entry
from .lldb_backtrace import AwaiterFrame, RemarkFrame, TitleFrame
from .lldb_calls import QuickLldb, activation_of, add_stop_hook, frames_in, output_of

# No coroutine is looked for further up a stack, so that steps in a deep recursion stay quick.
MOST_FRAMES = 500
# For lldb to report its threads.
MOST_SECONDS = 30
IS_IDE = not re.fullmatch(r"lldb[-.\d]*", lldb.SBHostOS.GetProgramFileSpec().basename or "")

# The running coroutines, by process and thread.
_calls: dict[tuple[int, int], list[Activation]] = {}
# The threads whose frames we are looking at, which makes lldb ask about them again.
_busy = set[tuple[int, int]]()
_has_handles: dict[str, bool] = {}
_served = list[Any]()


class AwaitersProvider:
    def __init__(self, input_frames: Any, _arguments: Any) -> None:
        self.input_frames, self.thread = input_frames, input_frames.GetThread()
        self._found, self._rest = list[Any](), self._frames()

    @staticmethod
    def get_description() -> str:
        return "the coroutines that await a running one"

    @staticmethod
    def get_priority() -> None:
        return None

    @staticmethod
    def applies_to_thread(thread: Any) -> bool:
        key = _key_of(thread)
        if key in _busy or not _has_coroutines(thread.GetProcess().GetTarget()):
            return False
        _busy.add(key)
        try:
            frames = islice(frames_in(thread), MOST_FRAMES)
            _calls[key] = list(filter(None, map(activation_of, frames)))
        finally:
            _busy.remove(key)
        return bool(_calls[key])

    def get_frame_at_index(self, index: int) -> Any:
        while len(self._found) <= index:
            self._found.append(next(self._rest, None))
        return self._found[index]

    def _frames(self) -> Iterator[Any]:
        """A real frame is given by its index."""
        for index, _ in enumerate(frames_in(self.input_frames)):
            yield index
        functions = set[int]()
        for call in _calls[_key_of(self.thread)]:
            if entries := self._entries_after(call):
                name = shorten(call.place.function.removesuffix(" (.resume)"))
                yield RemarkFrame(len(self._found), f"[the awaiters of {name}]")
            for entry in entries:
                if isinstance(entry, str):
                    yield RemarkFrame(len(self._found), entry)
                    continue
                has_function = entry.resume_function not in functions and self._needs_one(entry)
                if has_function:
                    functions.add(entry.resume_function)
                if has_function and not IS_IDE:
                    yield TitleFrame(len(self._found), entry)
                yield AwaiterFrame(len(self._found), entry, self.thread, has_function)

    def _needs_one(self, awaiter: Awaiter) -> bool:
        """Whether a frame needs a function, with which `bt` prints neither our tag nor parameters.

        Without one, an IDE lists no locals, and `expression` may take a global for a local.
        """
        find = self.thread.GetProcess().GetTarget().FindFirstGlobalVariable
        return IS_IDE or any(find(name).IsValid() for name in awaiter.names)

    def _entries_after(self, call: Activation) -> list[Entry]:
        try:
            return self._chains.after(call)
        # If anything escaped, lldb would silently end the stack here.
        except Exception as problem:
            return [f"[awaiters unknown: {problem}]"]

    @cached_property
    def _chains(self) -> Chains:
        process, calls = self.thread.GetProcess(), list[Activation]()
        for thread in process:
            if _key_of(thread) != _key_of(self.thread):
                # This makes lldb ask whether we apply to it.
                thread.GetFrameAtIndex(0)
            calls += _calls.get(_key_of(thread), [])
        return Chains(QuickLldb(lldb.SBExecutionContext(process), calls))


def _key_of(thread: Any) -> tuple[int, int]:
    return thread.GetProcess().GetUniqueID(), thread.GetIndexID()


def _has_coroutines(target: Any) -> bool:
    for module in target.modules:
        key = f"{module.file.fullpath} {module.GetUUIDString()} {module.GetNumCompileUnits()}"
        if key not in _has_handles:
            _has_handles[key] = module.FindFirstType("coroutine_handle<void>").IsValid()
        if _has_handles[key]:
            return True
    return False


class LaterTargets:
    """A new target inherits stop hooks from lldb's dummy target, but no providers."""

    unhook: ClassVar[str] = ""

    def __init__(self, _target: Any, _arguments: Any, _names: Any) -> None:
        pass

    def handle_stop(self, context: Any, _output: Any) -> bool:
        # lldb then prints where the thread is once more, which other programs are spared.
        if _has_coroutines(context.GetTarget()):
            _serve(context.GetTarget())
            output_of(self.unhook, context.GetTarget())
        return True


def _serve(target: Any) -> None:
    if target not in _served:
        _served.append(target)
        name = f"{__name__}.{AwaitersProvider.__name__}"
        target.RegisterScriptedFrameProvider(name, lldb.SBStructuredData(), lldb.SBError())
        if target.GetProcess().IsValid() and not IS_IDE and current_thread() is main_thread():
            _await_reports(target.GetDebugger())


def _await_reports(debugger: Any) -> None:
    """With a new provider, lldb reports each thread again, from the thread that handles its events.

    That takes two locks in the other order than a command does. So we queue an event that does
    nothing, and let no command start until lldb has come to it.
    """
    interpreter, deadline = debugger.GetCommandInterpreter(), time.monotonic() + MOST_SECONDS
    interpreter.GetBroadcaster().BroadcastEventByType(
        interpreter.eBroadcastBitAsynchronousOutputData
    )
    while debugger.GetListener().PeekAtNextEvent(lldb.SBEvent()) and time.monotonic() < deadline:
        time.sleep(0.005)


def register(debugger: Any) -> None:
    for target in debugger:
        _serve(target)
    if not LaterTargets.unhook:
        LaterTargets.unhook = add_stop_hook(LaterTargets, debugger.GetDummyTarget())
