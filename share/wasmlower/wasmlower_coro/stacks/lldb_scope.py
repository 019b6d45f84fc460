"""The names of an expression, in lldb."""

from __future__ import annotations

import re
from typing import Any

import lldb  # type: ignore[import-not-found]

from ..debugger import Debugger, Object, Problem
from ..frames import RESUME
from .expressions import Names

# A variable, and perhaps members and elements of it.
PATH = re.compile(r"(\w+)((?:(?:\.|->)\w+|\[\d+\])*)")
STATIC = (lldb.eValueTypeVariableGlobal, lldb.eValueTypeVariableStatic)
MOST_NAMESAKES = 100
UNSIGNED = {1: "char", 2: "short", 4: "int", 8: "long long"}


class LldbScope:
    def __init__(self, debugger: Debugger, frame: Any, may_run: bool) -> None:
        """Expressions are evaluated in `frame`, which is a real one."""
        self.debugger, self.frame, self.may_run = debugger, frame, may_run
        self.target = frame.GetThread().GetProcess().GetTarget()

    def spell(self, subject: Object) -> str:
        value = self.debugger.value_of(subject)
        return _from_bytes(value) if subject.address is None else _at_address(value)

    def spell_static(self, name: str, function: int, scopes: list[str]) -> str | None:
        start = self.target.ResolveLoadAddress(function)
        own = start.GetFunction().GetBlock().GetVariables(self.target, False, False, True)
        for value in own:
            if value.name == name and value.GetValueType() in STATIC:
                return _at_address(value)
        return self._in_scopes(name, function, scopes)

    def homes_of(self, name: str) -> list[str]:
        found = self.target.FindGlobalVariables(name, MOST_NAMESAKES)
        return list(filter(None, (value.name.rpartition("::")[0] for value in found)))

    def ramp_may_declare(self, name: str, function: int) -> bool:
        resume = self.target.ResolveLoadAddress(function).GetSymbol()
        ramps = self.target.FindFunctions(RESUME.split(resume.mangled or resume.name)[0])
        blocks = [ramp.GetFunction().GetBlock() for ramp in ramps]
        own = (v for block in blocks for v in block.GetVariables(self.target, False, True, True))
        return not any(blocks) or any(value.name == name for value in own)

    def spell_global(self, name: str, function: int) -> str:
        # lldb itself may take a variable of that name from any namespace.
        return self._in_scopes(name, function, [""]) or f"::{name}"

    def _in_scopes(self, name: str, function: int, scopes: list[str]) -> str | None:
        file = self.target.ResolveLoadAddress(function).GetCompileUnit().GetFileSpec().fullpath
        for scope in scopes:
            found = [
                value
                for value in self.target.FindGlobalVariables(scope + name, MOST_NAMESAKES)
                if value.name.removeprefix("::") == scope + name and _is_outside_functions(value)
            ]
            # Several files may each have a static one.
            found = [v for v in found if v.GetDeclaration().GetFileSpec().fullpath == file] or found
            if len({value.GetLoadAddress() for value in found}) > 1:
                raise Problem(f"several variables are called `{name}`")
            if found:
                is_stored = found[0].GetLoadAddress() != lldb.LLDB_INVALID_ADDRESS
                return _at_address(found[0]) if is_stored else _from_bytes(found[0])
            if scope and len(self.target.FindFunctions(scope + name)):
                return scope + name
        return None

    def is_local(self, name: str) -> bool:
        this = self.frame.FindVariable("this").GetType().GetPointeeType()
        pending = [this]
        for holder in pending:
            methods = map(
                holder.GetMemberFunctionAtIndex, range(holder.GetNumberOfMemberFunctions())
            )
            if any(member.GetName() == name for member in [*holder.fields, *methods]):
                return True
            pending += [base.GetType() for base in holder.bases]
        return bool(self.frame.FindVariable(name).IsValid())

    def value_of(self, expression: str, names: Names) -> Any:
        # Only a path reaches the elements that a formatter gives a container.
        path = PATH.fullmatch(expression)
        if path and (subject := names.object_named(path[1])):
            value = self.debugger.value_of(subject).Clone(path[1])
            value = value.GetValueForExpressionPath(path[2]) if path[2] else value
            if value.IsValid():
                return value
        options = lldb.SBExpressionOptions()
        options.SetLanguage(lldb.eLanguageTypeC_plus_plus)
        options.SetAllowJIT(self.may_run)
        options.SetIgnoreBreakpoints(True)
        options.SetSuppressPersistentResult(True)
        value = self.frame.EvaluateExpression(names.bind(expression), options)
        if value.GetError().Fail():
            raise Problem((value.GetError().GetCString() or "this has no value").strip())
        return value.Clone(expression)

    def text_of(self, expression: str, names: Names) -> str:
        printed = str(self.value_of(expression, names).Clone("__value"))
        return printed.partition("__value = ")[2].strip()


def _is_outside_functions(value: Any) -> bool:
    """lldb also finds the static variables of other functions, but gives those no `::`."""
    return "::" in value.name


def _pointer_type(value: Any) -> str:
    """A type's name may not parse, so lldb gets a persistent variable that has the type."""
    target = value.GetTarget()
    null = lldb.SBData.CreateDataFromUInt64Array(target.byte_order, target.addr_size, [0])
    held = target.CreateValueFromData("p", null, value.GetType().GetPointerType()).Persist()
    if not held.IsValid():
        raise Problem(f"lldb cannot use a `{value.GetTypeName()}` in an expression")
    return f"decltype(+{held.GetName()})"


def _at_address(value: Any) -> str:
    return f"(*({_pointer_type(value)}){value.GetLoadAddress():#x})"


def _from_bytes(value: Any) -> str:
    data = bytes(value.GetData().uint8s)
    if len(data) in UNSIGNED and not value.GetType().IsArrayType():
        # lldb can interpret this, so it needs no live process.
        is_big = value.GetTarget().GetByteOrder() == lldb.eByteOrderBig
        number = int.from_bytes(data, "big" if is_big else "little")
        type = f"__typeof__(*({_pointer_type(value)})0)"
        return f"__builtin_bit_cast({type}, (unsigned {UNSIGNED[len(data)]}){number:#x})"
    text = "".join(f"\\x{byte:02x}" for byte in data)
    return f'(*({_pointer_type(value)})"{text}")'
