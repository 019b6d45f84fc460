"""The awaiters that a call stack shows after each running coroutine.

A stack has no room for the notes of `coro-backtrace`, so a chain ends before a link that is only a
guess, and a remark says so.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from .. import variables
from ..awaiters import Awaiters
from ..debugger import Activation, Debugger, Place, Problem, Value
from ..frames import RESUME, Frame, Process
from ..table import HIDDEN

# Of a longer chain only the two ends are shown, lest it bury the real frames.
INNERMOST, OUTERMOST = 100, 20


@dataclass(eq=False)
class Awaiter:
    # Counted from 1, over the whole of a thread's stack.
    number: int
    frame: Frame
    process: Process

    @property
    def place(self) -> Place:
        return self.frame.places[-1]

    @property
    def tag(self) -> str:
        is_sure = self.frame.is_surely_alive and not self.process.may_be_running(self.frame.table)
        return f"[awaiter {self.number}{'' if is_sure else ', unconfirmed'}]"

    @property
    def resume_function(self) -> int:
        return self.process.memory.word(self.frame.address)

    @property
    def names(self) -> set[str]:
        """Of the variables around it. Unlike `values`, this runs no pretty-printer."""
        table, suspend = self.frame.table, self.frame.suspend
        scopes = table.scopes_at(suspend) if suspend else []
        return {
            v.name for v in table.variables if v.scope in scopes and not HIDDEN.fullmatch(v.name)
        }

    @cached_property
    def values(self) -> list[Value]:
        return variables.values(self.frame, self.process)


# A line of a call stack: an awaiter, or a remark on those that are not shown.
Entry = Awaiter | str


class Chains:
    """Serves one thread at one stop. It is asked about the innermost call first."""

    def __init__(self, debugger: Debugger) -> None:
        self.process = Process(debugger, walks_heap=False)
        self._links = Awaiters(self.process)
        self._seen = set[Frame]()
        self.awaiters = list[Awaiter]()

    def after(self, call: Activation) -> list[Entry]:
        address = frame_address(call, self.process)
        if not address:
            # Any other of its functions may be creating the frame, which nobody awaits yet.
            is_resumed = RESUME.search(call.place.function)
            return ["[awaiters unknown: this coroutine's frame is lost]"] if is_resumed else []
        try:
            running = self.process.frame_at(address)
        except Problem:
            return []
        entries = list(self._follow(running))
        if len(entries) > 2 * (INNERMOST + OUTERMOST):
            left_out = len(entries) - INNERMOST - OUTERMOST
            entries[INNERMOST:-OUTERMOST] = [f"[{left_out} more awaiters: see coro-backtrace]"]
        return entries

    def _follow(self, frame: Frame) -> Iterator[Entry]:
        while frame not in self._seen:
            self._seen.add(frame)
            awaiter, doubt = self._links.of(frame)
            if doubt:
                yield "[further awaiters are uncertain: see coro-backtrace]"
            # One that is running has a real frame, on this stack or on another.
            if doubt or not awaiter or awaiter.activation or awaiter in self._seen:
                return
            self.awaiters.append(Awaiter(len(self.awaiters) + 1, awaiter, self.process))
            yield self.awaiters[-1]
            frame = awaiter


def frame_address(call: Activation, process: Process) -> int | None:
    """A call whose register has been reused may seem to have the frame of another function."""
    key = call.address, call.place.function
    found = (
        at for other, at in process.activations if (other.address, other.place.function) == key
    )
    return next(found, None)


def numbered(number: int, calls: Iterable[Activation], process: Process) -> Frame:
    """The coroutine that is shown as `[awaiter NUMBER]` on the stack with these calls."""
    chains = Chains(process.debugger)
    for call in calls:
        chains.after(call)
    if not 0 < number <= len(chains.awaiters):
        raise Problem(f"the backtrace of this thread has no awaiter {number}")
    return process.frame_at(chains.awaiters[number - 1].frame.address)
