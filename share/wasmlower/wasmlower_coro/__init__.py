"""What is behind coro_frame.py.

`in_gdb` and `in_lldb` each implement `debugger.Debugger`, and offer the commands in `commands`.
No other module knows which debugger it runs in, but for `gdb_basics`. From the bottom up:

- `memory` reads the process, `scan` finds pointers in it, and `heap` knows which of glibc's blocks
  are free.
- `table` reads the table of suspends that the plugin wrote, and `formula` evaluates its formulas.
- `allocator` knows which coroutines get their frames from that heap.
- `frames` decides whether an address is a coroutine's frame, and where that is suspended.
- `search` finds the frame behind an expression, and all the frames of a process, of which `copies`
  removes the false ones.
- `variables` and `awaiters` tell what a frame holds, and who waits for it.
- `groups` sorts frames by their backtraces, and `report` describes a group as data.

Two subpackages build on those, and have their own `in_gdb` and `in_lldb`: `stacks` puts awaiters in
the debugger's call stack and steps over `co_await`, and `fibers` shows suspended fibers.
"""
