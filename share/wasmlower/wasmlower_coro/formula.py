"""Evaluates a formula: a program for DWARF's stack machine whose result is a value."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .memory import Memory

DEREF, CONSTU, CONSTS, DIV, NOT, PLUS_UCONST = 0x06, 0x10, 0x11, 0x1B, 0x20, 0x23
LIT0, DEREF_SIZE, PUSH_FRAME, CONVERT = 0x30, 0x94, 0x97, 0x1001
# The plugin's conversions, for floats.
UNPACK, PACK, FROM_SIGNED, TRUNCATE = range(0x80, 0x84)
FLOAT_FORMATS = {32: "<f", 64: "<d"}

Operation = Callable[[Any, Any], Any]
UNSIGNED: dict[int, Operation] = {
    0x1A: operator.and_,
    0x1C: operator.sub,
    0x1D: operator.mod,
    0x1E: operator.mul,
    0x21: operator.or_,
    0x22: operator.add,
    0x24: lambda left, right: left << min(right, 64),
    0x25: operator.rshift,
    0x27: operator.xor,
    0x29: operator.eq,
    0x2E: operator.ne,
}
SIGNED: dict[int, Operation] = {
    DIV: lambda left, right: abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1),
    0x26: operator.rshift,
    0x2A: operator.ge,
    0x2B: operator.gt,
    0x2C: operator.le,
    0x2D: operator.lt,
}


class Result(NamedTuple):
    """A number, or else the address of the value, with its size if the formula gives one."""

    number: int
    is_address: bool = False
    size: int | None = None


def evaluate(formula: list[int], frame: int, memory: Memory) -> Result | None:
    """None if the formula cannot be evaluated, as when it divides by 0 or reads unmapped memory."""
    machine, words = _Machine(frame, memory), iter(formula)
    try:
        for code in words:
            if code in (DEREF, DEREF_SIZE):
                size = next(words) if code == DEREF_SIZE else None
                if not operator.length_hint(words):
                    return Result(machine.stack.pop(), is_address=True, size=size)
                machine.load(size or memory.word_size)
            else:
                machine.step(code, words)
        return Result(machine.stack.pop())
    except (ArithmeticError, LookupError, ValueError):
        return None


class _Machine:
    def __init__(self, frame: int, memory: Memory) -> None:
        self.frame, self.memory = frame, memory
        self.modulus: int = 1 << 8 * memory.word_size
        self.stack: list[Any] = []

    def load(self, size: int) -> None:
        data = self.memory.read(self.stack.pop(), size)
        if not data:
            raise LookupError("unmapped memory")
        self.stack.append(int.from_bytes(data, self.memory.byte_order))

    def step(self, code: int, words: Iterator[int]) -> None:
        if code in (CONSTU, CONSTS):
            # A constant can be wider than an address.
            self.stack.append(next(words))
        elif code in (LIT0, PUSH_FRAME):
            self.stack.append(0 if code == LIT0 else self.frame)
        elif code == CONVERT:
            self.stack.append(self.convert(self.stack.pop(), next(words), next(words)))
        elif code in (NOT, PLUS_UCONST):
            top = self.stack.pop()
            self.stack.append((~top if code == NOT else top + next(words)) % self.modulus)
        else:
            right, left = self.stack.pop(), self.stack.pop()
            self.stack.append(self.apply(code, left, right))

    def apply(self, code: int, left: Any, right: Any) -> Any:
        if isinstance(left, float):
            return left / right if code == DIV else UNSIGNED[code](left, right)
        if code in SIGNED:
            return SIGNED[code](self.signed(left), self.signed(right)) % self.modulus
        return UNSIGNED[code](left, right) % self.modulus

    def convert(self, value: Any, bits: int, conversion: int) -> Any:
        if conversion == UNPACK:
            return struct.unpack(FLOAT_FORMATS[bits], value.to_bytes(bits // 8, "little"))[0]
        if conversion == PACK:
            return int.from_bytes(struct.pack(FLOAT_FORMATS[bits], value), "little")
        if conversion == FROM_SIGNED:
            return self.signed(value)
        if conversion == TRUNCATE:
            return int(value) % self.modulus
        raise LookupError("not one of our conversions")

    def signed(self, number: int) -> int:
        return (number + self.modulus // 2) % self.modulus - self.modulus // 2
