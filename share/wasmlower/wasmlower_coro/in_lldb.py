"""The commands in lldb."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import lldb  # type: ignore[import-not-found]

from .commands import COMMANDS, Command
from .debugger import Activation, Field, Kind, Object, Place, Problem, Type, Value

# The name under which lldb prints a value, so that we can tell where the value starts.
PLACEHOLDER = "__coro_value"


class LldbType:
    def __init__(self, declared: Any) -> None:
        self.declared = declared

    @cached_property
    def raw(self) -> Any:
        return self.declared.GetCanonicalType()

    @cached_property
    def kind(self) -> Kind:
        kinds = {
            lldb.eTypeClassPointer: Kind.POINTER,
            lldb.eTypeClassReference: Kind.REFERENCE,
            lldb.eTypeClassClass: Kind.RECORD,
            lldb.eTypeClassStruct: Kind.RECORD,
            lldb.eTypeClassUnion: Kind.RECORD,
            lldb.eTypeClassArray: Kind.ARRAY,
        }
        scalar = Kind.INTEGER if self.raw.GetTypeFlags() & lldb.eTypeIsInteger else Kind.OTHER
        return kinds.get(self.raw.GetTypeClass(), scalar)

    @property
    def name(self) -> str:
        return self.raw.GetUnqualifiedType().GetName() or ""

    @cached_property
    def size(self) -> int:
        return int(self.raw.GetByteSize())

    def target(self) -> Type:
        if self.kind == Kind.ARRAY:
            return LldbType(self.raw.GetArrayElementType())
        return LldbType(self.raw.GetPointeeType())

    def parameters(self) -> list[Type]:
        types = self.raw.GetFunctionArgumentTypes()
        return [LldbType(types.GetTypeAtIndex(index)) for index in range(types.GetSize())]

    def has_allocation_operator(self) -> bool:
        methods = map(
            self.raw.GetMemberFunctionAtIndex, range(self.raw.GetNumberOfMemberFunctions())
        )
        return any(method.GetName() in ("operator new", "operator delete") for method in methods)

    def bases(self) -> list[Type]:
        return [LldbType(base.GetType()) for base in self.raw.bases]

    def fields(self) -> list[Field]:
        virtual = {base.GetName() for base in self.raw.vbases}
        bases = [("", base) for base in self.raw.bases if base.GetName() not in virtual]
        members = [(member.GetName() or "", member) for member in self.raw.fields]
        return [
            Field(name, LldbType(f.GetType()), f.GetOffsetInBits(), f.GetBitfieldSizeInBits())
            for name, f in bases + members
        ]


def callee_of(frame: Any) -> str:
    newer = frame.GetThread().GetFrameAtIndex(frame.idx - 1) if frame.idx else None
    return (newer.name if newer else None) or ""


class Lldb:
    def __init__(self, context: Any) -> None:
        self.target, self.process = context.GetTarget(), context.GetProcess()
        self.frame = context.GetFrame()
        if self.process.GetState() not in (lldb.eStateStopped, lldb.eStateCrashed):
            raise Problem("there is no stopped process; run the program, or load a core dump")
        self.word_size: int = self.target.GetAddressByteSize()
        is_big = self.target.GetByteOrder() == lldb.eByteOrderBig
        self.byte_order: Literal["little", "big"] = "big" if is_big else "little"

    def read(self, address: int, size: int) -> bytes:
        data: bytes | None = self.process.ReadMemory(address, size, lldb.SBError()) if size else b""
        return data if data and len(data) == size else b""

    def writable_regions(self) -> list[range]:
        regions, region, found = self.process.GetMemoryRegions(), lldb.SBMemoryRegionInfo(), []
        for index in range(regions.GetSize()):
            if regions.GetMemoryRegionAtIndex(index, region) and region.IsWritable():
                found.append(range(region.GetRegionBase(), region.GetRegionEnd()))
        return found

    def code_regions(self) -> list[range]:
        pending = [section for module in self.target.modules for section in module.sections]
        found: list[range] = []
        while pending:
            section = pending.pop()
            pending += list(section)
            start = section.GetLoadAddress(self.target)
            is_code = section.GetSectionType() == lldb.eSectionTypeCode
            if is_code and start != lldb.LLDB_INVALID_ADDRESS:
                found.append(range(start, start + section.GetByteSize()))
        return found

    def stack_pointers(self) -> list[int]:
        return [thread.GetFrameAtIndex(0).GetSP() for thread in self.process]

    def activations(self) -> Iterator[Activation]:
        for thread in self.process:
            for frame in thread:
                values = [frame.FindVariable(name) for name in ("__coro_frame", "__promise")]
                if any(value.IsValid() for value in values):
                    yield self._activation(frame, values)

    def _activation(self, frame: Any, values: list[Any]) -> Activation:
        thread, line = frame.GetThread(), frame.GetLineEntry()
        addresses = (value.GetLoadAddress() for value in values if value.IsValid())
        address = next((at for at in addresses if at != lldb.LLDB_INVALID_ADDRESS), None)
        is_selected = thread == self.frame.GetThread() and frame.idx >= self.frame.idx
        place = Place(frame.name or "??", line.GetFileSpec().fullpath or "??", line.GetLine())

        def variables() -> Iterator[Value]:
            for value in reversed(list(frame.GetVariables(True, True, False, True))):
                if value.name and value.GetDeclaration().GetLine() <= place.line:
                    yield _value_of(value)

        return Activation(
            thread.GetIndexID(), is_selected, place, address, variables, callee_of(frame)
        )

    def symbol_at(self, address: int) -> str:
        symbol = self.target.ResolveLoadAddress(address).GetSymbol()
        # The address of a Thumb function is odd.
        is_start = 0 <= address - symbol.GetStartAddress().GetLoadAddress(self.target) <= 1
        # lldb makes up a name for a function whose symbol has been stripped.
        is_named = is_start and not symbol.IsSynthetic()
        return (symbol.GetMangledName() or symbol.GetName() or "") if is_named else ""

    def name_at(self, address: int) -> str:
        symbol = self.target.ResolveLoadAddress(address).GetSymbol()
        if not symbol.IsValid() or symbol.IsSynthetic():
            return ""
        offset = address - symbol.GetStartAddress().GetLoadAddress(self.target)
        return f"{symbol.GetName()}+{offset}" if offset else str(symbol.GetName())

    def definers(self, function: str) -> set[str]:
        found = self.target.FindSymbols(function, lldb.eSymbolTypeCode)
        return {context.module.file.basename for context in found}

    def variable_type(self, function: int, name: str) -> Type | None:
        block = self.target.ResolveLoadAddress(function).GetFunction().GetBlock()
        variables = block.GetVariables(self.target, False, True, False)
        return next((LldbType(value.GetType()) for value in variables if value.name == name), None)

    def evaluate(self, expression: str) -> Object:
        value = self.frame.GetValueForVariablePath(expression)
        if not value.IsValid():
            value = self.frame.EvaluateExpression(expression)
        return self.object_of(value)

    def value_of(self, subject: Object) -> Any:
        assert isinstance(subject.type, LldbType)
        if subject.address is not None:
            address = lldb.SBAddress(subject.address, self.target)
            return self.target.CreateValueFromAddress(PLACEHOLDER, address, subject.type.declared)
        data = lldb.SBData()
        data.SetDataWithOwnership(
            lldb.SBError(), subject.data, self.target.GetByteOrder(), self.word_size
        )
        return self.target.CreateValueFromData(PLACEHOLDER, data, subject.type.declared)

    def object_of(self, value: Any) -> Object:
        value = value.GetNonSyntheticValue() if value.IsSynthetic() else value
        if value.GetType().IsReferenceType():
            value = value.Dereference()
        if value.GetError().Fail():
            raise Problem((value.GetError().GetCString() or "this has no value").strip())
        return _object_of(value)

    def format(self, subject: Object) -> str:
        return _text_of(self.value_of(subject))


def _object_of(value: Any) -> Object:
    type, address = LldbType(value.GetType()), value.GetLoadAddress()
    # lldb takes a literal for its own address.
    if address != lldb.LLDB_INVALID_ADDRESS and type.kind in (Kind.RECORD, Kind.ARRAY):
        return Object(type, address)
    return Object(type, None, bytes(value.GetData().uint8s))


def _value_of(variable: Any) -> Value:
    caveat = _caveat(variable)
    is_whole = variable.GetError().Success() and not caveat
    return Value(
        variable.name,
        variable.GetValueType() == lldb.eValueTypeVariableArgument,
        _object_of(variable.GetNonSyntheticValue()) if is_whole else None,
        _text_of(variable.Clone(PLACEHOLDER)) + caveat,
    )


def _text_of(value: Any) -> str:
    if value.GetError().Fail():
        return f"<{value.GetError().GetCString()}>"
    return str(value).partition(f"{PLACEHOLDER} = ")[2].strip()


def _caveat(value: Any) -> str:
    """lldb fills the gaps with zeros in an object that it puts together from pieces."""
    is_object = LldbType(value.GetType()).kind in (Kind.RECORD, Kind.ARRAY)
    is_in_pieces = (
        value.GetError().Success() and value.GetLoadAddress() == lldb.LLDB_INVALID_ADDRESS
    )
    return " (a part that is optimized out shows as 0)" if is_object and is_in_pieces else ""


def _adapt(command: Command) -> Any:
    def run(_debugger: Any, argument: str, context: Any, result: Any, _names: Any) -> None:
        try:
            lines = command(lambda: Lldb(context), argument.strip())
        except Problem as problem:
            result.SetError(str(problem))
        else:
            result.write("".join(f"{line}\n" for line in lines))

    run.__doc__ = re.sub(r"(?m)^ +", "", command.__doc__ or "")
    return run


def add_commands(debugger: Any, commands: dict[str, Command]) -> None:
    # lldb looks a command's function up by name, from the modules that it has imported.
    debugger.HandleCommand(f"script import {__name__}")
    for name, command in commands.items():
        function = name.replace("-", "_")
        globals()[function] = _adapt(command)
        debugger.HandleCommand(f"command script add -o -f {__name__}.{function} {name}")


def register(debugger: Any) -> None:
    add_commands(debugger, COMMANDS)
