"""Puts awaiters into the debugger's own call stack, and steps over a `co_await`.

Three modules know no debugger, and each has an adapter for gdb and one for lldb:

- `chains` says which awaiters belong after a stack frame. `gdb_backtrace` and `lldb_backtrace`
  show them, and `gdb_dap` evaluates in them for an IDE.
- `expressions` gives the names in an expression the meaning that they have in a suspended
  coroutine, with `gdb_scope` or `lldb_scope`.
- `stepping` decides where `coro-next` stops, and `gdb_stepping` and `lldb_stepping` run it there.
  `shared_code` knows the instructions that belong to no one line.

`gdb_calls` and `lldb_calls` find the coroutines among a thread's real stack frames.
"""
