"""Whether the memory of a context or a stack is still in use."""

from __future__ import annotations

from functools import cache, cached_property

from .. import scan
from ..allocator import Allocator
from ..heap import FLAGS, PREVIOUS_IN_USE, Block, Heap
from .machine import WORD
from .program import Base, Program
from .threads import Runner, Threads

# glibc keeps freed blocks up to this size on lists, where they still look allocated.
LARGEST_CACHED = 1032
# It marks those with a key, unless a thread's list is full and the block is this small.
LARGEST_FAST = 120
# Before release 2.34, the key is the address of a thread's lists, which are a block of this size.
LISTS_SIZE = 0x290
# What a function may use below the stack pointer.
RED_ZONE = 128
LARGEST_GUARD = 1 << 16


class Storage:
    def __init__(self, program: Program, threads: Threads) -> None:
        self.program, self.threads = program, threads
        self.region_at = Heap(program.memory, program.regions).region_at
        self.heap = Heap(program.memory, _possible_heaps(program))
        sections = program.code.sections
        self._variables = [s.addresses for s in sections if s.name in (".data", ".bss")]
        self._unused = dict(filter(None, map(self._unused_stack, threads.runners)))
        self._is_key = cache(self._find_key)

    def is_free(self, address: int) -> bool:
        region = self.region_at(address)
        if not region or address < self._unused.get(region.start, 0):
            return True
        block = self.heap.block_at(address)
        return bool(block and (block.is_free or self._is_cached(block)))

    def may_be_free(self, address: int) -> bool:
        """Whether an allocator that we cannot ask may have taken it back."""
        if self._is_glibc or self.heap.block_at(address):
            return False
        return not self._is_variable(address)

    def may_be_cached(self, address: int) -> bool:
        """A block keeps its link when it is allocated again, until the program overwrites that."""
        block = self.heap.block_at(address)
        return bool(block and block.size <= LARGEST_FAST and self._has_link(block))

    def pointed_to(self, targets: set[int]) -> set[int]:
        """Those whose address is in a register, or in memory that is in use."""
        program, found = self.program, targets & self.threads.register_values
        pages = {target >> scan.PAGE_SHIFT for target in targets}
        for slot in scan.pointers_into(pages, program.regions, program.debugger) if pages else []:
            value = program.memory.word(slot)
            if value in targets and not self.is_free(slot) and not self.may_be_cached(slot):
                found.add(value)
        return found

    @cached_property
    def _is_glibc(self) -> bool:
        return Allocator(self.program.debugger).is_glibc

    def _is_variable(self, address: int) -> bool:
        return any(address in section for section in self._variables)

    def _unused_stack(self, runner: Runner) -> tuple[int, int] | None:
        """The start and the end of that part, if the thread's stack has a mapping to itself."""
        bottom = runner.stack_pointers[-1]
        region = self.region_at(bottom) if runner.base == Base.THREAD else None
        if not region or self.heap.block_at(bottom) or self._is_variable(bottom):
            return None
        # A signal handler may run on another stack.
        return region.start, min(sp for sp in runner.stack_pointers if sp in region) - RED_ZONE

    def _is_cached(self, block: Block) -> bool:
        is_linked = block.size <= LARGEST_CACHED and self._has_link(block)
        return is_linked and self._is_key(self.program.memory.word(block.start + WORD))

    def _find_key(self, word: int) -> bool:
        """It is a random number, which glibc keeps among its variables."""
        memory = self.program.memory
        if word < 1 << 48:
            return memory.word(word - WORD) & ~FLAGS == LISTS_SIZE
        pattern = word.to_bytes(WORD, memory.byte_order)
        return any(pattern in self.program.debugger.read(s.start, len(s)) for s in self._variables)

    def _has_link(self, block: Block) -> bool:
        """Whether it starts with the address of another of its size, mixed with its own."""
        link = self.program.memory.word(block.start) ^ block.start >> 12
        size = self.program.memory.word(link - WORD) & ~FLAGS
        return link == 0 or (link % (2 * WORD) == 0 and size == block.size + WORD)


def _possible_heaps(program: Program) -> list[range]:
    """To look for a heap in each stack's mapping would take as long as all the rest.

    The main heap starts a mapping, or follows the program's variables. It stays one heap where the
    program has made guard pages in it. `Heap` finds those of threads by itself."""
    ends = [s.addresses.stop - 1 for s in program.code.sections if s.name == ".bss"][:1]
    heaps: list[range] = []
    is_in_heap = False
    for region in sorted(program.regions, key=lambda region: region.start):
        before, size = program.memory.words(region.start, 2) or (0, 0)
        is_start = before == 0 and size & FLAGS == PREVIOUS_IN_USE and size < len(region)
        if is_in_heap and not is_start and region.start - heaps[-1].stop <= LARGEST_GUARD:
            heaps[-1] = range(heaps[-1].start, region.stop)
        elif is_in_heap := is_start or any(end in region for end in ends):
            heaps.append(region)
    return heaps
