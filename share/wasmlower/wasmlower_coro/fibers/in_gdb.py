"""The fiber commands in gdb.

To read a fiber's variables, an unwinder tells gdb that the fiber called the newest frame of the
selected thread. That writes nothing, so it works on a core dump, and it lasts for one command.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import gdb
import gdb.unwinder

from ..debugger import Debugger, Place, Problem
from ..gdb_basics import in_att_syntax, output, setting
from ..in_gdb import GdbCommand
from . import names
from .commands import commands_with
from .inspector import Section, State, Symbol, Thread, Variables, View
from .machine import Machine, machine_named

SECTION = re.compile(r"(?m)^\s*(0x[0-9a-f]+) - (0x[0-9a-f]+) is (\.\S+|__\S+)(?: in (.*))?$")
HIGHEST_ADDRESS = (1 << 63) - 1
SYMBOL = re.compile(r"(.*?)(?: \+ (\d+))? in section ")


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


def _frame_id(sp: int) -> _FrameId:
    """No real frame has this pc."""
    address = gdb.lookup_type("void").pointer()
    return _FrameId(gdb.Value(sp).cast(address), gdb.Value(1).cast(address))


class _Splice(gdb.unwinder.Unwinder):
    """It unwinds the fiber too. gdb's own unwinders refuse signed return addresses in some core
    dumps, and can loop for ever at a signal's frame on AArch64."""

    def __init__(self, machine: Machine, states: list[State]) -> None:
        super().__init__("wasmlower fiber")
        self.machine, self.states = machine, states
        self.indices = {(state.pc, state.registers["sp"]): n for n, state in enumerate(states)}
        self.level: int | None = None

    def __call__(self, pending: Any) -> Any:
        # gdb does not ask about inlined frames, so the first level need not be 0.
        self.level = pending.level() if self.level is None else self.level
        if pending.level() == self.level:
            # gdb stops if a caller's frame is below its callee's.
            index, address = -1, self.states[0].registers["sp"] - 16
        elif (key := (_register(pending, "pc"), _register(pending, "sp"))) not in self.indices:
            index, address = len(self.states), HIGHEST_ADDRESS
        elif known := self.states[self.indices[key]].frame_address:
            index, address = self.indices[key], known
        else:
            return None
        info = pending.create_unwind_info(_frame_id(address))
        # gdb refuses a frame whose caller has no pc.
        last = State(0, {"sp": HIGHEST_ADDRESS}, None)
        caller = self.states[index + 1] if index + 1 < len(self.states) else last
        for name, number in (caller.registers | {"pc": caller.pc}).items():
            register = self._whole(name, pending)
            type = pending.read_register(register).type
            value = gdb.Value(number.to_bytes(type.sizeof, "little"), type)
            info.add_saved_register(register, value)
        return info

    def _whole(self, name: str, pending: Any) -> str:
        """gdb unwinds only the registers that the processor has, and not their parts or aliases."""
        if self.machine.is_x86:
            return {"sp": "rsp", "pc": "rip"}.get(name, name)
        return name.replace("d", "z" if pending.architecture().registers().find("z0") else "v")


class GdbInspector:
    def __init__(self, debugger: Debugger) -> None:
        self.debugger, self.architecture = debugger, gdb.selected_inferior().architecture()
        self.machine = machine_named(
            self.architecture.name(), debugger.word_size, debugger.byte_order
        )

    def sections(self) -> list[Section]:
        program = gdb.selected_inferior().progspace.filename or ""
        return [
            Section(name, file or program, range(int(start, 16), int(end, 16)))
            for start, end, name, file in SECTION.findall(output("info files"))
        ]

    def read_constant(self, address: int, size: int) -> bytes:
        return self.debugger.read(address, size)

    def disassemble(self, addresses: range) -> list[tuple[int, str]]:
        with in_att_syntax(self.architecture), suppress(gdb.error):
            found: Any = self.architecture.disassemble(addresses.start, addresses.stop - 1)
            return [(instruction["addr"], instruction["asm"]) for instruction in found]
        return []

    def symbol_around(self, address: int) -> Symbol | None:
        match = SYMBOL.match(output(f"info symbol {address:#x}"))
        return Symbol(match[1], address - int(match[2] or 0)) if match else None

    def functions_named(self, name: str) -> set[int]:
        try:
            _, places = gdb.decode_line(name)
        except gdb.error:
            return set()
        return {place.pc for place in places or []}

    def places(self, address: int) -> list[Place]:
        position = gdb.find_pc_line(address)
        file, line, places = position.symtab, position.line, list[Place]()
        for block in _blocks_at(address):
            if function := block.function:
                # gcc nests a lambda's block in that of the function which defines it.
                if places and self._owner_of(block.start) != self._owner_of(address):
                    break
                places.append(Place(function.print_name, file.filename if file else "??", line))
                # Of an inlined function, these are where it was called.
                file, line = function.symtab, function.line
        return places

    def _owner_of(self, address: int) -> str:
        symbol = self.symbol_around(address)
        return names.plain(symbol.name) if symbol else ""

    def threads(self) -> list[Thread]:
        found = []
        with _whole_stacks():
            for thread in gdb.selected_inferior().threads():
                if thread.is_running():
                    raise Problem(f"thread {thread.num} is running; stop it with `interrupt -a`")
                thread.switch()
                frame, general = gdb.newest_frame(), self.machine.general_registers()
                found.append(
                    Thread(thread.num, frame.pc(), {n: _register(frame, n) for n in general})
                )
        return found

    def views(self, states: list[State]) -> Generator[View, None, None]:
        with _whole_stacks(_Splice(self.machine, states)):
            for frames in islice(_calls_from(gdb.newest_frame()), 1, None):
                real = frames[-1]
                yield View(real.pc(), _register(real, "sp"), partial(_variables, frames))


def _calls_from(newest: gdb.Frame) -> Iterator[list[gdb.Frame]]:
    """Each real frame, after those that were inlined into it."""
    frames = list[gdb.Frame]()
    frame: gdb.Frame | None = newest
    while frame:
        if frame.type() != gdb.TAILCALL_FRAME:
            frames.append(frame)
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            yield frames
            frames = []
        try:
            frame = frame.older()
        except gdb.error:
            return


def _variables(frames: list[gdb.Frame]) -> list[Variables]:
    return [_variables_of(frame) for frame in frames]


def _variables_of(frame: gdb.Frame) -> Variables:
    try:
        block: gdb.Block | None = frame.block()
    except RuntimeError:
        return []
    line, symbols = frame.find_sal().line, dict[str, gdb.Symbol]()
    while block:
        for symbol in reversed(list(block)):
            is_declared = symbol.is_argument or symbol.line <= line or line == 0
            is_local = symbol.needs_frame or symbol.addr_class != gdb.SYMBOL_LOC_STATIC
            is_value = symbol.is_variable or symbol.is_argument or symbol.is_constant
            if is_value and is_local and is_declared and not _is_enumerator(symbol):
                symbols.setdefault(symbol.name, symbol)
        block = None if block.function else block.superblock
    return [(name, _text_of(symbols[name], frame)) for name in reversed(symbols)]


def _is_enumerator(symbol: gdb.Symbol) -> bool:
    type = symbol.type
    if not symbol.is_constant or not type or type.code != gdb.TYPE_CODE_ENUM:
        return False
    return any(field.name == symbol.name for field in type.fields())


def _text_of(symbol: gdb.Symbol, frame: gdb.Frame) -> str:
    try:
        return symbol.value(frame).format_string(deref_refs=True)
    except (gdb.error, RuntimeError) as error:
        return f"<error: {error}>"


def _blocks_at(address: int) -> Iterator[gdb.Block]:
    block = None
    with suppress(RuntimeError):
        block = gdb.block_for_pc(address)
    while block and not block.is_static and not block.is_global:
        yield block
        block = block.superblock


def _register(frame: gdb.Frame, name: str) -> int:
    return int(frame.read_register(name)) % (1 << 64)


@contextmanager
def _whole_stacks(splice: _Splice | None = None) -> Iterator[None]:
    """Other scripts' unwinders may add frames that are not on the stack, so they are turned off."""
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    everywhere: list[Any] = [gdb, gdb.current_progspace(), *gdb.objfiles()]
    others = [each for locus in everywhere for each in locus.frame_unwinders if each.enabled]
    try:
        for unwinder in others:
            unwinder.enabled = False
        everywhere[0].frame_unwinders.extend([splice] if splice else [])
        gdb.invalidate_cached_frames()
        with setting("backtrace past-main", "on"):
            yield
    finally:
        if splice:
            everywhere[0].frame_unwinders.remove(splice)
        for unwinder in others:
            unwinder.enabled = True
        thread.switch()
        gdb.invalidate_cached_frames()
        frame = gdb.newest_frame()
        for _ in range(level):
            frame = frame.older() or frame
        frame.select()


def register() -> None:
    for name, command in commands_with(GdbInspector).items():
        GdbCommand(name, command)
