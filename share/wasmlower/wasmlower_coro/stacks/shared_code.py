"""Recognises the instructions that all the suspends of a resume function share.

Those are its dispatch, which jumps to where the coroutine was suspended, and its epilogue. The
compiler charges them to whichever line they came from, and a step must not stop there. We read
x86-64 in AT&T syntax, and AArch64. Elsewhere a step may stop once too often.
"""

from __future__ import annotations

import re
from collections.abc import Callable

# The text and the length of the instruction at an address.
Disassembler = Callable[[int], tuple[str, int]]

LEAVES = re.compile(r"(\w+\s+)?(ret\w*|jmpq?\s+\*.*|br\s.*)")
JUMPS = re.compile(r"(?:jmpq?|b)\s+(0x[0-9a-f]+).*")
BRANCHES = re.compile(r"(j(?!mp)\w+|b\.\w+|[ct]bn?z)\s.*")
TRANSFERS = re.compile(r"j|call|ret|b(l?r?\s|\.)|[ct]bn?z")
# Other than the stack.
LEAVES_MEMORY_ALONE = re.compile(
    r"""(pop|push|add|sub|and|xor|inc|dec|lea|v?mov)\w*\s+(.*,\s*)?%\w+
      | v?mov\w*\s.*(\(%rsp\)|,\s*-\w+\(%rbp\)) | (cmp|test)\w*\s.* | vzeroupper | endbr64
      | (ld[pru]\w*|add|sub|and|adrp?|mov|tst)\s[^%]* | st\w+\s.*\[(sp|x29).*""",
    re.VERBOSE,
)
MOST_INSTRUCTIONS = 1024


def dispatch_of(function: int, suspends: int, instruction_at: Disassembler) -> list[int]:
    """The addresses of its instructions, on the path on which no branch is taken."""
    address, branches = function, suspends - 1
    path, length_of_dispatch = list[int](), 0
    while branches > 0 and len(path) < MOST_INSTRUCTIONS:
        path.append(address)
        text, length = _instruction(address, instruction_at)
        address += length
        if jump := JUMPS.fullmatch(text):
            address = int(jump[1], 16)
        elif BRANCHES.fullmatch(text):
            branches, length_of_dispatch = branches - 1, len(path)
        elif LEAVES.fullmatch(text):
            # It jumps through a table.
            return path
        elif not LEAVES_MEMORY_ALONE.fullmatch(text):
            break
    return path[:length_of_dispatch]


def does_nothing(address: int, headings: set[int], instruction_at: Disassembler) -> bool:
    """Whether it only moves registers, until it leaves or comes to code that clang has added."""
    for _ in range(MOST_INSTRUCTIONS):
        if address in headings:
            return True
        text, length = _instruction(address, instruction_at)
        if jump := JUMPS.fullmatch(text):
            address = int(jump[1], 16)
        elif LEAVES_MEMORY_ALONE.fullmatch(text):
            address += length
        else:
            return bool(LEAVES.fullmatch(text))
    return False


def fills_frame(address: int, headings: set[int], instruction_at: Disassembler) -> bool:
    """Whether it runs straight on into code that clang has added, as the stores do that make a
    frame. Without optimisation, those are charged to a `co_await`."""
    for _ in range(MOST_INSTRUCTIONS):
        if address in headings:
            return True
        text, length = _instruction(address, instruction_at)
        if TRANSFERS.match(text):
            return False
        address += length
    return False


def _instruction(address: int, instruction_at: Disassembler) -> tuple[str, int]:
    """Without its comment."""
    text, length = instruction_at(address)
    return re.split(r"\s(?:#\s|//)", text)[0].strip(), length
