"""Runs inside gdb or lldb: prints what each coroutine in the array `frames` awaits."""

import sys

from wasmlower_coro import search, variables
from wasmlower_coro.frames import Process


def show(count):
    if "gdb" in sys.modules:
        from wasmlower_coro.in_gdb import Gdb

        debugger = Gdb()
    else:
        import lldb
        from wasmlower_coro.in_lldb import Lldb

        debugger = Lldb(lldb.SBExecutionContext(lldb.frame))
    process = Process(debugger)
    for index in range(count):
        frame = search.frame_of(debugger.evaluate(f"frames[{index}]"), process)
        print(frame.table.function, "awaits", *str(variables.awaited(frame, process)).split())
