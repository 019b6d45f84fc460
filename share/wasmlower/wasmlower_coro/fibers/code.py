"""The program's code: its functions, their names, and what a call instruction calls."""

from __future__ import annotations

import re
from bisect import bisect_right
from contextlib import suppress
from functools import cache
from struct import unpack
from typing import NamedTuple

from ..debugger import Place
from . import cfi, names
from .inspector import Inspector, Section
from .pages import Pages

CODE_SECTION = re.compile(r"\.l?text|\.i?plt|\.init$|__libc_freeres_fn")
# The target of a call or a jump through a pointer.
UNKNOWN = -1
# `jmp *offset(%rip)`, after an optional `endbr64` and `bnd`.
X86_STUB = re.compile(rb"(?s)(?:\xf3\x0f\x1e\xfa)?\xf2?\xff\x25(....)")
# The forms of `call *operand`.
X86_INDIRECT_CALL = re.compile(
    rb"(?s)\xff([\x10-\x13\x16\x17\xd0-\xd7]|[\x14\x50-\x53\x55-\x57].|\x54..|"
    rb"[\x90-\x93\x95-\x97]....|[\x14\x94].....)\Z"
)
BTI_C, BR_X16, BR_X17 = 0xD503245F, 0xD61F0200, 0xD61F0220
PREFIXES = re.compile(r"^((notrack|bnd|repz?|lock|data16|cs)\s+)+")
COMMENT = re.compile(r"\s(<|# |//|;).*")


class Instruction(NamedTuple):
    address: int
    mnemonic: str
    operands: list[str]


class Code:
    def __init__(self, inspector: Inspector) -> None:
        self.inspector, self.machine = inspector, inspector.machine
        self.memory = Pages(inspector.debugger)
        self.sections = sorted(inspector.sections(), key=lambda section: section.addresses.start)
        self.text = [section for section in self.sections if CODE_SECTION.match(section.name)]
        self._starts = [section.addresses.start for section in self.text]
        self.read = cache(self._read)
        self._table = cache(self._read_table)
        self.function_at = cache(self._function_at)
        self.row_at = cache(self._row_at)
        self.places = cache(self._places)
        self.callee_before = cache(self._callee_before)
        self.instructions = cache(self._instructions)

    def section_at(self, address: int) -> Section | None:
        """Only one that holds code."""
        index = bisect_right(self._starts, address) - 1
        return self.text[index] if index >= 0 and address in self.text[index].addresses else None

    def contents(self, name: str) -> dict[str, bytes]:
        """Of the section with that name, by file."""
        return {s.file: self._bytes_of(s) for s in self.sections if s.name == name}

    def functions_named(self, name: str) -> set[int]:
        """Where each starts. That leaves out the copies that were inlined."""
        symbols = map(self.inspector.symbol_around, self.inspector.functions_named(name))
        starts = {
            self.behind_stub(symbol.start)
            for symbol in symbols
            # The C library has an alias for each of its functions.
            if symbol and names.is_called(names.plain(symbol.name).lstrip("_"), name.lstrip("_"))
        }
        return {at for at in starts if (s := self.section_at(at)) and "plt" not in s.name}

    def behind_stub(self, address: int) -> int:
        """The function to which a linker's stub jumps. Any other address is returned as it is."""
        data = self.read(address, 20)
        if self.machine.is_x86:
            if not (stub := X86_STUB.match(data)):
                return address
            return self.memory.word(address + stub.end() + unpack("<i", stub[1])[0])
        words = unpack("<5I", data.ljust(20, b"\0"))
        skipped = words[0] == BTI_C
        adrp, second, third, fourth = words[skipped:][:4]
        if adrp & 0x9F00001F != 0x90000010:
            return address
        pages = _signed((adrp >> 5 & 0x7FFFF) << 2 | adrp >> 29 & 3, 21)
        page, offset = ((address + 4 * skipped >> 12) + pages) << 12, second >> 10 & 0xFFF
        if fourth == BR_X17:
            return self.memory.word(page + 8 * offset)
        return self.behind_stub(page + offset) if third == BR_X16 else address

    def _read(self, address: int, size: int) -> bytes:
        """It stops at the section's end. Between sections, a core dump may yield only zeros."""
        section = self.section_at(address)
        size = min(size, section.addresses.stop - address) if section else size
        return self.inspector.read_constant(address, size) if 0 < address < 1 << 63 else b""

    def _callee_before(self, address: int) -> int | None:
        """What the call that returns to `address` calls. None if there is no such call."""
        if not self.section_at(address - 1):
            return None
        if not self.machine.is_x86:
            word = int.from_bytes(self.read(address - 4, 4), "little") * (address % 4 == 0)
            if word >> 26 == 0b100101:
                return self.behind_stub(address - 4 + 4 * _signed(word & 0x3FFFFFF, 26))
            return UNKNOWN if word & 0xFEFFF000 == 0xD63F0000 else None
        data = self.read(address - 7, 7)
        target = address + int.from_bytes(data[3:], "little", signed=True)
        if data[2:3] == b"\xe8" and self.section_at(target):
            return self.behind_stub(target)
        # The pointer there may be a variable, which has changed since the call.
        if data[1:3] == b"\xff\x15":
            is_fixed = any(target in s.addresses for s in self.sections if ".got" in s.name)
            return self.memory.word(target) if is_fixed else UNKNOWN
        return UNKNOWN if X86_INDIRECT_CALL.search(data) else None

    def _instructions(self, addresses: range) -> list[Instruction]:
        found = []
        for address, text in self.inspector.disassemble(addresses):
            mnemonic, *rest = PREFIXES.sub("", COMMENT.sub("", text).strip()).split(None, 1) or [""]
            operands = re.findall(r"(?:[^,([]|\([^)]*\)|\[[^]]*\])+", "".join(rest))
            found.append(Instruction(address, mnemonic, [part.strip() for part in operands]))
        return found

    def _places(self, address: int) -> list[Place]:
        """Never empty. Without debug info, the file is the binary and the line is -1."""
        if places := self.inspector.places(address):
            return [place._replace(function=names.plain(place.function)) for place in places]
        symbol, function = self.inspector.symbol_around(address), self.function_at(address)
        section = self.section_at(address)
        # In a stripped file, the nearest symbol may be another function's.
        is_own = symbol and (not function or symbol.start in function)
        name = names.plain(symbol.name) if symbol and is_own else ""
        return [Place(name, section.file if section else "", -1)]

    def _function_at(self, address: int) -> range | None:
        """None unless it has an unwind table."""
        section = self.section_at(address)
        return self._table(section.file).function_at(address) if section else None

    def _row_at(self, address: int) -> cfi.Row | None:
        if section := self.section_at(address):
            with suppress(cfi.Unreadable):
                return self._table(section.file).row_at(address)
        return None

    def _read_table(self, file: str) -> cfi.Table:
        for section in self.sections:
            if section.file == file and section.name == ".eh_frame":
                return cfi.Table(self._bytes_of(section), section.addresses.start, self.machine)
        return cfi.Table(b"", 0, self.machine)

    def _bytes_of(self, section: Section) -> bytes:
        return self.inspector.read_constant(section.addresses.start, len(section.addresses))


def _signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)
