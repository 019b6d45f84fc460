"""Whether the memory of a context or a stack is still in use."""

from __future__ import annotations

from functools import cached_property

from .. import scan
from ..allocator import Allocator
from ..heap import FLAGS, Block, Heap
from .machine import WORD
from .program import Base, Program
from .threads import Threads

# glibc keeps freed blocks up to this size on lists, where they still look allocated.
LARGEST_CACHED = 1032
# What a function may use below the stack pointer.
RED_ZONE = 128


class Storage:
    def __init__(self, program: Program, threads: Threads) -> None:
        self.program, self.threads = program, threads
        self.heap = Heap(program.memory, program.regions)
        self._unused = {
            region.start: sp - RED_ZONE
            for sp in (r.stack_pointers[0] for r in threads.runners if r.base == Base.THREAD)
            if (region := self.heap.region_at(sp)) and not self.heap.block_at(sp)
        }
        sections = program.code.sections
        self._variables = [s.addresses for s in sections if s.name in (".data", ".bss")]

    def is_free(self, address: int) -> bool:
        region = self.heap.region_at(address)
        if not region or address < self._unused.get(region.start, 0):
            return True
        block = self.heap.block_at(address)
        return bool(block and (block.is_free or self._is_cached(block)))

    def may_be_free(self, address: int) -> bool:
        """Whether an allocator that we cannot ask may have taken it back."""
        if self._is_glibc or self.heap.block_at(address):
            return False
        return not any(address in section for section in self._variables)

    def pointed_to(self, targets: set[int]) -> set[int]:
        """Those whose address is in a register, or in memory that is in use."""
        program, found = self.program, targets & self.threads.register_values
        pages = {target >> scan.PAGE_SHIFT for target in targets}
        for slot in scan.pointers_into(pages, program.regions, program.debugger) if pages else []:
            if (value := program.memory.word(slot)) in targets and not self.is_free(slot):
                found.add(value)
        return found

    @cached_property
    def _is_glibc(self) -> bool:
        return Allocator(self.program.debugger).is_glibc

    def _is_cached(self, block: Block) -> bool:
        """Such a block starts with a link to another of its size, mixed with its own address."""
        if block.size > LARGEST_CACHED:
            return False
        link = self.program.memory.word(block.start) ^ block.start >> 12
        size = self.program.memory.word(link - WORD) & ~FLAGS
        return link == 0 or (link % (2 * WORD) == 0 and size == block.size + WORD)
