"""The commands that show the stacks of suspended fibers.

A *switch* is a function that saves the registers of one stack and goes on with another. What it
saves is a *context*. No library keeps a list of its fibers that we could rely on, so we search
memory for contexts, and believe one only if its stack unwinds, call by call, to a known base.

The unwinding is ours, because a debugger guesses where it has no unwind table, and takes too long
for thousands of stacks. The debugger is asked only for names, lines and variables.

`in_gdb` and `in_lldb` each implement `inspector.Inspector`, and offer the commands in `commands`.
From the bottom up:

- `machine` describes the processors, `pages` reads memory, and `names` tidies function names.
- `cfi` reads unwind tables, `code` reads instructions, and `flow` follows them.
- `layout` learns from a switch's code where it saves each register, and `rules` holds what the user
  has said about switches. `program` puts all of that together.
- `contexts` finds what may be contexts, and `stacks` unwinds them.
- `threads` knows which stacks are running, `storage` which memory is free, and `endings` which
  fibers have finished. `census` weighs their answers.
- `lookup` finds the fiber behind an expression.
"""
