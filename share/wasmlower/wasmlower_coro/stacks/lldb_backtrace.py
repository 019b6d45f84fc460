"""The stack frames that stand for awaiters in lldb.

lldb tells such frames apart by their function, or by their pc if they have none, and of two that
seem equal it always uses the first. So each has a pc of its own, and at most one has any function.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import lldb  # type: ignore[import-not-found]
from lldb.plugins.scripted_process import ScriptedFrame  # type: ignore[import-not-found]

from ..debugger import Kind, Problem, Value
from .chains import Awaiter
from .expressions import Names
from .lldb_scope import LldbScope


class RemarkFrame(ScriptedFrame):  # type: ignore[misc]
    """A line that is no stack frame. As it has no registers, no DWARF is misapplied."""

    def __init__(self, index: int, text: str) -> None:
        self.index, self.name = index, text

    def get_id(self) -> int:
        return self.index

    def get_pc(self) -> int:
        return self.index

    def get_register_info(self) -> dict[str, list[object]]:
        return {"sets": [], "registers": []}

    def get_register_context(self) -> None:
        return None

    def get_variables(self, _filters: object = None) -> Any:
        return lldb.SBValueList()

    def get_value_for_variable_expression(self, expression: str, _options: int, error: Any) -> Any:
        return None


class TitleFrame(RemarkFrame):
    """Says what `bt` does not print of the next frame, because that has a function."""

    # lldb rejects a class that merely inherits these.
    get_id, get_register_context = RemarkFrame.get_id, RemarkFrame.get_register_context

    def __init__(self, index: int, awaiter: Awaiter) -> None:
        super().__init__(index, "")
        self.awaiter = awaiter

    def get_function_name(self) -> str:
        return f"{_title(self.awaiter)} is the next frame"


class AwaiterFrame(RemarkFrame):
    get_id, get_register_context = RemarkFrame.get_id, RemarkFrame.get_register_context

    def __init__(self, index: int, awaiter: Awaiter, thread: Any, has_function: bool) -> None:
        super().__init__(index, "")
        self.awaiter, self.thread, self.has_function = awaiter, thread, has_function
        self.target = thread.GetProcess().GetTarget()
        self.start = self.target.ResolveLoadAddress(awaiter.resume_function)

    def get_pc(self) -> int:
        """The address of the coroutine's frame, unless lldb would find a symbol there."""
        address = self.awaiter.frame.address
        return self.index if self.target.ResolveLoadAddress(address).GetModule() else address

    def get_function_name(self) -> str:
        return _title(self.awaiter)

    def get_symbol_context(self) -> Any:
        context, line, place = lldb.SBSymbolContext(), lldb.SBLineEntry(), self.awaiter.place
        own = self.start.GetLineEntry().GetFileSpec()
        file = lldb.SBFileSpec(place.file, False)
        line.SetFileSpec(own if own.basename == file.basename else file)
        line.SetLine(place.line)
        context.SetModule(self.start.GetModule())
        context.SetCompileUnit(self.start.GetCompileUnit())
        context.SetLineEntry(line)
        if self.has_function:
            context.SetFunction(self.start.GetFunction())
            context.SetBlock(self._scope[0])
        return context

    def get_variables(self, _filters: object = None) -> Any:
        """lldb lists only values that are declared in DWARF, but then takes the first by name."""
        found, declared = lldb.SBValueList(), self._scope[1]
        for value in [
            *self._values.values(),
            *(declared[n] for n in self._values if n in declared),
        ]:
            found.Append(value)
        return found

    def get_value_for_variable_expression(self, expression: str, _options: int, error: Any) -> Any:
        if expression in self._values:
            return self._values[expression]
        awaiter, debugger = self.awaiter, self.awaiter.process.debugger
        # If the program ran, lldb would discard this frame while it is in use.
        scope = LldbScope(debugger, self.thread.GetFrameAtIndex(0), may_run=False)
        names = Names(awaiter.frame, awaiter.values, awaiter.process, scope)
        try:
            return scope.value_of(expression, names)
        except Problem as problem:
            error.SetErrorString(str(problem))
            return None

    @cached_property
    def _values(self) -> dict[str, Any]:
        return {value.name: self._value_of(value) for value in self.awaiter.values}

    def _value_of(self, value: Value) -> Any:
        if value.object and value.object.address is not None:
            type = self.awaiter.process.debugger.value_of(value.object).GetType()
            address = lldb.SBAddress(value.object.address, self.target)
            return self.target.CreateValueFromAddress(value.name, address, type)
        if value.object:
            return self.awaiter.process.debugger.value_of(value.object).Clone(value.name)
        # A script cannot make a value that is optimized out, so it gives a text that says so.
        data, text = lldb.SBData(), value.text.encode() + b"\0"
        order, size = self.target.GetByteOrder(), self.target.GetAddressByteSize()
        data.SetDataWithOwnership(lldb.SBError(), text, order, size)
        type = self.target.GetBasicType(lldb.eBasicTypeChar).GetArrayType(len(text))
        return self.target.CreateValueFromData(value.name, data, type)

    @cached_property
    def _scope(self) -> tuple[Any, dict[str, Any]]:
        """The block of the resume function that sees most of the variables, and those."""
        names = self.awaiter.names
        scopes = [(self.start.GetFunction().GetBlock(), dict[str, Any]())]
        for block, visible in scopes:
            own = block.GetVariables(self.target, True, True, False)
            visible |= {value.name: value for value in own if value.name in names}
            child = block.GetFirstChild()
            while child.IsValid():
                scopes += [] if child.IsInlined() else [(child, dict(visible))]
                child = child.GetSibling()
        return max(scopes, key=lambda scope: len(scope[1]))


def _title(awaiter: Awaiter) -> str:
    shown = [value for value in awaiter.values if value.is_parameter]
    parameters = ", ".join(f"{value.name}={_brief(value, awaiter)}" for value in shown)
    return f"{awaiter.tag} {awaiter.frame.table.short_name}({parameters})"


def _brief(value: Value, awaiter: Awaiter) -> str:
    if not value.object:
        return "<optimized out>"
    if value.object.type.kind == Kind.REFERENCE:
        return f"@{int.from_bytes(value.object.data, awaiter.process.memory.byte_order):#x}"
    is_aggregate = value.object.type.kind in (Kind.RECORD, Kind.ARRAY)
    return "..." if "\n" in value.text or (is_aggregate and value.text[:1] != '"') else value.text
