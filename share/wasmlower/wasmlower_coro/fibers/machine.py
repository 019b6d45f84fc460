"""What differs between processors. The stack pointer is called `sp` on each."""

from __future__ import annotations

from typing import NamedTuple

from ..debugger import Problem

WORD = 8
Registers = dict[str, int]


class Machine(NamedTuple):
    is_x86: bool
    # By their numbers in DWARF.
    registers: dict[int, str]
    # The registers that a call leaves as they were, other than `sp`.
    preserved: tuple[str, ...]
    # How much a call pushes.
    call_size: int
    # Of an instruction.
    alignment: int
    # The bits of a return address that are not a signature.
    address_mask: int

    def general_registers(self) -> list[str]:
        return [name for name in self.registers.values() if not name.startswith("d")]


_X86_NAMES = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "sp"]
X86_64 = Machine(
    is_x86=True,
    registers=dict(enumerate(_X86_NAMES + [f"r{n}" for n in range(8, 16)])),
    preserved=("rbx", "rbp", "r12", "r13", "r14", "r15"),
    call_size=WORD,
    alignment=1,
    address_mask=(1 << 64) - 1,
)
AARCH64 = Machine(
    is_x86=False,
    registers={n: f"x{n}" for n in range(31)} | {31: "sp"} | {64 + n: f"d{n}" for n in range(32)},
    preserved=(*(f"x{n}" for n in range(19, 30)), *(f"d{n}" for n in range(8, 16))),
    call_size=0,
    alignment=4,
    address_mask=(1 << 48) - 1,
)


def machine_named(architecture: str, word_size: int, byte_order: str) -> Machine:
    if word_size == WORD and byte_order == "little":
        if "x86-64" in architecture or "x86_64" in architecture:
            return X86_64
        if architecture.startswith("aarch64"):
            return AARCH64
    raise Problem(f"fibers can be shown on x86-64 and AArch64, and this is {architecture}")
