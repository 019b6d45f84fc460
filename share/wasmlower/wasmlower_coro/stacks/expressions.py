"""Evaluates an expression in a suspended coroutine.

A debugger looks names up in a real stack frame, which has other variables, often of the same
names. So each name is replaced first, by something that has one meaning in any frame.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Protocol

from .. import variables
from ..debugger import Activation, Kind, Object, Problem, Type, Value, hierarchy_of
from ..frames import Frame, Process
from . import operands

TOKEN = re.compile(
    r"""(?P<literal> \w* "(?:\\.|[^"\\])*" | \w* '(?:\\.|[^'\\])*' | [\d$][\w.]* )
      | (?<![>)]) :: \s* (?P<global> [^\W\d]\w* (?: \s*::\s* [^\W\d]\w* )* )
      | (?P<member> (?:\.|->|::) \s* [^\W\d]\w* )
      | (?P<name> [^\W\d]\w* (?: \s*::\s* [^\W\d]\w* )* )
      | (?P<assignment> \+\+ | -- | <<= | >>= | (?<![=!<>]) = (?!=) )""",
    re.VERBOSE,
)
# A template's argument that is no type.
VALUE_ARGUMENT = re.compile(r"[<,]\s*(?:[-\d('&]|true\b|false\b)")


class Scope(Protocol):
    """What a debugger knows of names."""

    def spell(self, subject: Object) -> str:
        """An expression for the object."""

    def spell_static(self, name: str, function: int, scopes: list[str]) -> str | None:
        """An expression for what is no local of the function at an address, if it is declared.

        `scopes` are the prefixes of the classes and namespaces to look in.
        """

    def homes_of(self, name: str) -> list[str]:
        """The classes and namespaces with a variable of that name. Each may come after a type."""

    def ramp_may_declare(self, name: str, function: int) -> bool:
        """Static locals stay with the ramp of the resume function at an address."""

    def spell_global(self, name: str, function: int) -> str:
        """An expression for `::name`, as the function at an address sees it."""

    def is_local(self, name: str) -> bool:
        """Whether it is a variable, or a member of `this`, where `text_of` evaluates."""

    def text_of(self, expression: str, names: Names) -> str: ...


def coro_print(
    arguments: str, calls: Iterable[Activation], process: Process, scope: Scope
) -> list[str]:
    """Evaluate an expression in a suspended coroutine.

    Usage: coro-print COROUTINE [EXPRESSION]
    COROUTINE is the N of an [awaiter N] in the backtrace, or else as for coro-locals.
    Put it in parentheses if it has spaces. Without EXPRESSION, all variables are printed."""
    operand, expression = operands.split(arguments)
    if not operand:
        raise Problem("usage: coro-print COROUTINE [EXPRESSION]")
    frame = operands.suspended(operand, calls, process)
    values = variables.values(frame, process)
    lines = [value.text for value in values if value.name == expression]
    if not expression:
        lines = [f"{value.name} = {value.text}" for value in values] or ["No locals."]
    lines = lines or [scope.text_of(expression, Names(frame, values, process, scope))]
    if not frame.is_surely_alive:
        lines.append("note: this frame is unconfirmed: it may no longer be alive")
    return lines


class Names:
    """The names that are visible where a coroutine is suspended."""

    def __init__(self, frame: Frame, values: list[Value], process: Process, scope: Scope) -> None:
        self.frame, self.process, self.scope = frame, process, scope
        self.values = {value.name: value for value in values}

    def bind(self, expression: str) -> str:
        return TOKEN.sub(self._replace, expression)

    def object_named(self, name: str) -> Object | None:
        """A variable, or a member of `this`. A reference stands for its target."""
        if name not in self.values:
            return self._member(name)
        value = self.values[name]
        if not value.object:
            extent = "" if value.text.startswith(variables.GONE) else "partly "
            raise Problem(f"`{name}` has been {extent}optimized out")
        return (
            self._target(value.object) if value.object.type.kind == Kind.REFERENCE else value.object
        )

    def _replace(self, token: re.Match[str]) -> str:
        # The coroutine may keep a variable in several places, or compute it again.
        if token["assignment"]:
            raise Problem("the variables of a suspended coroutine cannot be changed")
        function = self.process.memory.word(self.frame.address)
        if token["global"]:
            return self.scope.spell_global(re.sub(r"\s", "", token["global"]), function)
        if not token["name"]:
            return token[0]
        name = re.sub(r"\s", "", token["name"])
        if subject := self.object_named(name):
            return self.scope.spell(subject)
        scopes = [f"{part.name}::" for part in self._classes()]
        scopes += _scopes(self.frame.table.function)
        static = self.scope.spell_static(name, function, scopes)
        if static and "::" not in name and self._may_be_hidden(name, function, scopes):
            raise Problem(
                f"`{name}` may mean several things here; write it with its scope, or `::`"
            )
        if not static and self.scope.is_local(name):
            raise Problem(f"`{self.frame.table.short_name}` has no variable `{name}` here")
        return static or name

    def _may_be_hidden(self, name: str, function: int, scopes: list[str]) -> bool:
        """By a `using`, a static local or a template's parameter, of which we see nothing."""
        around = re.compile(rf"(^|[ *&])({'|'.join(map(re.escape, scopes))})$")
        return (
            any(not around.search(f"{home}::") for home in self.scope.homes_of(name))
            or self.scope.ramp_may_declare(name, function)
            or bool(VALUE_ARGUMENT.search(self.frame.table.function))
        )

    def _classes(self) -> list[Type]:
        """That of `this`, and its bases."""
        this = next((v for v in self.frame.table.variables if v.name == "this"), None)
        return hierarchy_of(this.type.target()) if this else []

    def _member(self, name: str) -> Object | None:
        classes = self._classes()
        if not (path := classes and _path_to(name, classes[0])):
            if any(field.name == name for part in classes for field in part.fields()):
                raise Problem(f"write `this->{name}` for a member of a virtual base")
            return None
        subject = self.object_named("this")
        assert subject
        for type, offset in path:
            start = self._target(subject).address or 0
            subject = Object(type, start + offset)
        return self._target(subject) if subject.type.kind == Kind.REFERENCE else subject

    def _target(self, pointer: Object) -> Object:
        memory = self.process.memory
        if pointer.address is None:
            return Object(pointer.type.target(), int.from_bytes(pointer.data, memory.byte_order))
        return Object(pointer.type.target(), memory.word(pointer.address))


def _path_to(name: str, outermost: Type) -> list[tuple[Type, int]] | None:
    """The type and the offset of a field, after that of a lambda's captured `this` if need be."""
    pending = [(outermost, 0)]
    for holder, start in pending:
        for field in holder.fields():
            step = field.type, start + field.bit_offset // 8
            if field.name == name and field.bit_size:
                raise Problem(f"write `this->{name}` for a bit-field")
            if field.name == name:
                return [step]
            if not field.name:
                pending.append(step)
    for field in outermost.fields():
        is_captured = field.name in ("this", "__this") and field.type.kind == Kind.POINTER
        if is_captured and (rest := _path_to(name, field.type.target())):
            return [(field.type, field.bit_offset // 8), *rest]
    return None


def _scopes(function: str) -> Iterator[str]:
    """`a::b::`, `a::` and nothing, for `a::b::f`."""
    for end in reversed([match.end() for match in re.finditer("::", function)]):
        if function.count("<", 0, end) == function.count(">", 0, end):
            yield function[:end]
    yield ""
