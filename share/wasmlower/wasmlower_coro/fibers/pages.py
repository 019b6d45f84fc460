"""Memory, read a page at a time. Only the top of a stack is in use, so larger blocks are wasted."""

from __future__ import annotations

from functools import lru_cache

from ..debugger import Debugger
from ..memory import Memory

PAGE = 4096
MOST_PAGES = 1 << 16


class Pages(Memory):
    def __init__(self, debugger: Debugger) -> None:
        super().__init__(debugger)
        self._page = lru_cache(MOST_PAGES)(lambda number: debugger.read(number * PAGE, PAGE))

    def read(self, address: int, size: int) -> bytes:
        if address < 0 or (address + size) >> 64:
            return b""
        number, start = divmod(address, PAGE)
        data = self._page(number)[start : start + size]
        return data if start + size <= PAGE else self.debugger.read(address, size)
