"""Decides where `coro-next` stops.

All instances of a coroutine share its code, so a breakpoint on the next line is not enough. We set
one on every other line, and learn who has hit it from a breakpoint on the first instruction of the
resume function, whose argument is the frame. A *call* is one run of that function, and it is known
by its thread and its place on the stack. Where the function has been inlined, there is no call, and
only debug info can say whose frame it is.

A coroutine changes the first word of its frame as it finishes, and the second as it is destroyed.
Watchpoints on those end the step before the memory can go to another instance.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, Protocol

from ..awaiters import Awaiters
from ..debugger import Activation, Problem
from ..frames import CLEANUP, DESTROY, RESUME, Frame, Process
from .chains import frame_address
from .shared_code import dispatch_of, does_nothing, fills_frame

MANUAL = """Step to the next line of a coroutine, over any co_await.

    Usage: coro-next [COROUTINE]
    Without COROUTINE, it is the one in the selected frame, or else the nearest that calls it.
    COROUTINE is a suspended one, named as for coro-print.
    If the coroutine finishes, the step goes on in its awaiter."""


class Row(NamedTuple):
    """One of the line table's."""

    address: int
    # In the coroutine itself. For code that is inlined into it, that of the call.
    line: int
    is_inlined: bool
    is_statement: bool


class Code(NamedTuple):
    """One of a coroutine's functions, or a copy that has been inlined elsewhere."""

    # None for a copy.
    entry: int | None
    # The line of the coroutine's declaration, to which clang charges what it adds.
    heading: int
    rows: list[Row]


class Call(NamedTuple):
    thread: int
    # The stack pointer before the call.
    base: int


class Running(NamedTuple):
    """A coroutine in a real stack frame."""

    activation: Activation
    call: Call
    code: Code
    # Where that call returns to.
    caller: int


class Thread(Protocol):
    """A thread that has stopped."""

    pc: int

    def call(self) -> Call: ...
    def first_argument(self) -> int | None:
        """Right only at the first instruction of a function. None on an unknown architecture."""

    def instruction_at(self, address: int) -> tuple[str, int]:
        """Its text and its length."""

    def activations(self) -> Iterable[Activation]:
        """Innermost first."""

    def running(self, activation: Activation) -> Running: ...
    def copies_of(self, function: int) -> list[Code]:
        """The function that starts at an address, and its inlined copies."""

    def process(self) -> Process:
        """As it is now."""


class Stop(NamedTuple):
    """The step is over, or else it is to go on as `sequel`, which has other breakpoints."""

    message: str = ""
    sequel: Step | None = None
    # Whether the coroutine's is the first stack frame that is not inlined. Otherwise it is the
    # first that is a coroutine's.
    is_in_call: bool = False


class Step:
    def __init__(self, line: int, name: str) -> None:
        self.line, self.name = line, name
        self.frame: Frame | None = None
        # The two words at the start of the frame.
        self.header = [0, 0]
        self._call: Call | None = None
        self._has_started = False
        self._entries, self._lines, self.inlined_lines = set[int](), set[int](), set[int]()
        self._headings = set[int]()
        # While the frame is unknown, where to look for it again, and where to give up.
        self._searches, self._caller = set[int](), 0

    @classmethod
    def of_suspended(cls, frame: Frame, thread: Thread, process: Process) -> Step:
        assert frame.suspend
        step = cls(frame.places[-1].line, frame.table.short_name)
        step._follow(frame, thread, process)
        step._has_started = frame.suspend.kind != "init"
        return step

    @classmethod
    def of_running(
        cls, activation: Activation, thread: Thread, process: Process, line: int = 0
    ) -> Step:
        """It is to leave `line`, or else the line that it is on."""
        place, running = activation.place, thread.running(activation)
        if _destroys(activation):
            raise Problem("this coroutine is being destroyed, and will not suspend; use `next`")
        step = cls(line or place.line, place.function)
        step._add(running.code)
        step._call = running.call if running.code.entry else None
        step._has_started = step.line != running.code.heading or bool(RESUME.search(place.function))
        address = frame_address(activation, process)
        # A frame that is being created may still hold what an earlier coroutine has left.
        if address and (RESUME.search(place.function) or process.frame_behind(address)):
            step._follow(process.frame_at(address), thread, process)
        elif running.code.entry:
            # It may be about to allocate the frame.
            step._searches = {row.address for row in running.code.rows}
            step._caller = running.caller
        else:
            raise Problem(f"the frame of `{place.function}` has been optimized out; use `next`")
        return step

    @property
    def breakpoints(self) -> set[int]:
        ends = {self.header[1], self._caller} - {0}
        return self._entries | self._lines | self.inlined_lines | self._searches | ends

    @property
    def idle_breakpoints(self) -> set[int]:
        """Those that only other instances can hit for now."""
        return set() if self._call else self._lines - self._entries

    def at_breakpoint(self, thread: Thread) -> Stop | None:
        """None if the program is to run on."""
        pc = thread.pc
        if self.frame and pc == self.header[1] and thread.first_argument() == self.frame.address:
            return Stop(f"`{self.name}` is being destroyed")
        if pc in self._entries and (stop := self._enter(thread)):
            return stop
        if pc in self.inlined_lines:
            return self._at_inlined_line(thread)
        if pc == self._caller and self._has_returned(thread.call()):
            return Stop(f"`{self.name}` has returned, and its frame cannot be found")
        if (pc in self._lines or pc in self._searches) and thread.call() == self._call:
            if pc in self._lines and self._is_statement(thread):
                return Stop(is_in_call=True)
            return self._search(thread) if self._searches else None
        return None

    def at_watchpoint(self, thread: Thread) -> Stop:
        assert self.frame
        process = thread.process()
        # One that does not suspend at its end destroys itself.
        writer = next(iter(thread.activations()), None)
        is_own_doing = writer and not _destroys(writer) and thread.call() == self._call
        if process.memory.word(self.frame.address) != 0 and not is_own_doing:
            return Stop(f"`{self.name}` has been destroyed")
        message = f"`{self.name}` has finished"
        with suppress(Problem):
            return Stop(message, self._in_awaiter(thread, process))
        return Stop(message)

    def _in_awaiter(self, thread: Thread, process: Process) -> Step | None:
        assert self.frame
        # It has been running since, so it is at no `co_yield`.
        self.frame.suspend = None
        awaiter, doubt = Awaiters(process).of(self.frame)
        if not awaiter or doubt:
            return None
        if not awaiter.activation:
            return Step.of_suspended(awaiter, thread, process)
        for activation in thread.activations():
            if frame_address(activation, process) == awaiter.address:
                return Step.of_running(activation, thread, process)
        return None

    def _follow(self, frame: Frame, thread: Thread, process: Process) -> None:
        if thread.first_argument() is None:
            raise Problem("coro-next does not know how this architecture passes arguments")
        self.frame, self.name = frame, frame.table.short_name
        self.header = process.memory.words(frame.address, 2)
        for code in thread.copies_of(self.header[0]):
            self._add(code)
        suspends = len(frame.table.suspends)
        self._lines -= set(dispatch_of(self.header[0], suspends, thread.instruction_at))

    def _add(self, code: Code) -> None:
        if code.entry:
            self._entries.add(code.entry)
        lines, previous = self._lines if code.entry else self.inlined_lines, 0
        self._headings |= {row.address for row in code.rows if row.line == code.heading}
        # clang leaves some lines without the start of a statement.
        marked = {row.line for row in code.rows if row.is_statement}
        for row in (row for row in code.rows if row.is_statement or row.line not in marked):
            is_new = row.line != previous or (row.is_statement and not row.is_inlined)
            if is_new and row.line not in (0, self.line, code.heading):
                lines.add(row.address)
            previous = row.line

    def _enter(self, thread: Thread) -> Stop | None:
        is_resumed = thread.pc == self.header[0]
        if not (is_resumed and self.frame and thread.first_argument() == self.frame.address):
            # Ours has left that place on the stack to another.
            if thread.call() == self._call:
                self._call = None
            return None
        if self._has_started and not self.frame.table.is_cleared:
            index = thread.process().index_of(self.frame.address, self.frame.table)
            suspend = self.frame.table.suspends.get(index)
            if suspend and suspend.kind == "init":
                return Stop(f"`{self.name}` has been destroyed, and this is another in its place")
        self._call, self._has_started = thread.call(), True
        return None

    def _has_returned(self, current: Call) -> bool:
        own = self._call
        return bool(own and current.thread == own.thread and current.base > own.base)

    def _is_statement(self, thread: Thread) -> bool:
        here = thread.pc, self._headings, thread.instruction_at
        return not does_nothing(*here) and (self._has_started or not fills_frame(*here))

    def _at_inlined_line(self, thread: Thread) -> Stop | None:
        assert self.frame
        activation = next(iter(thread.activations()), None)
        if not activation or not activation.address:
            return Stop(f"note: this may be another `{self.name}`, as its frame cannot be found")
        return Stop() if activation.address in self.frame.extent else None

    def _search(self, thread: Thread) -> Stop | None:
        activation = next(iter(thread.activations()), None)
        if not activation or not activation.address:
            return None
        with suppress(Problem):
            sequel = Step.of_running(activation, thread, thread.process(), self.line)
            return Stop(sequel=sequel) if sequel.frame else None
        return None


def _destroys(activation: Activation) -> bool:
    function = activation.place.function
    return bool(DESTROY.search(function) or CLEANUP.search(function))
