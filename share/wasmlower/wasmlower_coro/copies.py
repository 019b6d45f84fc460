"""Tells the frames that a search of memory has found from mere copies of their first two words.

A compiler often puts both words in one vector register, which is then spilled, or saved for a
signal or by the dynamic loader. Such a copy outlasts its coroutine, and lies on a stack: that of a
thread, of one that has ended, or of a fiber. But a true frame can lie there too. It shows itself
by having a handle.
"""

from __future__ import annotations

from functools import cache

from . import scan
from .frames import Frame, Process

# Memory counts as a stack if it has a return address in the same span of this size, or in the next
# on either side.
SPAN = 1024


def remove_from(frames: list[Frame], process: Process) -> list[Frame]:
    """Also takes `is_surely_alive` from each frame that may or may not be a copy."""
    stacks = Stacks(process)
    suspects = [
        frame
        for frame in frames
        if not (frame.activation or frame.block)
        and (
            frame.should_be_block
            or stacks.top_for(frame.address)
            or stacks.has_return_address_near(frame.address)
        )
    ]
    copies = set[Frame]()
    for frame in set(suspects) - _with_handles(suspects, stacks, process):
        top = stacks.top_for(frame.address)
        # The handle of a frame that lies in its caller need not be anywhere in memory.
        is_ruled_out = frame.should_be_block or (frame.address < top if frame.is_elided else top)
        if is_ruled_out and stacks.has_return_address_near(frame.address):
            copies.add(frame)
        frame.is_surely_alive = False
    return [frame for frame in frames if frame not in copies]


class Stacks:
    def __init__(self, process: Process) -> None:
        self.process = process
        self._tops = {process.heap.region_at(top): top for top in process.debugger.stack_pointers()}
        self._has_return_address = cache(self._find_return_address)

    def top_for(self, address: int) -> int:
        """The stack pointer of a thread that runs in the same region of memory, or else 0.

        That region may hold other things too, if the stack is a fiber's.
        """
        return self._tops.get(self.process.heap.region_at(address) or range(0), 0)

    def has_return_address_near(self, address: int) -> bool:
        return any(self._has_return_address(address // SPAN + step) for step in (0, -1, 1))

    def _find_return_address(self, span: int) -> bool:
        memory = self.process.memory
        words = set(memory.words(span * SPAN, SPAN // memory.word_size))
        return any(map(self.process.is_within_function, words))


def _with_handles(frames: list[Frame], stacks: Stacks, process: Process) -> set[Frame]:
    targets = {start: frame for frame in frames for start in (frame.address, frame.promise.start)}
    pages, found = {start >> scan.PAGE_SHIFT for start in targets}, set[Frame]()
    regions = process.heap.regions if targets else []
    for address in scan.pointers_into(pages, regions, process.debugger):
        if frame := targets.get(process.memory.word(address)):
            # A stack is full of stale pointers into itself.
            is_doubtful = frame.should_be_block or address < stacks.top_for(address)
            if not (is_doubtful and stacks.has_return_address_near(address)):
                found.add(frame)
    return found
