"""Whether an address is a coroutine's frame, and in what state.

A frame starts with the addresses of two functions: one resumes the coroutine, and is null once it
has finished, and the other destroys it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property

from . import table as tables
from .debugger import Activation, Debugger, Place, Problem
from .heap import Heap
from .memory import Memory
from .table import Suspend, Table

CODE_PAGE_SHIFT = 16
# In words, where a promise or one of its base classes usually starts in its frame.
PROMISE_OFFSETS = (2, 3, 4, 5, 6, 8, 16)
# The most that malloc adds to a request.
MOST_SLACK = 4096

RESUME = re.compile(r"\.resume\b")
DESTROY = re.compile(r"\.destroy\b")
# Destroys a frame that the optimiser has moved into its caller's memory.
CLEANUP = re.compile(r"\.cleanup\b")
NO_OPERATION = re.compile(r"dummy_resume_destroy|NoopCoro")
DESTROYED = "has been destroyed"


class NoCoroutine(Problem):
    """The handle is null, or that of `std::noop_coroutine`."""


class NoTable(Problem):
    """The frame may well be sound, but nothing describes it."""


@dataclass(eq=False)
class Frame:
    address: int
    table: Table
    # It has one of these two.
    suspend: Suspend | None
    activation: Activation | None
    # Whether we would know if it had been destroyed.
    is_surely_alive: bool
    # Whether it should be a block of the heap.
    is_from_heap: bool

    @property
    def extent(self) -> range:
        return range(self.address, self.address + self.table.frame_size)

    @property
    def promise(self) -> range:
        start = self.address + self.table.promise_offset
        return range(start, start + self.table.promise_size)

    @property
    def is_at_yield(self) -> bool:
        return bool(self.suspend and self.suspend.kind == "yield")

    @property
    def places(self) -> list[Place]:
        if self.activation:
            return [self.activation.place._replace(function=self.table.function)]
        return self.suspend.places if self.suspend else []


class Process:
    """Caches what it reads, so it serves for one command."""

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.memory = Memory(debugger)
        self.heap = Heap(self.memory, debugger.writable_regions())
        self.code_pages = {
            page
            for code in debugger.code_regions()
            for page in range(code.start >> CODE_PAGE_SHIFT, (code.stop >> CODE_PAGE_SHIFT) + 1)
        }
        self._symbol = cache(self._find_symbol)
        self._table = cache(self._find_table)
        self._frame = cache(self._find_frame)
        self._owner = cache(self._find_owner)

    def frame_at(self, address: int) -> Frame:
        """Raises a problem unless a coroutine is suspended or running there."""
        found = self._frame(address)
        if isinstance(found, Problem):
            raise found
        return found

    def frame_behind(self, pointer: int) -> Frame | None:
        """The sound frame that `pointer` points to, or to whose promise it points."""
        address = self.owner_of(pointer)
        found = self._frame(address) if address else None
        return found if isinstance(found, Frame) else None

    def owner_of(self, pointer: int) -> int | None:
        """Like `frame_behind`, but it asks only that the frame has a resume function."""
        return self._owner(pointer) if pointer >> CODE_PAGE_SHIFT else None

    def has_finished(self, address: int) -> bool:
        resume, destroy = self.memory.words(address, 2) or (0, 0)
        symbol = self._symbol(destroy)
        return resume == 0 and bool(DESTROY.search(symbol) or CLEANUP.search(symbol))

    def is_resume_function(self, address: int) -> bool:
        return address >> CODE_PAGE_SHIFT in self.code_pages and bool(
            RESUME.search(self._symbol(address))
        )

    @cached_property
    def activations(self) -> list[tuple[Activation, int | None]]:
        """Each with the address of its frame, if that can be found."""
        calls = self.debugger.activations()
        return [(call, self.owner_of(call.address or 0) or call.address) for call in calls]

    def may_be_running(self, table: Table) -> bool:
        """Whether such a coroutine is running, and debug info does not say in which frame."""
        name = table.function.partition("<")[0].rpartition("::")[2]
        return any(
            not address and name in call.place.function for call, address in self.activations
        )

    @cached_property
    def _running(self) -> dict[int | None, Activation]:
        return {address: call for call, address in reversed(self.activations)}

    @cached_property
    def _stacks(self) -> dict[range | None, int]:
        return {self.heap.region_at(top): top for top in self.debugger.stack_pointers()}

    def _find_symbol(self, address: int) -> str:
        is_code = address >> CODE_PAGE_SHIFT in self.code_pages
        return self.debugger.symbol_at(address) if is_code else ""

    def _find_table(self, resume: int) -> Table | Problem:
        union = self.debugger.variable_type(resume, tables.VARIABLE)
        if not union:
            return NoTable("was compiled without the plugin or without -g; compile it with both")
        try:
            return tables.read(union)
        except Problem as problem:
            return NoTable(problem)

    def _find_owner(self, pointer: int) -> int | None:
        for words in (0, *PROMISE_OFFSETS):
            offset = words * self.memory.word_size
            resume = self.memory.word(pointer - offset)
            if self.is_resume_function(resume):
                table = self._table(resume)
                if isinstance(table, Problem):
                    return pointer - offset if words <= PROMISE_OFFSETS[0] else None
                is_within = 0 <= offset - table.promise_offset < table.promise_size
                return pointer - offset if offset == 0 or is_within else None
        return None

    def _find_frame(self, address: int) -> Frame | Problem:
        try:
            return self._check_frame(address)
        except Problem as problem:
            if not isinstance(problem, NoCoroutine):
                return type(problem)(f"the coroutine at {address:#x} {problem}")
            return problem

    def _check_frame(self, address: int) -> Frame:
        if address == 0:
            raise NoCoroutine("the handle is null")
        header = self.memory.words(address, 2)
        if not header:
            raise Problem(
                "is in memory that cannot be read, so it is corrupt or has been destroyed"
            )
        resume, destroy = header
        block = self.heap.block_at(address)
        stack_top = None if block else self._stacks.get(self.heap.region_at(address) or range(0))
        if (block and block.is_free) or address < (stack_top or 0):
            raise Problem(DESTROYED)
        if not self.is_resume_function(resume):
            raise self._why_not_resumable(address, resume, destroy)
        table = self._table(resume)
        if isinstance(table, Problem):
            raise table
        if not self._symbol(destroy):
            raise Problem("is corrupt: its frame does not point to a function that destroys it")

        is_from_heap = table.memory == "heap" and bool(DESTROY.search(self._symbol(destroy)))
        if is_from_heap and block:
            # The table's size has been rounded up to the frame's alignment, which divides it.
            least = table.frame_size - (table.frame_size & -table.frame_size)
            if block.start != address or not least < block.size < table.frame_size + MOST_SLACK:
                raise Problem(f"{DESTROYED}, and its memory has been used again")
        elif is_from_heap and stack_top:
            raise Problem("is only a copy on a stack")
        activation = self._running.get(address)
        suspend = None if activation else self._suspend_of(address, table)
        is_surely_alive = bool(activation or table.memory == "cleared" or (is_from_heap and block))
        return Frame(address, table, suspend, activation, is_surely_alive, is_from_heap)

    def _why_not_resumable(self, address: int, resume: int, destroy: int) -> Problem:
        if NO_OPERATION.search(self._symbol(resume)):
            return NoCoroutine("the handle is that of the coroutine that does nothing")
        if self.has_finished(address):
            return Problem("has finished")
        if address in self._running:
            return Problem("is being created or destroyed")
        if all(word >> CODE_PAGE_SHIFT in self.code_pages for word in (resume, destroy)):
            return NoTable("was compiled without the plugin, or its symbols have been stripped")
        return Problem(f"{DESTROYED}, or is corrupt: no resume function is in its frame")

    def index_of(self, address: int, table: Table) -> int:
        """If the coroutine is running, that of its last suspend, or of the one it is entering."""
        data = self.memory.read(address + table.index_offset, (table.index_bits + 7) // 8)
        return int.from_bytes(data, self.memory.byte_order) if data or not table.index_bits else -1

    def _suspend_of(self, address: int, table: Table) -> Suspend:
        if (index := self.index_of(address, table)) not in table.suspends:
            raise Problem(f"is corrupt: `{table.short_name}` has no suspend with the index {index}")
        return table.suspends[index]
