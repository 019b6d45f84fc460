"""Finds the coroutine that waits for another.

A library keeps that *continuation* in the promise, under any name, and often beside pointers to
other coroutines, such as a child or the root of the chain. So we look at both ends. The promise
must lead to the continuation, and the awaiter at which that is suspended must lead back.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from . import formula, search, variables
from .debugger import Kind, Object, Problem
from .frames import Frame, Imitation, NoCoroutine, NoTable, Process
from .pointers import Slot, slots_of
from .table import Table

# A field with such a name is believed even if nothing leads back.
USUAL_NAMES = re.compile(r"contin|parent|caller|await|waiter", re.IGNORECASE)
# How many words are read of an object whose size is unknown, and of any awaiter.
FEW_WORDS, MOST_WORDS = 4, 64
# How many are read of the part of an awaiter to which the children of a join report.
STATE_WORDS = 16
# How far before an object the start of the frame around it is looked for.
MOST_WORDS_OF_FRAME = 512
# Some libraries keep flags in the low bits of a handle.
FLAGS = 3

Rule = Callable[[Object, Process], "Object | int | None"]
_rules: list[tuple[re.Pattern[str], Rule]] = []


def add_rule(promise_type: str, continuation: Callable[[Any], Any]) -> None:
    """Says how to find the continuation of each promise whose type matches a regular expression.

    `continuation` gets the promise as a `gdb.Value` or an `lldb.SBValue`. It returns None, an
    address, or a value that `coro-backtrace` would take. The latest rule that matches applies.
    """

    def rule(promise: Object, process: Process) -> Object | int | None:
        try:
            found = continuation(process.debugger.value_of(promise))
            is_plain = found is None or isinstance(found, int)
            return found if is_plain else process.debugger.object_of(found)
        except Exception as error:
            raise Problem(f"the rule for `{promise_type}` failed: {error!r}") from error

    _rules.insert(0, (re.compile(promise_type), rule))


def add_path_rule(promise_type: str, path: str) -> None:
    """The continuation is at a path of fields such as `state.waiter`, which may pass pointers."""

    def rule(subject: Object, process: Process) -> Object | None:
        for name in re.split(r"\.|->", path):
            if subject.type.kind in (Kind.POINTER, Kind.REFERENCE):
                subject = Object(subject.type.target(), process.memory.word(subject.address or 0))
            if not subject.address:
                return None
            subject = _member(subject, name)
        return subject

    _rules.insert(0, (re.compile(promise_type), rule))


def _member(subject: Object, name: str) -> Object:
    pending = [subject]
    while pending:
        holder = pending.pop()
        for field in holder.type.fields():
            member = Object(field.type, (holder.address or 0) + field.bit_offset // 8)
            if field.name == name:
                return member
            if not field.name:
                pending.append(member)
    raise Problem(f"`{subject.type.name}` has no field `{name}`; correct the coro-rule")


class Link(NamedTuple):
    awaiter: Frame | None
    # Why the awaiter is uncertain, or cannot be shown.
    note: str = ""


def follow(first: Frame, link_of: Callable[[Frame], Link]) -> Iterator[Frame]:
    """A coroutine and its awaiters. It ends where a cycle would repeat."""
    frame: Frame | None = first
    seen = set[Frame]()
    while frame and frame not in seen:
        seen.add(frame)
        yield frame
        frame = link_of(frame).awaiter


class Awaiters:
    def __init__(self, process: Process) -> None:
        self.process, self.memory = process, process.memory
        self._link = cache(self._find)
        self.of = cache(self._find_with_doubts)
        self._rule = cache(self._find_rule)
        self._slots = cache(self._find_slots)
        self._handles = cache(self._find_handles)
        self._slots_of = cache(slots_of)
        self._parameter_words = cache(self._find_parameter_words)
        self._around = cache(self._find_frame_around)

    def _find_rule(self, table: Table) -> Rule | None:
        name = table.promise.name if table.promise else ""
        return next((rule for pattern, rule in _rules if name and pattern.search(name)), None)

    def _find_slots(self, table: Table) -> list[Slot]:
        slots = slots_of(table.promise, self.memory.word_size) if table.promise else []
        return sorted(slots, key=lambda slot: not USUAL_NAMES.search(slot.path))

    def _find_handles(self, table: Table) -> list[tuple[Slot, Slot]]:
        """The handles in the objects that the promise points to, each with that pointer."""
        return [
            (outer, inner)
            for outer in self._slots(table)
            for inner in (slots_of(outer.target, self.memory.word_size) if outer.target else [])
            if inner.is_handle or USUAL_NAMES.search(inner.path)
        ]

    def _find_with_doubts(self, frame: Frame) -> Link:
        link = self._link(frame)
        if link != Link(None) or frame.is_at_yield:
            return link
        for other in self._sharers(frame):
            if frame not in follow(other, self._link):
                return Link(
                    None,
                    f"this may be cut short: `{other.table.short_name}` at {other.address:#x} "
                    f"waits on an object that `{frame.table.short_name}` was given",
                )
        return link

    def _find(self, frame: Frame) -> Link:
        if rule := self._rule(frame.table):
            return self._follow(rule, frame)
        if not frame.table.promise or frame.table.promise.size == 0:
            name = frame.table.short_name
            return Link(None, f"the debugger cannot read the promise of `{name}` for its awaiter")
        direct: list[tuple[Slot, Frame]] = []
        for slot in self._slots(frame.table):
            other = self._other_at(frame.promise.start + slot.offset, frame)
            if other and self._is_held(frame, self._awaiter_words(other)):
                return Link(other)
            direct += [(slot, other)] if other else []
        for _, other in direct:
            if self._waits_for(other, frame):
                return Link(other)
        for outer, inner in self._handles(frame.table):
            start = self.memory.word(frame.promise.start + outer.offset)
            if not start or self.process.owner_of(start):
                continue
            other = self._other_at(start + inner.offset, frame)
            # A generator holds its consumer, and an object that both promises have is a scheduler.
            if not other or other.is_at_yield or start in self._promise_words(other):
                continue
            if self._waits_for(other, frame) or self._share(other, frame, start, inner):
                return Link(other)
        for slot in self._slots(frame.table):
            pointer = self.memory.word(frame.promise.start + slot.offset) & ~FLAGS
            if self.process.is_imitation(pointer) and (other := self._behind(pointer, frame)):
                return Link(other)
        return self._join(frame) or self._guess(frame, direct)

    def _join(self, frame: Frame) -> Link | None:
        """A child of a join reports to a part of the awaiter, by its promise or a parameter."""
        if frame.is_at_yield:
            return None
        held = [*self._promise_words(frame), *self._parameter_words(frame)]
        for pointer in (word & ~FLAGS for word in held):
            other = self._around(pointer)
            if not other or other is frame or (other.suspend and other.suspend.kind == "init"):
                continue
            awaiter, words = self._awaiter(other), self._awaiter_words(other)
            if pointer in awaiter and awaiter != self._awaiter(frame):
                part = self.memory.words(pointer, STATE_WORDS)
                # Anyone may have been given an event that has a name, but not a temporary.
                is_waiting = self._is_held(other, words + held + part)
                if self._is_held(frame, words) or (is_waiting and self._awaits_temporary(other)):
                    return Link(other)
        return None

    def _awaits_temporary(self, frame: Frame) -> bool:
        start = self._awaiter(frame).start
        return start in frame.extent and not any(
            0 <= start - found.address < found.type.size
            for found in variables.objects(frame, self.process)
            if found.address
        )

    def _sharers(self, frame: Frame) -> Iterator[Frame]:
        """Those that wait on what a parameter points to: a wait group, or a channel or a mutex."""
        own = {self._awaiter(frame).start, *self._awaiter_words(frame)}
        for pointer in set(self._parameter_words(frame)) - own:
            for index in range(FEW_WORDS):
                other = self._other_at(pointer + index * self.memory.word_size, frame)
                if (
                    other
                    and other.suspend
                    and (pointer in self._awaiter_words(other) or pointer in self._awaiter(other))
                ):
                    yield other

    def _promise_words(self, frame: Frame) -> list[int]:
        start = frame.promise.start
        return [self.memory.word(start + slot.offset) for slot in self._slots(frame.table)]

    def _find_parameter_words(self, frame: Frame) -> list[int]:
        size, order = self.memory.word_size, self.memory.byte_order
        words: list[int] = []
        for subject in variables.objects(frame, self.process, only_parameters=True):
            data = subject.data or self.memory.read(subject.address or 0, subject.type.size)
            starts = (slot.offset for slot in self._slots_of(subject.type, size))
            words += (int.from_bytes(data[start : start + size], order) for start in starts)
        return words

    def _find_frame_around(self, address: int) -> Frame | None:
        if not self.process.heap.region_at(address):
            return None
        word = self.memory.word_size
        starts = range(address & -word, address - MOST_WORDS_OF_FRAME * word, -word)
        resumable = (at for at in starts if self.process.is_resume_function(self.memory.word(at)))
        frames = filter(None, map(self.process.frame_behind, resumable))
        return next((frame for frame in frames if address in frame.extent), None)

    def _behind(self, imitation: int, frame: Frame) -> Frame | None:
        """The coroutine that waits for `frame` through an object that poses as a frame.

        That object has the coroutine's handle, or lies within its frame.
        """
        word = self.memory.word_size
        held = (self._other_at(imitation + index * word, frame) for index in range(1, MOST_WORDS))
        for other in filter(None, held):
            if self._waits_for(other, frame):
                return other
        if (around := self._around(imitation)) and around is not frame:
            is_awaited = imitation in self._awaiter(around) and not frame.is_at_yield
            return around if is_awaited or self._waits_for(around, frame) else None
        return None

    def _follow(self, rule: Rule, frame: Frame) -> Link:
        assert frame.table.promise
        try:
            found = rule(Object(frame.table.promise, frame.promise.start), self.process)
            if isinstance(found, Object):
                return Link(search.frame_of(found, self.process))
            return Link(self.process.frame_at(self.process.owner_of(found or 0) or found or 0))
        except NoCoroutine:
            return Link(None)
        except Problem as problem:
            return Link(None, f"the awaiter of `{frame.table.short_name}` is not shown: {problem}")

    def _guess(self, frame: Frame, direct: list[tuple[Slot, Frame]]) -> Link:
        # A generator has handed its value over, and its last consumer has moved on.
        if frame.is_at_yield:
            return Link(None)
        name = frame.table.short_name
        for slot, other in direct:
            if USUAL_NAMES.search(slot.path) and not self._waits_for(frame, other):
                doubt = (
                    f"nothing but the field `{slot.path}` of its promise says who awaits `{name}`"
                )
                return Link(other, doubt if other.suspend else "")
        for slot in (slot for slot in self._slots(frame.table) if slot.is_handle):
            try:
                self.process.frame_at(self.memory.word(frame.promise.start + slot.offset))
            except NoCoroutine:
                continue
            except Problem as problem:
                if isinstance(problem, (NoTable, Imitation)) or USUAL_NAMES.search(slot.path):
                    return Link(None, f"the awaiter of `{name}` is not shown: {problem}")
        return Link(None)

    def _other_at(self, address: int, frame: Frame) -> Frame | None:
        other = self.process.frame_behind(self.memory.word(address) & ~FLAGS)
        # A generator's consumer that is running has got its value.
        is_served = other and other.activation and frame.is_at_yield
        return None if other is frame or is_served else other

    def _waits_for(self, waiting: Frame, frame: Frame) -> bool:
        """An awaiter holds the coroutine, or points to a task that does."""
        if self._is_held(frame, self._awaiter_words(waiting)):
            return True
        # What both point to is a queue or a scheduler, and no task.
        promise = self.memory.words(
            frame.promise.start, len(frame.promise) // self.memory.word_size
        )
        pointers = self._awaited_objects(waiting) - {*promise, *self._awaiter_words(frame)}
        # A generator's former consumer still holds it, perhaps next to what it now waits for.
        return any(
            self._is_held(
                frame,
                self.memory.words(
                    pointer, FEW_WORDS if pointer in waiting.extent and not frame.is_at_yield else 1
                ),
            )
            for pointer in pointers
        )

    def _share(self, waiting: Frame, frame: Frame, state: int, handle: Slot) -> bool:
        """Whether `waiting` waits on `state`, which `frame` is to complete.

        That is the shared state of a future, or a counter in the waiting frame, as for `when_all`.
        """
        if state in self._awaited_objects(frame):
            return False
        starts = {self._awaiter(waiting).start, *self._awaited_objects(waiting)}
        # An awaiter may only wrap a reference to another.
        starts |= {self.memory.word(first) for first in self._awaiter_words(waiting)[:1]}
        is_awaited = any(0 <= state - start < FEW_WORDS * self.memory.word_size for start in starts)
        return is_awaited and (state in waiting.extent or bool(USUAL_NAMES.search(handle.path)))

    def _awaited_objects(self, frame: Frame) -> set[int]:
        """What the awaiter points to, other than coroutines."""
        heap, owner_of = self.process.heap, self.process.owner_of
        words = self._awaiter_words(frame)
        return {word for word in words if heap.region_at(word) and not owner_of(word)}

    @staticmethod
    def _is_held(frame: Frame, words: list[int]) -> bool:
        promise = frame.promise
        return any(word & ~FLAGS == frame.address or word in promise for word in words)

    def _awaiter_words(self, frame: Frame) -> list[int]:
        awaiter = self._awaiter(frame)
        count = min(len(awaiter) // self.memory.word_size, MOST_WORDS)
        return self.memory.words(awaiter.start, count) if count else []

    def _awaiter(self, frame: Frame) -> range:
        """If the table does not say where the awaiter is, it is somewhere after the promise."""
        # One that is running may be in `await_suspend`, and have started the other there.
        suspend = frame.suspend or frame.table.suspends.get(
            self.process.index_of(frame.address, frame.table)
        )
        if not suspend:
            return range(0)
        word = self.memory.word_size
        found = formula.evaluate(suspend.awaiter, frame.address, self.memory)
        if not found:
            return range(-(-frame.promise.stop // word) * word, frame.extent.stop)
        start = self.memory.word(found.number) if found.is_address else found.number
        return range(start, start + (suspend.awaiter_size or FEW_WORDS * word))
