"""Which blocks of glibc's heap are free.

Unless it was compiled to mark its frame, a coroutine leaves that as it is when it is destroyed, so
only the allocator knows. glibc overwrites the start of a small block when it is freed, but not if
it merges the block with a neighbour. So we walk the heap. That needs no symbols: the word before
each block holds its size, and the blocks of a heap end exactly where it does.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from functools import cache
from itertools import chain
from typing import NamedTuple

from .memory import Memory

PAGE = 4096
# The flags in a block's size.
PREVIOUS_IN_USE, IS_MAPPED, FLAGS = 1, 2, 7
# A walk that fails after this many blocks has met damage, and did not just start wrongly.
SURE_BLOCKS = 16


class Block(NamedTuple):
    """What `malloc` returns."""

    start: int
    size: int
    is_free: bool
    # Whether it has pages of its own.
    is_mapped: bool = False


class Heap:
    def __init__(self, memory: Memory, regions: list[range]) -> None:
        self.memory = memory
        self.regions = sorted(regions, key=lambda region: region.start)
        self._region_starts = [region.start for region in self.regions]
        self._headers = cache(self._find_headers)
        self._thread_heap = cache(self._find_thread_heap)

    def region_at(self, address: int) -> range | None:
        index = bisect_right(self._region_starts, address) - 1
        return self.regions[index] if index >= 0 and address in self.regions[index] else None

    def block_at(self, address: int) -> Block | None:
        """The block that contains `address`. None if glibc does not manage that memory."""
        word = self.memory.word_size
        # The heap of a thread is aligned to its greatest size.
        alignment = 1 << (26 if word == 8 else 20)
        extent = self._thread_heap(address - address % alignment, alignment)
        if extent and address >= extent.stop:
            return Block(extent.stop, alignment, is_free=True)
        extent = extent or self.region_at(address)
        headers = self._headers(extent) if extent else array("Q")
        index = bisect_right(headers, address - 2 * word) - 1
        if index < 0:
            return self._mapped_block(address)
        start = headers[index]
        end = start + (self.memory.word(start + word) & ~FLAGS)
        # The last block is all that has not been handed out.
        is_free = index + 1 == len(headers) or not self.memory.word(end + word) & PREVIOUS_IN_USE
        return Block(start + 2 * word, end - start - word, is_free)

    def _mapped_block(self, address: int) -> Block | None:
        """A large block has pages of its own, which are unmapped when it is freed."""
        word = self.memory.word_size
        size = self.memory.word(address - word)
        if address % PAGE == 2 * word and size % PAGE == IS_MAPPED:
            return Block(address, size - IS_MAPPED - 2 * word, is_free=False, is_mapped=True)
        return None

    def _find_thread_heap(self, start: int, alignment: int) -> range | None:
        """Such a heap starts with its arena's address, the previous heap, and its size."""
        arena, previous, size = self.memory.words(start, 3) or (0, 0, 0)
        is_heap = 0 < arena % alignment < 256 and previous % alignment == 0
        is_sized = 0 < size <= alignment and size % PAGE == 0
        return range(start, start + size) if is_heap and is_sized else None

    def _find_headers(self, extent: range) -> array[int]:
        """The first block follows glibc's own data, or starts on a page after the program's."""
        early = range(extent.start, min(extent.start + 2 * PAGE, extent.stop), 8)
        damaged = 0
        for start in chain(early, extent[2 * PAGE :: PAGE]):
            size = self.memory.word(start + self.memory.word_size)
            if start > damaged and size & (PREVIOUS_IN_USE | IS_MAPPED) == PREVIOUS_IN_USE:
                headers, stop = self._walk(start, extent.stop)
                if stop == extent.stop and len(headers) > 1:
                    return headers
                if len(headers) >= SURE_BLOCKS:
                    damaged = stop
        return array("Q")

    def _walk(self, header: int, end: int) -> tuple[array[int], int]:
        """Returns the headers from `header` on, and where they stop making sense."""
        headers, word, read = array("Q"), self.memory.word_size, self.memory.word
        while header < end:
            size = read(header + word) & ~FLAGS
            if size == 0 and header + 2 * word == end:
                # A thread's heap that is full ends in an empty block.
                size = 2 * word
            if size == 0 or size % (2 * word) or header + size > end:
                break
            headers.append(header)
            header += size
        return headers, header
