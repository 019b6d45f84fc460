"""The fiber commands in lldb."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import partial
from itertools import islice
from typing import Any

import lldb  # type: ignore[import-not-found]

from ..debugger import Kind, Object, Place
from ..in_lldb import Lldb, LldbType, add_commands
from .commands import commands_with
from .inspector import Section, State, Symbol, Thread, Variables, View
from .lldb_mirror import mirror_thread
from .machine import machine_named

ALIASES = {"x29": "fp", "x30": "lr"}


class LldbInspector:
    def __init__(self, debugger: Lldb) -> None:
        self.debugger, self.target = debugger, debugger.target
        self.machine = machine_named(self.target.triple, debugger.word_size, debugger.byte_order)

    def sections(self) -> list[Section]:
        pending = [(module, each) for module in self.target.modules for each in module.sections]
        found = []
        while pending:
            module, section = pending.pop()
            pending += [(module, part) for part in section]
            start = section.GetLoadAddress(self.target)
            if start != lldb.LLDB_INVALID_ADDRESS and not section.GetNumSubSections():
                addresses = range(start, start + section.GetByteSize())
                found.append(Section(section.name or "", module.file.fullpath or "", addresses))
        return found

    def read_constant(self, address: int, size: int) -> bytes:
        where = self.target.ResolveLoadAddress(address)
        data: bytes | None = self.target.ReadMemory(where, size, lldb.SBError()) if size else b""
        return data if data and len(data) == size else b""

    def disassemble(self, addresses: range) -> list[tuple[int, str]]:
        target, data = self.target, self.read_constant(addresses.start, len(addresses))
        start, flavor = target.ResolveLoadAddress(addresses.start), "att" * self.machine.is_x86
        return [
            (
                i.GetAddress().GetLoadAddress(target),
                f"{i.GetMnemonic(target)} {i.GetOperands(target)}",
            )
            for i in (target.GetInstructionsWithFlavor(start, flavor or None, data) if data else [])
        ]

    def symbol_around(self, address: int) -> Symbol | None:
        symbol = self.target.ResolveLoadAddress(address).GetSymbol()
        # lldb makes up a name for a function whose symbol has been stripped.
        if not symbol.IsValid() or symbol.name.startswith("___lldb_unnamed"):
            return None
        return Symbol(symbol.name, symbol.GetStartAddress().GetLoadAddress(self.target))

    def functions_named(self, name: str) -> set[int]:
        found = set()
        for context in self.target.FindFunctions(name, lldb.eFunctionNameTypeAuto):
            owner = context.function if context.function.IsValid() else context.symbol
            found.add(owner.GetStartAddress().GetLoadAddress(self.target))
        for context in self.target.FindSymbols(name, lldb.eSymbolTypeCode):
            found.add(context.symbol.GetStartAddress().GetLoadAddress(self.target))
        return found - {lldb.LLDB_INVALID_ADDRESS}

    def places(self, address: int) -> list[Place]:
        where = self.target.ResolveLoadAddress(address)
        if not where.GetFunction().IsValid():
            return []
        position, places = where.GetLineEntry(), []
        file, line = position.GetFileSpec(), position.GetLine() if position.IsValid() else 0
        for block in (block for block in _blocks_at(where) if block.IsInlined()):
            places.append(Place(block.GetInlinedName() or "??", file.fullpath or "??", line))
            file, line = block.GetInlinedCallSiteFile(), block.GetInlinedCallSiteLine()
        return [*places, Place(where.GetFunction().name or "??", file.fullpath or "??", line)]

    def threads(self) -> list[Thread]:
        found = []
        for thread in self.debugger.process:
            frame, names = thread.GetFrameAtIndex(0), self.machine.general_registers()
            registers = {n: frame.FindRegister(ALIASES.get(n, n)).unsigned for n in names}
            # On x86, lldb also has a register of 16 bits by that name.
            registers["sp"] = frame.GetSP()
            found.append(Thread(thread.GetIndexID(), frame.GetPC(), registers))
        return found

    def views(self, states: list[State]) -> Generator[View, None, None]:
        pc, registers, _ = states[0]
        function = self.target.ResolveLoadAddress(pc - 1).GetSymbol().GetStartAddress()
        entry = function.GetLoadAddress(self.target)
        with mirror_thread(self, self.target, entry, pc, registers) as thread:
            for frames in islice(_calls_of(thread), 1, None):
                yield View(frames[0].GetPC(), frames[0].GetSP(), partial(self._variables, frames))

    def _variables(self, frames: list[Any]) -> list[Variables]:
        """`SBFrame.GetVariables` would leave out those that are optimized out here."""
        scopes: list[dict[str, str]] = [{}]
        for block in _blocks_around(frames[0].GetBlock()):
            if len(scopes) > len(frames):
                return []
            frame = frames[len(scopes) - 1]
            line = frame.GetLineEntry().GetLine()
            for value in reversed(list(block.GetVariables(frame, True, True, False, 0))):
                is_argument = value.GetValueType() == lldb.eValueTypeVariableArgument
                is_declared = is_argument or value.GetDeclaration().GetLine() <= line or line == 0
                if value.name and is_declared and value.name not in scopes[-1]:
                    scopes[-1][value.name] = self._text_of(value)
            scopes += [{}] if block.IsInlined() else []
        return [list(reversed(scope.items())) for scope in scopes]

    def _text_of(self, value: Any) -> str:
        """It is printed in the user's own target, which has their formatters."""
        value = value.GetNonSyntheticValue()
        type, address = LldbType(value.GetType()), value.GetLoadAddress()
        if value.GetError().Fail():
            return "<optimized out>"
        is_object = type.kind in (Kind.RECORD, Kind.ARRAY)
        if is_object and address != lldb.LLDB_INVALID_ADDRESS:
            return self.debugger.format(Object(type, address))
        data = bytes(value.GetData().uint8s)
        if len(data) < type.size:
            return "<optimized out>"
        caveat = " (a part that is optimized out shows as 0)" * is_object
        return self.debugger.format(Object(type, None, data)) + caveat


def _calls_of(thread: Any) -> Iterator[list[Any]]:
    """Each real frame, after those that were inlined into it."""
    frames, index = [], 0
    # Asking for their number would unwind all of them.
    while (frame := thread.GetFrameAtIndex(index)).IsValid():
        index += 1
        if not frame.IsArtificial():
            frames.append(frame)
            if not frame.IsInlined():
                yield frames
                frames = []


def _blocks_at(address: Any) -> Iterator[Any]:
    return _blocks_around(address.GetBlock())


def _blocks_around(block: Any) -> Iterator[Any]:
    while block.IsValid():
        yield block
        block = block.GetParent()


def register(debugger: Any) -> None:
    add_commands(debugger, commands_with(LldbInspector))
