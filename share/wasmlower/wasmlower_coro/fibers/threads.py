"""Which stacks the threads are running on."""

from __future__ import annotations

from typing import NamedTuple

from .program import Base, Program
from .stacks import Call, Stack, walk


class Runner(NamedTuple):
    number: int
    # Of each call, innermost first, and of the bottom.
    stack_pointers: list[int]
    # None if its stack cannot be unwound that far.
    base: Base | None


class Threads:
    def __init__(self, program: Program) -> None:
        self.runners, self.register_values = list[Runner](), set[int]()
        for number, pc, registers in program.inspector.threads():
            calls, base, bottom, _ = walk(Call(pc, registers, is_interrupted=True), program)
            self.runners.append(Runner(number, [call.sp for call in (*calls, bottom)], base))
            self.register_values.update(registers.values())
        self._by_sp = {sp: runner for runner in self.runners for sp in runner.stack_pointers}

    def running_on(self, stack: Stack) -> Runner | None:
        """Ranges would not do, because a fiber's stack may be an array on another stack."""
        calls = (*stack.calls, stack.bottom)
        return next(filter(None, (self._by_sp.get(call.sp) for call in calls)), None)
