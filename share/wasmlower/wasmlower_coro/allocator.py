"""Whether a coroutine's frame is a block of glibc's heap, which is freed as it is destroyed.

Only then does the heap tell whether the coroutine is alive. Any other allocator may put a header
before the frame, or keep the block for another use.
"""

from __future__ import annotations

import re
from functools import cache, cached_property

from .debugger import Debugger, Type, hierarchy_of
from .table import Table

C_LIBRARY = re.compile(r"libc(\.so\.6|-2\.)")
CXX_LIBRARY = re.compile(r"lib(stdc\+\+|c\+\+|c\+\+abi)\.")
# It has private functions called `malloc` and `free`.
LOADER = re.compile(r"ld(64)?[.-]")
# An M stands for the code of `size_t`.
OPERATORS = ["_ZnwM", "_ZnwMRKSt9nothrow_t", "_ZnwMSt11align_val_t"]
OPERATORS += ["_ZdlPv", "_ZdlPvM", "_ZdlPvSt11align_val_t", "_ZdlPvMSt11align_val_t"]


class Allocator:
    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.gives_blocks_to = cache(self._gives_blocks_to)

    @cached_property
    def is_glibc(self) -> bool:
        """Whether `malloc` and `free` are."""
        return all(self._is_only_in(C_LIBRARY, name) for name in ("malloc", "free"))

    @cached_property
    def _has_usual_operators(self) -> bool:
        """In a static program, they cannot be told from replacements."""
        size = "m" if self.debugger.word_size == 8 else "j"
        return all(self._is_only_in(CXX_LIBRARY, name.replace("M", size)) for name in OPERATORS)

    def _gives_blocks_to(self, table: Table) -> bool:
        return (
            table.is_from_heap
            and self.is_glibc
            and self._has_usual_operators
            and not _may_allocate(table.promise)
        )

    def _is_only_in(self, library: re.Pattern[str], function: str) -> bool:
        files = [file for file in self.debugger.definers(function) if not LOADER.match(file)]
        is_wrapped = bool(self.debugger.definers(f"__wrap_{function}"))
        return bool(files) and all(map(library.match, files)) and not is_wrapped


def _may_allocate(promise: Type | None) -> bool:
    """Whether the promise may have an `operator new` or an `operator delete` of its own."""
    return not promise or any(
        part.size == 0 or part.has_allocation_operator() for part in hierarchy_of(promise)
    )
