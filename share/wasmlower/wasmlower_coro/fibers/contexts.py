"""Finds what may be contexts. Each holds a return address, so we look around pointers to code."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .. import scan
from .code import UNKNOWN
from .layout import Layout
from .machine import WORD, Registers
from .program import Program, Switch

# `ucontext_t` is part of the ABI. The kernel writes the same for a signal handler.
_X86_SLOTS = [
    "r12",
    "r13",
    "r14",
    "r15",
    "rdi",
    "rsi",
    "rbp",
    "rbx",
    "rdx",
    "rax",
    "rcx",
    "sp",
    "pc",
]
X86_UCONTEXT = Layout({name: 72 + WORD * n for n, name in enumerate(_X86_SLOTS)}, 0)
AARCH64_UCONTEXT = Layout(
    {f"x{n}": 184 + WORD * n for n in range(31)}
    | {"sp": 432, "pc": 440}
    | {f"d{n}": 480 + 16 * n for n in range(8, 16)},
    0,
)
# glibc points one field at another.
X86_FPREGS, X86_FPREGS_MEM = 224, 424
# The magic number and the size of the floating-point registers.
AARCH64_FPSIMD, AARCH64_FPSIMD_HEADER = 464, 0x210_46508001
# `mov x30, x1; ret`, where AArch64's `swapcontext` resumes.
AARCH64_RESUME = b"\xfe\x03\x01\xaa\xc0\x03\x5f\xd6"
# The bits of `mxcsr` and of the x87 control word after it that are reserved, and their values.
CONTROL_MASK, CONTROL_BITS = 0xE0C0_FFFF0000, 0x0040_00000000


class Context(NamedTuple):
    address: int
    pc: int
    registers: Registers
    # None for a `ucontext_t`.
    switch: Switch | None
    # Whether `makecontext` wrote it, so that `pc` is the start of a function.
    is_new: bool = False
    # Whether nothing shows that a switch wrote it, and not some other call through a pointer.
    is_guess: bool = False

    @property
    def is_on_stack(self) -> bool:
        return bool(self.switch and self.switch.layout.is_on_stack)


def all_contexts(program: Program) -> Iterator[Context]:
    code, shift = program.code, scan.PAGE_SHIFT
    extents = (section.addresses for section in code.text)
    pages = {page for at in extents for page in range(at.start >> shift, (at.stop >> shift) + 1)}
    is_code = cache(lambda pc: bool(code.section_at(pc) or code.section_at(pc - 1)))
    for slot in scan.pointers_into(pages, program.regions, program.debugger):
        pc = program.memory.word(slot)
        if not is_code(pc):
            continue
        if context := _ucontext(slot, pc, program):
            yield context
        elif program.switches and code.callee_before(pc) is not None:
            yield from filter(None, (_saved_by(s, slot, pc, program) for s in program.switches))


def ucontext_layout(program: Program) -> Layout:
    return X86_UCONTEXT if program.machine.is_x86 else AARCH64_UCONTEXT


def registers_in(address: int, layout: Layout, program: Program) -> Registers:
    """Those that a call preserves."""
    word, offsets = program.memory.word, layout.offsets
    saved = {n: word(address + offsets[n]) for n in program.machine.preserved if n in offsets}
    sp = address if layout.is_on_stack else word(address + offsets["sp"])
    return saved | {"sp": sp + layout.sp_change}


def _ucontext(slot: int, pc: int, program: Program) -> Context | None:
    layout, word, code = ucontext_layout(program), program.memory.word, program.code
    address = slot - layout.offsets["pc"]
    if program.machine.is_x86:
        if word(address + X86_FPREGS) != address + X86_FPREGS_MEM:
            return None
    elif word(address + AARCH64_FPSIMD) != AARCH64_FPSIMD_HEADER:
        return None
    registers = registers_in(address, layout, program)
    link = word(registers["sp"] if program.machine.is_x86 else address + layout.offsets["x30"])
    function = code.function_at(code.behind_stub(pc))
    if function and function.start == code.behind_stub(pc) and program.base_at(link):
        return Context(address, function.start, registers | {"x30": link}, None, is_new=True)
    if not program.machine.is_x86 and AARCH64_RESUME in code.read(pc, 12):
        pc = word(address + layout.offsets["x1"])
    return Context(address, pc, registers, None)


def _saved_by(switch: Switch, slot: int, pc: int, program: Program) -> Context | None:
    layout, word = switch.layout, program.memory.word
    address = slot - layout.offsets["pc"]
    if layout.pc_copy is not None and word(address + layout.pc_copy) != pc:
        return None
    control = layout.control_word
    if (
        switch.is_boost
        and control is not None
        and word(address + control) & CONTROL_MASK != CONTROL_BITS
    ):
        return None
    reach = program.flow.reach(program.code.callee_before(pc) or UNKNOWN)
    is_direct = bool(reach.starts & switch.starts)
    if not is_direct and not reach.is_open:
        return None
    is_guess = not is_direct and not (switch.is_boost and layout.has_signature)
    return Context(address, pc, registers_in(address, layout, program), switch, is_guess=is_guess)
