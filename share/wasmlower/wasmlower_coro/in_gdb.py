"""The commands in gdb."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import gdb

from .commands import COMMANDS, Command
from .debugger import Activation, Field, Kind, Object, Place, Problem, Type, Value
from .gdb_basics import (
    addresses_of,
    as_cxx,
    callee_of,
    frames_from,
    function_block,
    output,
    setting,
)

KINDS = {
    gdb.TYPE_CODE_INT: Kind.INTEGER,
    gdb.TYPE_CODE_PTR: Kind.POINTER,
    gdb.TYPE_CODE_REF: Kind.REFERENCE,
    gdb.TYPE_CODE_RVALUE_REF: Kind.REFERENCE,
    gdb.TYPE_CODE_STRUCT: Kind.RECORD,
    gdb.TYPE_CODE_UNION: Kind.RECORD,
    gdb.TYPE_CODE_ARRAY: Kind.ARRAY,
}
ADDRESS = "(0x[0-9a-f]+)"
C_SYMBOL = re.compile(r"(?!_Z)\w+(@.*)?")
CLASS_OPERATOR = re.compile(r"::operator (new|delete)\b")


class GdbType:
    def __init__(self, declared: gdb.Type) -> None:
        self.declared = declared

    @cached_property
    def raw(self) -> gdb.Type:
        return self.declared.strip_typedefs()

    @property
    def kind(self) -> Kind:
        return KINDS.get(self.raw.code, Kind.OTHER)

    @property
    def name(self) -> str:
        return self.raw.name or str(self.raw)

    @property
    def size(self) -> int:
        return self.raw.sizeof

    def target(self) -> Type:
        return GdbType(self.raw.target())

    def parameters(self) -> list[Type]:
        fields = self.raw.fields() if self.raw.code == gdb.TYPE_CODE_FUNC else []
        return [GdbType(field.type) for field in fields if field.type]

    def has_allocation_operator(self) -> bool:
        # Python sees no methods, and the name of a type may not parse.
        gdb.set_convenience_variable("_coro_class", gdb.Value(0).cast(self.raw.pointer()))
        return bool(re.search(r"operator (new|delete)\(", output("ptype/M $_coro_class")))

    def bases(self) -> list[Type]:
        fields = self.raw.fields() if self.kind == Kind.RECORD else []
        return [GdbType(field.type) for field in fields if field.is_base_class and field.type]

    def fields(self) -> list[Field]:
        # A static member has no position, and that of a virtual base is not constant.
        return [
            Field("" if f.is_base_class else f.name or "", GdbType(f.type), position, f.bitsize)
            for f in (self.raw.fields() if self.kind == Kind.RECORD else [])
            if f.type and (position := getattr(f, "bitpos", None)) is not None
        ]


class Gdb:
    def __init__(self) -> None:
        self.inferior = gdb.selected_inferior()
        if not self.inferior.threads():
            raise Problem("there is no process; run the program, or load a core dump")
        self.word_size = gdb.lookup_type("void").pointer().sizeof
        is_big = "big" in output("show endian")
        self.byte_order: Literal["little", "big"] = "big" if is_big else "little"

    def read(self, address: int, size: int) -> bytes:
        try:
            return bytes(self.inferior.read_memory(address, size))
        except gdb.error:
            return b""

    def writable_regions(self) -> list[range]:
        sections = output("maintenance info sections")
        if dumped := _ranges(rf"{ADDRESS}->{ADDRESS} at \w+: load\w+ (?!.*READONLY)", sections):
            return dumped
        # Before gdb 12, this has no permissions.
        pattern = rf"(?m)^ *{ADDRESS} +{ADDRESS} +\w+ +\w+ +(?![r-]-[x-][ps])"
        return _ranges(pattern, output("info proc mappings"))

    def code_regions(self) -> list[range]:
        return _ranges(rf"{ADDRESS} - {ADDRESS} is \.l?text", output("info files"))

    def stack_pointers(self) -> list[int]:
        return [int(gdb.newest_frame().read_register("sp")) for _ in self._each_thread()]

    def activations(self) -> Iterator[Activation]:
        chosen = gdb.selected_thread(), gdb.selected_frame().level()
        for thread in self._each_thread():
            for frame in frames_from(gdb.newest_frame()):
                symbols = {symbol.name: symbol for symbol in _symbols_of(frame)}
                if "__coro_frame" in symbols or "__promise" in symbols:
                    is_selected = thread == chosen[0] and frame.level() >= chosen[1]
                    yield _activation(frame, symbols, thread, is_selected)

    def _each_thread(self) -> Iterator[gdb.InferiorThread]:
        """Selects each in turn."""
        selected, frame = gdb.selected_thread(), gdb.selected_frame()
        try:
            for thread in self.inferior.threads():
                if thread.is_running():
                    raise Problem(f"thread {thread.num} is running; stop it with `interrupt -a`")
                thread.switch()
                yield thread
        finally:
            selected.switch()
            frame.select()

    def symbol_at(self, address: int) -> str:
        name, found, _ = output(f"info symbol {address:#x}").partition(" in section ")
        # The address of a Thumb function is odd.
        return name if found and not re.search(r" \+ (?!1$)\d+$", name) else ""

    def name_at(self, address: int) -> str:
        name, found, _ = output(f"info symbol {address:#x}").partition(" in section ")
        return re.sub(r" \+ (\d+)$", r"+\1", name) if found else ""

    def definers(self, function: str) -> set[str]:
        # gdb also finds each C++ function or method of that name, and its inlined copies.
        if function.startswith("_Z"):
            addresses = [at for at in addresses_of(function) if not self._is_in_class_operator(at)]
        else:
            addresses = [at for at in addresses_of(function) if self._is_c_function(at)]
        return {Path(gdb.solib_name(address) or "").name for address in addresses}

    def _is_c_function(self, address: int) -> bool:
        return bool(C_SYMBOL.fullmatch(self.symbol_at(address)))

    def _is_in_class_operator(self, address: int) -> bool:
        block, symbol = function_block(gdb.block_for_pc(address)), self.name_at(address)
        innermost = block.function.name if block and block.function else symbol
        # A global operator may begin with an inlined copy of a class's.
        return bool(CLASS_OPERATOR.search(innermost)) and not symbol.startswith("operator ")

    def variable_type(self, function: int, name: str) -> Type | None:
        symbol = _variable_of(function, name)
        return GdbType(symbol.type) if symbol and symbol.type else None

    def evaluate(self, expression: str) -> Object:
        return self.object_of(gdb.parse_and_eval(expression))

    def value_of(self, subject: Object) -> gdb.Value:
        assert isinstance(subject.type, GdbType)
        if subject.address is None:
            return gdb.Value(subject.data, subject.type.declared)
        return gdb.Value(subject.address).cast(subject.type.declared.pointer()).dereference()

    def object_of(self, value: Any) -> Object:
        if GdbType(value.type).kind == Kind.REFERENCE:
            value = value.referenced_value()
        if value.is_optimized_out:
            raise Problem("this value has been optimized out; find the coroutine with coro-list")
        return _object_of(value)

    def format(self, subject: Object) -> str:
        return _text_of(lambda: self.value_of(subject))


def _object_of(value: gdb.Value) -> Object:
    type = GdbType(value.type)
    stored: gdb.Value | None = value
    if type.kind == Kind.REFERENCE:
        # gdb applies everything to a reference's target.
        stored = value.referenced_value().address
    elif value.address is not None:
        return Object(type, int(value.address))
    if stored is None:
        raise gdb.error("the target of this reference is not in memory")
    # Before gdb 15, only a cast gives the bytes of a value that is in registers.
    array = stored.cast(gdb.lookup_type("unsigned char").array(type.size - 1))
    return Object(type, None, bytes(int(array[index]) for index in range(type.size)))


def _value_of(symbol: gdb.Symbol, frame: gdb.Frame) -> Value:
    whole = None
    with suppress(gdb.error, RuntimeError):
        value = symbol.value(frame)
        whole = None if value.is_optimized_out else _object_of(value)
    return Value(symbol.name, symbol.is_argument, whole, _text_of(partial(symbol.value, frame)))


def _activation(
    frame: gdb.Frame, symbols: dict[str, gdb.Symbol], thread: gdb.InferiorThread, is_selected: bool
) -> Activation:
    address = None
    for name in ("__promise", "__coro_frame"):
        with suppress(gdb.error, KeyError):
            address = int(symbols[name].value(frame).address or 0) or address
    line = frame.find_sal()
    place = Place(frame.name() or "??", line.symtab.filename if line.symtab else "??", line.line)

    def variables() -> Iterator[Value]:
        for symbol in _symbols_of(frame):
            if symbol.line <= line.line:
                yield _value_of(symbol, frame)

    return Activation(thread.num, is_selected, place, address, variables, callee_of(frame))


def _symbols_of(frame: gdb.Frame) -> Iterator[gdb.Symbol]:
    """The variables in scope, in the reverse order of their declarations."""
    try:
        block: gdb.Block | None = frame.block()
    except RuntimeError:
        return
    while block and not block.is_static and not block.is_global:
        yield from reversed([s for s in block if s.is_variable or s.is_argument])
        block = None if block.function else block.superblock


def _variable_of(function: int, name: str) -> gdb.Symbol | None:
    """The code at a function's address may have been inlined into it."""
    block = gdb.block_for_pc(function)
    while block and block.superblock and not block.superblock.is_static:
        block = block.superblock
    return next((symbol for symbol in block or [] if symbol.name == name), None)


def _text_of(value: Any) -> str:
    try:
        return str(value())
    except (gdb.error, RuntimeError) as error:
        return f"<error: {error}>"


def _ranges(pattern: str, text: str) -> list[range]:
    return [range(int(start, 16), int(end, 16)) for start, end in re.findall(pattern, text)]


@contextmanager
def _our_settings() -> Iterator[None]:
    # A limit would hide the coroutines that are running further up a stack.
    with as_cxx(), setting("backtrace limit", "unlimited"):
        yield


class GdbCommand(gdb.Command):
    def __init__(self, name: str, command: Command) -> None:
        self.__doc__, self.command = re.sub(r"(?m)^ +", "", command.__doc__ or ""), command
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            with _our_settings():
                lines = self.command(Gdb, argument.strip())
        except (Problem, gdb.error) as problem:
            raise gdb.GdbError(str(problem)) from None
        gdb.write("".join(f"{line}\n" for line in lines))


class CoroFrame(gdb.Function):
    """$coro_frame(ADDRESS) is the frame of the suspended coroutine at that address."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        (address,) = arguments
        with _our_settings():
            words = address.cast(gdb.lookup_type("void").pointer().pointer())
        # The first word of a frame is the function that resumes it, or null once it has finished.
        symbol = _variable_of(int(words[0]), "__coro_frame")
        if symbol and symbol.type:
            return address.cast(symbol.type.pointer()).dereference()
        raise gdb.GdbError("this coroutine has finished, or was compiled without -g")


def register() -> None:
    CoroFrame("coro_frame")
    for name, command in COMMANDS.items():
        GdbCommand(name, command)
