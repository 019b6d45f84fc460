"""Gives gdb `$coro_frame(ADDRESS)`, because it cannot spell the name of a frame's type."""

import gdb


class CoroFrame(gdb.Function):
    """$coro_frame(ADDRESS) is the frame of the suspended coroutine at that address."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        (address,) = arguments
        words = address.cast(gdb.lookup_type("void").pointer().pointer())
        # The first word of a frame is the function that resumes it, or null once it has finished.
        block = gdb.block_for_pc(int(words[0]))
        while block and not block.function:
            block = block.superblock
        for symbol in block or []:
            if symbol.name == "__coro_frame" and symbol.type:
                return address.cast(symbol.type.pointer()).dereference()
        raise gdb.GdbError("this coroutine has finished, or was compiled without -g")


CoroFrame("coro_frame")
