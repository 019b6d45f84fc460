"""The memory of a process. Each request to a debugger is slow, so it is read in blocks."""

from __future__ import annotations

from functools import lru_cache
from struct import Struct

from .debugger import Debugger

BLOCK_SHIFT = 16
BLOCK_SIZE = 1 << BLOCK_SHIFT
MOST_BLOCKS = 8192


class Memory:
    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.word_size = debugger.word_size
        self.byte_order = debugger.byte_order
        order = "<" if self.byte_order == "little" else ">"
        self._word = Struct(order + ("Q" if self.word_size == 8 else "I"))
        self._block = lru_cache(MOST_BLOCKS)(
            lambda number: debugger.read(number << BLOCK_SHIFT, BLOCK_SIZE)
        )
        # For what straddles two blocks, or lies in one that is only partly mapped.
        self._exactly = lru_cache(MOST_BLOCKS)(debugger.read)

    def read(self, address: int, size: int) -> bytes:
        """Returns nothing unless it can read all."""
        if address < 0 or address >> 8 * self.word_size:
            return b""
        start = address % BLOCK_SIZE
        data = self._block(address >> BLOCK_SHIFT)[start : start + size]
        return data if len(data) == size else self._exactly(address, size)

    def word(self, address: int) -> int:
        """0 if it cannot be read."""
        return int.from_bytes(self.read(address, self.word_size), self.byte_order)

    def words(self, address: int, count: int) -> list[int]:
        data = self.read(address, count * self.word_size)
        return [word for (word,) in self._word.iter_unpack(data)]
