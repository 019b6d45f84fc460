"""Whether an address is a coroutine's frame, and in what state.

A frame starts with the addresses of two functions: one resumes the coroutine, and is null once it
has finished, and the other destroys it. Under coroutines.cfg, the second is null once it has been
destroyed.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

from . import table as tables
from .allocator import Allocator
from .debugger import Activation, Debugger, Place, Problem
from .heap import Block, Heap
from .memory import Memory
from .scan import PAGE_SHIFT
from .table import Suspend, Table

# In words, where a promise or one of its base classes usually starts in its frame.
PROMISE_OFFSETS = (2, 3, 4, 5, 6, 8, 16)
# In words, more than malloc ever adds to a request, unless it maps the block.
SLACK = 8
# In words, the largest block whose start `free` always overwrites.
LARGEST_OVERWRITTEN = 15

RESUME = re.compile(r"\.resume\b")
DESTROY = re.compile(r"\.destroy\b")
# Destroys a frame that the optimiser has moved into its caller's memory.
CLEANUP = re.compile(r"\.cleanup\b")
# clang calls each `await_suspend` through a function with this in its name.
SUSPEND_WRAPPER = "__await_suspend_wrapper"
GCC_RESUME = re.compile(r"\.actor\b")
NO_OPERATION = re.compile(r"dummy_resume_destroy|NoopCoro")
DESTROYED = "has been destroyed"


class NoCoroutine(Problem):
    """The handle is null, or that of `std::noop_coroutine`."""


class NoTable(Problem):
    """The frame may well be sound, but nothing describes it."""


class Imitation(Problem):
    """A library has made a handle to an object that starts with a function of its own."""


@dataclass(eq=False)
class Frame:
    address: int
    table: Table
    # It has one of these two.
    suspend: Suspend | None
    activation: Activation | None
    # Whether we would know if it had been destroyed.
    is_surely_alive: bool
    # Whether the optimiser has moved it into its caller's memory.
    is_elided: bool
    # Whether it should be a block of glibc's heap, and the block in use that it is.
    should_be_block: bool
    block: Block | None

    @property
    def extent(self) -> range:
        return range(self.address, self.address + self.table.frame_size)

    @property
    def promise(self) -> range:
        start = self.address + self.table.promise_offset
        return range(start, start + self.table.promise_size)

    def may_be_in_reused_block(self, word_size: int) -> bool:
        """glibc does not overwrite a large block that it returns to the end of the heap."""
        is_large = self.block and self.block.size > LARGEST_OVERWRITTEN * word_size
        return bool(
            is_large and self.block and not self.block.is_mapped and not self.table.is_cleared
        )

    @property
    def is_at_yield(self) -> bool:
        return bool(self.suspend and self.suspend.kind == "yield")

    @property
    def places(self) -> list[Place]:
        if self.activation:
            return [self.activation.place._replace(function=self.table.function)]
        return self.suspend.places if self.suspend else []


def _runs(call: Activation, table: Table) -> bool:
    name = re.split(r"[<[]", table.function)[0].rpartition("::")[2]
    return name in call.place.function


class Process:
    """Caches what it reads, so it serves for one command."""

    def __init__(self, debugger: Debugger, *, walks_heap: bool = True) -> None:
        """A walk of glibc's heap tells which frames have been freed, but may take long."""
        self.debugger, self._walks_heap = debugger, walks_heap
        self.memory = Memory(debugger)
        self.heap = Heap(self.memory, debugger.writable_regions())
        self.allocator = Allocator(debugger)
        self._code = debugger.code_regions()
        self.code_pages = {
            page
            for code in self._code
            for page in range(code.start >> PAGE_SHIFT, (code.stop >> PAGE_SHIFT) + 1)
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
        return self._owner(pointer) if pointer >> PAGE_SHIFT else None

    def has_finished(self, address: int) -> bool:
        resume, destroy = self.memory.words(address, 2) or (0, 0)
        symbol = self._symbol(destroy)
        return resume == 0 and bool(DESTROY.search(symbol) or CLEANUP.search(symbol))

    def is_resume_function(self, address: int) -> bool:
        return address >> PAGE_SHIFT in self.code_pages and bool(
            RESUME.search(self._symbol(address))
        )

    def is_within_function(self, address: int) -> bool:
        """As a return address is, and a pointer to a function is not."""
        return self._is_code(address) and not self._symbol(address)

    def is_imitation(self, address: int) -> bool:
        return bool(self._symbol(self.memory.word(address))) and isinstance(
            self._frame(address), Imitation
        )

    @cached_property
    def activations(self) -> list[tuple[Activation, int | None]]:
        """Each with the address of its frame, if that can be found."""
        return [(call, self._frame_of(call)) for call in self.debugger.activations()]

    def _frame_of(self, call: Activation) -> int | None:
        """For a caller, gdb may go by a register that the callee has since overwritten."""
        if not (owner := self.owner_of(call.address or 0)):
            return call.address if self.has_finished(call.address or 0) else None
        table = self._table(self.memory.word(owner))
        if isinstance(table, Table) and RESUME.search(call.place.function):
            return owner if _runs(call, table) else None
        return owner

    def may_be_running(self, table: Table) -> bool:
        """Whether such a coroutine is running, and debug info does not say in which frame."""
        return any(not address and _runs(call, table) for call, address in self.activations)

    def unplaced_resumptions(self, frames: list[Frame]) -> int:
        """How many of these frames are running after all, though it is unknown which."""
        calls = [c for c, at in self.activations if not at and RESUME.search(c.place.function)]
        kinds = Counter(frame.table for frame in frames if calls)
        matched = {call for call in calls for table in kinds if _runs(call, table)}
        return min(len(matched), sum(n for t, n in kinds.items() if self.may_be_running(t)))

    @cached_property
    def _running(self) -> dict[int | None, Activation]:
        # One that has moved to another thread may still be in `await_suspend` on the first.
        calls = sorted(reversed(self.activations), key=lambda pair: pair[0].is_selected)
        return {at: call for call, at in calls if not self._is_left_behind(call, at or 0)}

    def _is_left_behind(self, call: Activation, address: int) -> bool:
        """Whether it is in an `await_suspend`, and the coroutine has since come to another."""
        resume = self.memory.word(address)
        if SUSPEND_WRAPPER not in call.callee or not self.is_resume_function(resume):
            return False
        if isinstance(table := self._table(resume), Problem):
            return False
        latest = table.suspends.get(self.index_of(address, table))
        return bool(latest and latest.places and latest.places[-1].line != call.place.line)

    def _is_code(self, address: int) -> bool:
        is_near = address >> PAGE_SHIFT in self.code_pages
        return is_near and any(address in code for code in self._code)

    def _find_symbol(self, address: int) -> str:
        is_near_code = address >> PAGE_SHIFT in self.code_pages
        return self.debugger.symbol_at(address) if is_near_code else ""

    def _find_table(self, resume: int) -> Table | Problem:
        union = tables.find(resume, self.debugger)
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
        is_walked = self._walks_heap and self.allocator.is_glibc
        block = self.heap.block_at(address) if is_walked else None
        is_freed = bool(block and block.is_free)
        if not self.is_resume_function(resume):
            raise Problem(DESTROYED) if is_freed else self._why_not_resumable(address, *header)
        table = self._table(resume)
        if isinstance(table, Problem):
            raise Problem(DESTROYED) if is_freed else table
        if table.is_cleared and destroy == 0:
            raise Problem(DESTROYED)
        if not (symbol := self._symbol(destroy)):
            raise Problem(f"{DESTROYED}, or is corrupt: no function in its frame destroys it")

        is_allocated, is_elided = bool(DESTROY.search(symbol)), bool(CLEANUP.search(symbol))
        should_be_block = is_walked and is_allocated and self.allocator.gives_blocks_to(table)
        own = block if should_be_block and block and self._fills(block, address, table) else None
        activation = self._running.get(address)
        # The frame's own mark is better evidence than our walk of the heap.
        if should_be_block and block and not own and not table.is_cleared and not activation:
            raise Problem(DESTROYED if is_freed else f"{DESTROYED}, and its memory used again")
        is_intact = table.is_cleared and (is_allocated or is_elided) and not is_freed
        is_alive = bool(activation or own or is_intact)
        suspend = None if activation else self._suspend_of(address, table, is_alive)
        return Frame(address, table, suspend, activation, is_alive, is_elided, should_be_block, own)

    def _fills(self, block: Block, address: int, table: Table) -> bool:
        # The table's size has been rounded up to the frame's alignment, which divides it.
        least = table.frame_size - (table.frame_size & -table.frame_size)
        is_snug = block.is_mapped or block.size < table.frame_size + SLACK * self.memory.word_size
        return not block.is_free and block.start == address and least < block.size and is_snug

    def _why_not_resumable(self, address: int, resume: int, destroy: int) -> Problem:
        symbol = self._symbol(resume)
        if NO_OPERATION.search(symbol):
            return NoCoroutine("the handle is that of the coroutine that does nothing")
        if self.has_finished(address):
            return Problem("has finished")
        if any(call.address == address for call, _ in self.activations):
            return Problem("is being created or destroyed")
        if symbol and self._is_code(resume) and not GCC_RESUME.search(symbol):
            return Imitation(f"has no frame there, but an object that starts with `{symbol}`")
        if all(word >> PAGE_SHIFT in self.code_pages for word in (resume, destroy)):
            return NoTable("was compiled without the plugin, or its symbols have been stripped")
        return Problem(f"{DESTROYED}, or is corrupt: no resume function is in its frame")

    def index_of(self, address: int, table: Table) -> int:
        """If the coroutine is running, that of its last suspend, or of the one it is entering."""
        data = self.memory.read(address + table.index_offset, (table.index_bits + 7) // 8)
        return int.from_bytes(data, self.memory.byte_order) if data or not table.index_bits else -1

    def _suspend_of(self, address: int, table: Table, is_alive: bool) -> Suspend:
        if (index := self.index_of(address, table)) not in table.suspends:
            state = "is corrupt" if is_alive else f"{DESTROYED}, or is corrupt"
            raise Problem(f"{state}: `{table.short_name}` has no suspend with the index {index}")
        return table.suspends[index]
