"""Reads `.eh_frame`, which says for each instruction where the caller's registers are.

The *frame address* is what the stack pointer was before the call.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from .machine import Machine, Registers

# The size and the sign of each way to encode a pointer. Size 0 is LEB128.
ENCODINGS = {0: (8, False), 1: (0, False), 2: (2, False), 3: (4, False), 4: (8, False)}
ENCODINGS |= {9: (0, True), 10: (2, True), 11: (4, True), 12: (8, True)}
PC_RELATIVE = 0x10
BREG, DEREF, PLUS_UCONST = 0x70, 0x06, 0x23
# Stands for the frame address where a register is expected.
FRAME = "frame"


class Unreadable(Exception):
    """The table uses something that we do not implement, or a register that was not saved."""


class Formula(NamedTuple):
    """A register plus the first offset. Each further offset is added after a load."""

    register: str
    offsets: tuple[int, ...]

    def value(self, registers: Registers, frame: int, load: Callable[[int], int]) -> int:
        if self.register != FRAME and self.register not in registers:
            raise Unreadable
        value = registers.get(self.register, frame) + self.offsets[0]
        for offset in self.offsets[1:]:
            value = load(value) + offset
        return value


class Row(NamedTuple):
    """How to get from one instruction to its caller."""

    frame: Formula
    # None for a register that is lost. One that is not here is unchanged.
    registers: dict[str, Formula | None]
    # None at the base of a thread's stack.
    return_address: Formula | None


class _Cursor:
    def __init__(self, data: bytes, position: int) -> None:
        self.data, self.position = data, position

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > len(self.data):
            raise Unreadable
        return self.data[self.position - size : self.position]

    def number(self, size: int = 0, signed: bool = False) -> int:
        if size:
            return int.from_bytes(self.take(size), "little", signed=signed)
        value, shift, byte = 0, 0, 0x80
        while byte & 0x80:
            byte = self.take(1)[0]
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value - (1 << shift) if signed and byte & 0x40 else value

    def pointer(self, encoding: int) -> int:
        if encoding & 0xF not in ENCODINGS:
            raise Unreadable
        return self.number(*ENCODINGS[encoding & 0xF])


class _Common(NamedTuple):
    """What several functions share: a CIE."""

    code_factor: int
    data_factor: int
    return_register: int
    encoding: int
    has_augmentation: bool
    instructions: bytes


class _Entry(NamedTuple):
    """An FDE."""

    function: range
    common: _Common
    # Where the rest of it lies in the table.
    body: slice


class Table:
    def __init__(self, data: bytes, address: int, machine: Machine) -> None:
        self.data, self.address, self.machine = data, address, machine
        self._common = cache(self._read_common)
        self._entries = sorted(self._read_entries(), key=lambda entry: entry.function.start)
        self._starts = [entry.function.start for entry in self._entries]

    def function_at(self, address: int) -> range | None:
        index = bisect_right(self._starts, address) - 1
        is_found = index >= 0 and address in self._entries[index].function
        return self._entries[index].function if is_found else None

    def row_at(self, address: int) -> Row:
        if not self.function_at(address):
            raise Unreadable
        function, common, body = self._entries[bisect_right(self._starts, address) - 1]
        cursor = _Cursor(self.data[body], 0)
        if common.has_augmentation:
            cursor.take(cursor.number())
        state = _State(common, self.machine)
        state.run(_Cursor(common.instructions, 0), 0)
        state.initial = dict(state.rules)
        state.run(cursor, address - function.start)
        return state.row()

    def _read_entries(self) -> list[_Entry]:
        entries, start = list[_Entry](), 0
        while size := int.from_bytes(self.data[start : start + 4], "little"):
            cursor, end = _Cursor(self.data, start + 4), start + 4 + size
            try:
                if distance := cursor.number(4):
                    common = self._common(start + 4 - distance)
                    is_relative = common.encoding & 0x70 == PC_RELATIVE
                    first = (self.address + cursor.position) * is_relative
                    first += cursor.pointer(common.encoding)
                    if function := range(first, first + cursor.pointer(common.encoding)):
                        entries.append(_Entry(function, common, slice(cursor.position, end)))
            except Unreadable:
                # That function then counts as having no table.
                pass
            start = end
        return entries

    def _read_common(self, start: int) -> _Common:
        cursor = _Cursor(self.data, start)
        end = start + 4 + cursor.number(4)
        version, letters = cursor.take(5)[4], ""
        while letter := cursor.number(1):
            letters += chr(letter)
        code_factor, data_factor = cursor.number(), cursor.number(signed=True)
        register, encoding = cursor.number(1 if version == 1 else 0), 0
        if letters and not letters.startswith("z"):
            raise Unreadable
        extra = _Cursor(cursor.take(cursor.number()) if letters else b"", 0)
        for name in letters:
            if name == "R":
                encoding = extra.number(1)
            elif name == "P":
                extra.pointer(extra.number(1))
            elif name == "L":
                extra.take(1)
        instructions = self.data[cursor.position : end]
        return _Common(code_factor, data_factor, register, encoding, bool(letters), instructions)


class _State:
    """The machine that runs a table's instructions. Registers go by their numbers."""

    def __init__(self, common: _Common, machine: Machine) -> None:
        self.common, self.machine = common, machine
        self.frame = Formula("sp", (0,))
        self.rules: dict[int, Formula | None] = {}
        self.initial: dict[int, Formula | None] = {}
        self.remembered: list[tuple[Formula, dict[int, Formula | None]]] = []

    def row(self) -> Row:
        names, link = self.machine.registers, self.common.return_register
        registers = {
            names[number]: rule
            for number, rule in self.rules.items()
            if names.get(number) in (*self.machine.preserved, "sp")
        }
        return Row(self.frame, registers, self.rules.get(link, Formula(self._name(link), (0,))))

    def run(self, cursor: _Cursor, distance: int) -> None:
        """Up to the instruction that is `distance` bytes into the function."""
        while distance >= 0 and cursor.position < len(cursor.data):
            code = cursor.number(1)
            if code >> 6 == 1:
                distance -= (code & 0x3F) * self.common.code_factor
            elif code in (2, 3, 4):
                distance -= cursor.number(1 << code - 2) * self.common.code_factor
            else:
                self._apply(code, cursor)

    def _apply(self, code: int, cursor: _Cursor) -> None:
        factor, rules = self.common.data_factor, self.rules
        has_register = code in (5, 6, 7, 8, 9, 0xC, 0xD, 0x10, 0x11, 0x12, 0x14, 0x15, 0x16)
        register = cursor.number() if has_register else code & 0x3F
        if code >> 6 == 2 or code in (5, 0x11):  # offset
            rules[register] = Formula(FRAME, (cursor.number(signed=code == 0x11) * factor, 0))
        elif code in (0x14, 0x15):  # val_offset
            rules[register] = Formula(FRAME, (cursor.number(signed=code == 0x15) * factor,))
        elif code >> 6 == 3 or code in (6, 8):  # restore, same_value
            rules.pop(register, None)
            if code != 8 and register in self.initial:
                rules[register] = self.initial[register]
        elif code == 7:  # undefined
            rules[register] = None
        elif code == 9:  # register
            rules[register] = Formula(self._name(cursor.number()), (0,))
        elif code == 0xA:  # remember_state
            self.remembered.append((self.frame, dict(rules)))
        elif code == 0xB and self.remembered:  # restore_state
            self.frame, self.rules = self.remembered.pop()
        elif code in (0xC, 0xE, 0x12, 0x13):  # def_cfa, def_cfa_offset
            offset = cursor.number(signed=True) * factor if code > 0xE else cursor.number()
            base = self._name(register) if has_register else self.frame.register
            self.frame = Formula(base, (offset,))
        elif code == 0xD:  # def_cfa_register
            self.frame = Formula(self._name(register), self.frame.offsets)
        elif code == 0xF:  # def_cfa_expression
            self.frame = self._expression(cursor)
        elif code in (0x10, 0x16):  # expression, val_expression
            base, offsets = self._expression(cursor)
            rules[register] = Formula(base, offsets + (0,) * (code == 0x10))
        elif code == 0x2E:  # GNU_args_size
            cursor.number()
        elif code not in (0, 0x2D):  # nop, negate_ra_state
            raise Unreadable

    def _expression(self, outer: _Cursor) -> Formula:
        """Only what compilers write for a stack that they realign. The rest has no value."""
        cursor, unknown = _Cursor(outer.take(outer.number()), 0), Formula("", (0,))
        register = cursor.number(1) - BREG
        if not 0 <= register < 32:
            return unknown
        offsets = [cursor.number(signed=True)]
        while cursor.position < len(cursor.data):
            operation = cursor.number(1)
            if operation == DEREF:
                offsets.append(0)
            elif operation == PLUS_UCONST:
                offsets[-1] += cursor.number()
            else:
                return unknown
        return Formula(self._name(register), tuple(offsets))

    def _name(self, number: int) -> str:
        return self.machine.registers.get(number, "")
