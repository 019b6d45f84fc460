"""Learns where a switch saves each register, by following its instructions.

Boost has changed its layout between releases, and a table that a user typed could be wrong without
anyone noticing. The code cannot be.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..debugger import Problem
from . import flow
from .code import UNKNOWN, Code, Instruction
from .machine import WORD

LONGEST_SWITCH = 400
X86_MEMORY = re.compile(r"(-?\w*)\(%(\w+)\)")
ARM_MEMORY = re.compile(r"\[(\w+)(?:, #(-?\w+))?\](!?)")
# These write to no general register, and to no slot that holds one.
HARMLESS = re.compile(
    r"nop\w*|endbr64|bti|hint|cmp[bwlq]?|test[bwlq]?|fn?stcw|msr|prfm|prefetch\w*"
)


class Layout(NamedTuple):
    """Offsets are from the start of the context."""

    # The preserved registers, `pc`, and `sp` unless the context is on the stack.
    offsets: dict[str, int]
    # Add this to the saved stack pointer to get what it is after the switch returns. A context on
    # the stack is known by its address, which is that saved pointer.
    sp_change: int
    # Where the switch saves `pc` a second time, and where it saves x86's `mxcsr`.
    pc_copy: int | None = None
    control_word: int | None = None

    @property
    def is_on_stack(self) -> bool:
        return "sp" not in self.offsets

    @property
    def has_signature(self) -> bool:
        return self.pc_copy is not None or self.control_word is not None


class _Value(NamedTuple):
    """What a register held as the switch was entered, plus a constant."""

    origin: str
    offset: int = 0

    def plus(self, offset: int) -> _Value:
        return _Value(self.origin, self.offset + offset)


class _Trace:
    """What the registers and memory hold. The origin of a value that we do not know is its own."""

    def __init__(self, is_x86: bool) -> None:
        self.registers: dict[str, _Value] = {} if is_x86 else {"x30": _Value("pc")}
        self.stores: dict[_Value, _Value] = {_Value("sp"): _Value("pc")} if is_x86 else {}
        self.sp, self.has_switched, self._unknowns = _Value("sp"), False, 0

    def get(self, register: str) -> _Value:
        name = _canonical(register)
        return self.sp if name == "sp" else self.registers.get(name, _Value(name))

    def set(self, register: str, value: _Value | None) -> None:
        name, value = _canonical(register), value or self.unknown()
        if name != "sp":
            self.registers[name] = value
        elif value.origin == "sp":
            self.sp = value
        else:
            self.has_switched = True

    def unknown(self) -> _Value:
        self._unknowns += 1
        return _Value(f"?{self._unknowns}")

    def step_x86(self, mnemonic: str, operands: list[str]) -> None:
        name, last = mnemonic.removesuffix("q"), operands[-1]
        if name == "push":
            self.sp = self.sp.plus(-WORD)
            self.stores[self.sp] = self._read_x86(last)
        elif name == "pop":
            value, self.sp = self.stores.get(self.sp), self.sp.plus(WORD)
            self._write_x86(last, value)
        elif name == "mov":
            self._write_x86(last, self._read_x86(operands[0]))
        elif name == "lea":
            self._write_x86(last, self._address_x86(operands[0]))
        elif name in ("add", "sub") and re.fullmatch(r"\$-?(0x[0-9a-f]+|\d+)", operands[0]):
            # gdb prints a negative constant as unsigned.
            amount = (int(operands[0][1:], 0) + (1 << 63)) % (1 << 64) - (1 << 63)
            self._write_x86(last, self._read_x86(last).plus(amount if name == "add" else -amount))
        elif name == "xchg":
            first, second = map(self._read_x86, operands)
            self._write_x86(operands[0], second)
            self._write_x86(last, first)
        else:
            self._write_x86(last, _Value("mxcsr") if name == "stmxcsr" else None)

    def _address_x86(self, operand: str) -> _Value | None:
        match = X86_MEMORY.fullmatch(operand)
        return self.get(match[2]).plus(int(match[1] or "0", 0)) if match else None

    def _read_x86(self, operand: str) -> _Value:
        if re.fullmatch(r"%r(\d+|[a-z]{2})", operand):
            return self.get(operand)
        return self.stores.get(self._address_x86(operand) or self.unknown()) or self.unknown()

    def _write_x86(self, operand: str, value: _Value | None) -> None:
        if address := self._address_x86(operand):
            self.stores[address] = value or self.unknown()
        elif re.fullmatch(r"%\w+", operand):
            self.set(operand, value)

    def step_arm(self, mnemonic: str, operands: list[str]) -> None:
        count = 2 if mnemonic in ("stp", "ldp") else 1
        memory = ARM_MEMORY.fullmatch(operands[count]) if len(operands) > count else None
        if memory and mnemonic in ("stp", "str", "stur", "ldp", "ldr", "ldur"):
            address = self.get(memory[1]).plus(int(memory[2] or "0", 0))
            after = "".join(operands[count + 1 :]).lstrip("#")
            if memory[3] or after:
                self.set(memory[1], address.plus(int(after or "0", 0)))
            size = {"x": WORD, "d": WORD, "q": 2 * WORD}.get(operands[0][0], 0)
            for index, register in enumerate(operands[:count]):
                slot = address.plus(index * (size or 4))
                if mnemonic.startswith("st"):
                    self.stores[slot] = self.get(register) if size else self.unknown()
                else:
                    self.set(register, self.stores.get(slot) if size else None)
        elif mnemonic in ("mov", "fmov") and re.fullmatch(r"[xd]\d+|sp", operands[1]):
            self.set(operands[0], self.get(operands[1]))
        elif mnemonic in ("add", "sub") and len(operands) == 3 and operands[2].startswith("#"):
            amount = int(operands[2][1:], 0) * (1 if mnemonic == "add" else -1)
            self.set(operands[0], self.get(operands[1]).plus(amount))
        elif not mnemonic.startswith("st"):
            self.set(operands[0], None)


def layout_of(name: str, start: int, code: Code) -> Layout:
    trace = _follow(name, start, code)
    by_base: dict[str, dict[str, list[int]]] = {}
    for slot, value in trace.stores.items():
        if value.offset == 0 or value.origin == "sp":
            by_base.setdefault(slot.origin, {}).setdefault(value.origin, []).append(slot.offset)
    # A switch may ignore the floating-point registers, whose variables are then not shown.
    needed = {"pc", *(r for r in code.machine.preserved if not r.startswith("d"))}
    for base, slots in by_base.items():
        if needed <= slots.keys() and (base == "sp" or "sp" in slots):
            origin = trace.sp.offset if base == "sp" else 0
            saved_sp = trace.sp if base == "sp" else trace.stores[_Value(base, slots["sp"][0])]
            wanted = ("pc", *code.machine.preserved, *["sp"] * (base != "sp"))
            return Layout(
                {register: slots[register][0] - origin for register in wanted if register in slots},
                code.machine.call_size - saved_sp.offset,
                slots["pc"][1] - origin if len(slots["pc"]) > 1 else None,
                slots["mxcsr"][0] - origin if "mxcsr" in slots else None,
            )
    raise Problem(
        f"`{name}` does not save its return address and all of a caller's registers in one place"
    )


def _follow(name: str, start: int, code: Code) -> _Trace:
    """Up to the instruction that changes stacks."""
    trace, seen = _Trace(code.machine.is_x86), {start}
    pending = _instructions_from(start, code)
    while pending and not trace.has_switched:
        instruction = pending.pop()
        mnemonic, target = instruction.mnemonic, flow.target_of(instruction)
        if flow.JUMP.fullmatch(mnemonic) and target != UNKNOWN and target not in seen:
            seen.add(target)
            pending = _instructions_from(code.behind_stub(target), code)
        elif any(p.fullmatch(mnemonic) for p in (flow.JUMP, flow.BRANCH, flow.CALL, flow.RETURN)):
            break
        elif instruction.operands and not HARMLESS.fullmatch(mnemonic):
            step = trace.step_x86 if code.machine.is_x86 else trace.step_arm
            step(mnemonic, instruction.operands)
    if not trace.has_switched:
        raise Problem(f"`{name}` does not change stacks before its first branch, call or return")
    return trace


def _instructions_from(start: int, code: Code) -> list[Instruction]:
    """The first is last."""
    section = code.section_at(start)
    stop = min(start + LONGEST_SWITCH, section.addresses.stop) if section else start
    return code.instructions(range(start, stop))[::-1] if section else []


def _canonical(register: str) -> str:
    """The name of the whole register of which this is a part."""
    name = register.lstrip("%")
    for pattern, whole in [
        (r"[re]sp", "sp"),
        (r"e([a-z]{2})", r"r\1"),
        (r"([a-d])[xlh]", r"r\1x"),
        (r"(r\d+)[dwb]", r"\1"),
        (r"w(\d+)", r"x\1"),
        (r"[qvs](\d+)(\..*)?", r"d\1"),
    ]:
        if match := re.fullmatch(pattern, name):
            return match.expand(whole)
    return {"fp": "x29", "lr": "x30"}.get(name, name)
