"""Unwinds a context's stack, and checks that each call in it can have made the next."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from . import cfi
from .contexts import Context, registers_in, ucontext_layout
from .inspector import State
from .machine import WORD, Registers
from .program import Base, Program

# The system call `rt_sigreturn`, to which a signal handler returns.
X86_SIGRETURN = b"\x48\xc7\xc0\x0f\x00\x00\x00\x0f"
AARCH64_SIGRETURN = b"\x68\x11\x80\xd2\x01\x00\x00\xd4"
SIGINFO_SIZE = 128


class Call(NamedTuple):
    """A function's frame on the stack. Those that were inlined into it share that."""

    pc: int
    registers: Registers
    # Whether `pc` is the next instruction of a function that has made no call.
    is_interrupted: bool = False

    @property
    def sp(self) -> int:
        return self.registers["sp"]

    @property
    def site(self) -> int:
        """An address in the instruction that it is at."""
        return self.pc if self.is_interrupted else self.pc - 1


class Stack(NamedTuple):
    context: Context
    # Innermost first.
    calls: list[Call]
    # None if it ends at a function that has no unwind table.
    base: Base | None
    # The last frame that we reached. Its stack pointer tells one stack from another.
    bottom: Call


class Walk(NamedTuple):
    """As `Stack`."""

    calls: list[Call]
    base: Base | None
    bottom: Call
    # Whether it ends at a call that cannot have made the one before.
    is_broken: bool = False


def unwind(context: Context, program: Program) -> Stack | None:
    """None if the stack no longer holds the calls that were on it when the context was saved."""
    innermost = Call(context.pc, context.registers, context.is_new)
    is_pushed = program.machine.is_x86 and not context.is_new
    if is_pushed and program.memory.word(innermost.sp - WORD) != context.pc:
        return None
    calls, base, bottom, is_broken = walk(innermost, program)
    return None if is_broken else Stack(context, calls, base, bottom)


def walk(call: Call, program: Program) -> Walk:
    code, calls = program.code, list[Call]()
    # Only a signal can lead to a lower address, and so to a cycle.
    signals = set[int]()
    while True:
        if not call.is_interrupted:
            if base := program.base_at(call.pc):
                return Walk(calls, base, call)
            if _is_signal_return(call.pc, program) and call.sp not in signals:
                signals.add(call.sp)
                call = _interrupted(call.sp, program)
            elif not _can_have_called(call, calls, program):
                # A rule may name the code to which a fiber's function returns.
                if calls and code.section_at(call.pc) and program.rule_entered_at(call.pc):
                    return Walk(calls, Base.RULE, call)
                return Walk(calls, None, call, is_broken=True)
        calls.append(call)
        row = code.row_at(call.site)
        try:
            caller = _caller(call, row, program)
        except cfi.Unreadable:
            caller = None
        if program.rule_entered_at(call.site) and not (caller and program.base_at(caller.pc)):
            # The entry's own stack pointer may differ from one call to the next.
            return Walk(calls, Base.RULE, caller or call)
        if not caller:
            return Walk(calls, Base.THREAD if row and not row.return_address else None, call)
        if caller.sp < call.sp + (not call.is_interrupted):
            return Walk(calls, None, call, is_broken=True)
        call = caller


def state_of(call: Call, program: Program) -> State:
    row, frame = program.code.row_at(call.site), None
    with suppress(cfi.Unreadable):
        frame = row.frame.value(call.registers, 0, program.memory.word) if row else None
    # A debugger looks at the instruction before a return address.
    return State(call.pc + call.is_interrupted * program.machine.alignment, call.registers, frame)


def _can_have_called(call: Call, inner: list[Call], program: Program) -> bool:
    callee = program.code.callee_before(call.pc)
    function = program.code.function_at(inner[-1].site) if inner else None
    return callee is not None and (not function or program.flow.may_lead_to(callee, function))


def _caller(call: Call, row: cfi.Row | None, program: Program) -> Call:
    if not row or not row.return_address:
        raise cfi.Unreadable
    inner, load = call.registers, program.memory.word
    frame = row.frame.value(inner, 0, load)
    registers = inner | {"sp": frame}
    registers.pop("x30", None)
    for name, formula in row.registers.items():
        if formula:
            registers[name] = formula.value(inner, frame, load)
        elif name != "sp":
            registers.pop(name, None)
    pc = row.return_address.value(inner, frame, load)
    return Call(pc & program.machine.address_mask, registers)


def _is_signal_return(pc: int, program: Program) -> bool:
    pattern = X86_SIGRETURN if program.machine.is_x86 else AARCH64_SIGRETURN
    return program.code.callee_before(pc) is None and program.code.read(pc, 8) == pattern


def _interrupted(sp: int, program: Program) -> Call:
    layout, word = ucontext_layout(program), program.memory.word
    address = sp if program.machine.is_x86 else sp + SIGINFO_SIZE
    registers = registers_in(address, layout, program)
    if not program.machine.is_x86:
        registers["x30"] = word(address + layout.offsets["x30"])
    return Call(word(address + layout.offsets["pc"]), registers, is_interrupted=True)
