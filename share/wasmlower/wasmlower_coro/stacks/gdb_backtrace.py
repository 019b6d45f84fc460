"""A frame filter, which adds the awaiters to gdb's backtrace."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import gdb
import gdb.FrameDecorator
from gdb.FrameDecorator import FrameDecorator

from ..debugger import Activation, Problem, Value
from ..gdb_basics import frames_from
from ..in_gdb import GdbType
from ..variables import GONE
from .chains import Awaiter, Chains, Entry
from .gdb_calls import QuickGdb, activation_of, calls_of_process, marks_of

# A deeper stack is searched only if the program has coroutines, so that `bt 3` stays quick.
SHALLOW = 200
IS_DECORATOR_FAULTY = not hasattr(gdb.FrameDecorator, "DAPFrameDecorator")
HANDLES = [f"std::{space}coroutine_handle<void>" for space in ("", "__n4861::", "__1::")]


class Name(str):
    """gdb's backtrace takes a string for a symbol, while its DAP server reads these."""

    @property
    def name(self) -> str:
        return str(self)

    print_name = name


class Variable(NamedTuple):
    shown: Value
    awaiter: Awaiter

    def symbol(self) -> Name:
        return Name(self.shown.name)

    def value(self) -> gdb.Value:
        subject, declared = self.shown.object, self.awaiter.frame.table.variables
        if subject:
            value: gdb.Value = self.awaiter.process.debugger.value_of(subject)
            return value
        types = [v.type for v in declared if v.name == self.shown.name]
        if self.shown.text == GONE and len(types) == 1 and isinstance(types[0], GdbType):
            return types[0].declared.optimized_out()
        if self.shown.text == GONE:
            return gdb.lookup_type("int").optimized_out()
        # A script cannot make a value of which only a part is optimized out.
        return gdb.Value(self.shown.text)


class RemarkFrame(FrameDecorator):
    """A line that is no stack frame. gdb requires it to borrow one."""

    def __init__(self, base: gdb.Frame, text: str) -> None:
        super().__init__(base)
        self.text = text

    def function(self) -> str:
        return self.text

    def address(self) -> int | None:
        return None

    def filename(self) -> Any:
        return None

    def line(self) -> int | None:
        return None

    def frame_args(self) -> Any:
        return None

    def frame_locals(self) -> Any:
        return None


class AwaiterFrame(RemarkFrame):
    def __init__(self, base: gdb.Frame, awaiter: Awaiter) -> None:
        super().__init__(base, f"{awaiter.tag} {awaiter.frame.table.short_name}")
        self.awaiter = awaiter

    def filename(self) -> str:
        source = self.source()
        return source.filename if source else self.awaiter.place.file

    def source(self) -> gdb.Symtab | None:
        """The table's own path may be relative to a directory that it does not name."""
        own = gdb.find_pc_line(self.awaiter.resume_function).symtab
        return (
            own if own and Path(own.filename).name == Path(self.awaiter.place.file).name else None
        )

    def line(self) -> int:
        return self.awaiter.place.line

    def frame_args(self) -> Any:
        return [Variable(v, self.awaiter) for v in self.awaiter.values if v.is_parameter]

    def frame_locals(self) -> Any:
        return [Variable(v, self.awaiter) for v in self.awaiter.values if not v.is_parameter]


class MendedFrame(FrameDecorator):
    """gdb 13's own decorator spells names differently from `bt`, and gives an inlined function
    the locals of its caller too."""

    def function(self) -> Any:
        return self.inferior_frame().name() or super().function()

    def frame_locals(self) -> Any:
        if (found := super().frame_locals()) is None:
            return None
        own, block = set[tuple[str, int]](), self.inferior_frame().block()
        while True:
            own |= set(map(_key_of, block))
            if block.function or not block.superblock:
                return [v for v in found if _key_of(v.symbol()) in own]
            block = block.superblock


def _key_of(symbol: Any) -> tuple[str, int]:
    """In gdb 13, no two objects for one symbol are equal."""
    return symbol.name, symbol.line


class AwaitedFrame(FrameDecorator):
    """As its elided frames, awaiters take no numbers, so `frame N` keeps its meaning."""

    def __init__(self, base: Any, entries: list[Entry]) -> None:
        super().__init__(base)
        self.entries = entries

    def elided(self) -> Any:
        frame = self.inferior_frame()
        ours = [
            RemarkFrame(frame, entry) if isinstance(entry, str) else AwaiterFrame(frame, entry)
            for entry in self.entries
        ]
        return [*(super().elided() or []), *ours]


class AwaitersFilter:
    name, priority = "awaiters", 100

    def __init__(self) -> None:
        self._is_wanted = True
        self._calls: dict[int, list[Activation]] = {}
        self._entries: dict[int, list[Entry]] = {}
        events = gdb.events
        for event in (events.stop, events.cont, events.exited, events.new_objfile):
            event.connect(self._forget)
        events.inferior_call.connect(self._forget)

    @property
    def enabled(self) -> bool:
        """gdb asks before each backtrace, and prints it more slowly if any filter is enabled.

        All the work is done here, as looking at other threads would invalidate the frames that gdb
        is printing.
        """
        self._entries = {}
        if not self._is_wanted or not gdb.selected_thread():
            return self._is_wanted
        with suppress(gdb.error):
            if _may_have_coroutine():
                self._find_entries()
                return True
        return False

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, frames: Iterable[Any]) -> Iterator[Any]:
        entries = self._entries
        for frame in frames:
            if IS_DECORATOR_FAULTY and type(frame) is FrameDecorator:
                frame = MendedFrame(frame)
            found = entries.get(frame.inferior_frame().level())
            yield from self.insert(frame, found) if found else [frame]

    def insert(self, frame: Any, entries: list[Entry]) -> list[Any]:
        return [AwaitedFrame(frame, entries)]

    def _find_entries(self) -> None:
        frames = frames_from(gdb.newest_frame())
        own = {frame.level(): call for frame in frames if (call := activation_of(frame))}
        if not own:
            return
        # Otherwise `thread apply all bt` would unwind every stack once for each thread.
        inferior = gdb.selected_inferior().num
        if inferior not in self._calls:
            self._calls[inferior] = calls_of_process()
        try:
            chains = Chains(QuickGdb([*own.values(), *self._calls[inferior]]))
            self._entries = {level: chains.after(call) for level, call in own.items()}
        except (Problem, gdb.error) as problem:
            self._entries = {min(own): [f"[awaiters unknown: {problem}]"]}

    def _forget(self, _event: object) -> None:
        self._calls.clear()


def _may_have_coroutine() -> bool:
    frames = frames_from(gdb.newest_frame())
    if any(map(marks_of, islice(frames, SHALLOW))):
        return True
    return next(frames, None) is not None and any(map(_is_type, HANDLES))


def _is_type(name: str) -> bool:
    return bool(gdb.lookup_static_symbol(name, gdb.SYMBOL_STRUCT_DOMAIN)) or bool(
        gdb.lookup_global_symbol(name, gdb.SYMBOL_STRUCT_DOMAIN)
    )
