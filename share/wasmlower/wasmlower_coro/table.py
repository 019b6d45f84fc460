"""Reads a coroutine's table of suspends, whose format docs/suspend-table.md defines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from .debugger import Debugger, Kind, Place, Problem, Type

# The first field of this variable leads to the table.
FRAME = "__coro_frame"
# The first release made the table the type of this variable. So does a later one without FRAME.
VARIABLE = "__coro_suspends"
VERSION = 1
# A longer name is printed without its template arguments.
LONGEST_NAME = 100
# Variables that the compiler declares.
HIDDEN = re.compile(r"__(promise|coro_\w+|(range|begin|end)\d*)")


class Piece(NamedTuple):
    """The value of a variable, or of some of its bits, at the suspends `first` to `last`."""

    first: int
    last: int
    bit_offset: int
    # 0 for the whole variable.
    bit_size: int
    formula: list[int]


class Variable(NamedTuple):
    name: str
    type: Type
    scope: int
    # 0 for a parameter.
    line: int
    pieces: list[Piece]
    # The column of the first suspend on that line at which it has been initialised.
    since: int | None = None


@dataclass(eq=False)
class Suspend:
    number: int
    # "await", "init" or "yield"
    kind: str
    scope: int
    # Innermost first. Only the last is in the coroutine itself, if others were inlined into it.
    places: list[Place]
    # The formula of the awaiter's address, if that is known, and its size, or 0.
    awaiter: list[int]
    awaiter_size: int
    # The first release recorded neither this nor `Variable.since`.
    column: int | None = None
    awaiter_type: Type | None = None


@dataclass(eq=False)
class Table:
    function: str = ""
    frame_size: int = 0
    index_offset: int = 0
    index_bits: int = 0
    promise_offset: int = 0
    # Whether a frame that is not elided comes straight from `operator new` or `malloc`.
    is_from_heap: bool = False
    # Whether the coroutine clears the second word of its frame as it is destroyed.
    is_cleared: bool = False
    # By the value of the frame's index.
    suspends: dict[int, Suspend] = field(default_factory=dict)
    # The outermost scope is its own parent.
    parents: dict[int, int] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)

    @cached_property
    def short_name(self) -> str:
        return shorten(self.function)

    @cached_property
    def promise(self) -> Type | None:
        return next((v.type for v in self.variables if v.name == "__promise"), None)

    @cached_property
    def promise_size(self) -> int:
        return max(self.promise.size if self.promise else 0, 1)

    def scopes_at(self, suspend: Suspend) -> list[int]:
        """Innermost first."""
        scopes = [suspend.scope]
        while self.parents[scopes[-1]] < scopes[-1]:
            scopes.append(self.parents[scopes[-1]])
        return scopes


def find(resume: int, debugger: Debugger) -> Type | None:
    """The union that is the table of the resume function at an address."""
    if union := debugger.variable_type(resume, VARIABLE):
        return union
    frame = debugger.variable_type(resume, FRAME)
    fields = frame.fields() if frame else []
    if not fields or fields[0].type.kind != Kind.POINTER:
        return None
    return next((pointer.target() for pointer in fields[0].type.target().parameters()), None)


def read(union: Type) -> Table:
    table, file, places = Table(), "??", list[Place]()
    suspend: Suspend | None = None
    for row in union.fields():
        word, _, text = row.name.partition(" ")
        if word == "#frame":
            version, *numbers, memory = text.split(" ")
            table.is_from_heap, table.is_cleared = "heap" in memory, "cleared" in memory
            if int(version) != VERSION:
                raise Problem("was compiled by a newer plugin; use the coro_frame.py of that one")
            table.frame_size, table.index_offset, table.index_bits, table.promise_offset = map(
                int, numbers
            )
        elif word == "#function":
            table.function = text
        elif word == "#file":
            file = text
        elif word == "#scope":
            scope, parent = text.split(" ")
            table.parents[int(scope)] = int(parent)
        elif word == "#suspend":
            number, index, kind, scope, line, awaiter = text.split(" ")
            places = [Place(table.function, file, int(line))]
            size, *formula = _numbers(awaiter or "0")
            suspend = Suspend(int(number), kind, int(scope), places, formula, size)
            table.suspends[int(index)] = suspend
        elif word == "#column" and suspend:
            suspend.column = int(text)
        elif word == "#awaiter" and suspend:
            suspend.awaiter_type = row.type.target()
        elif word == "#inlined":
            line, function = text.split(" ", 1)
            places.insert(0, Place(function, file, int(line)))
        elif word == "#variable":
            scope, line, values, name = text.split(" ", 3)
            lists = [_numbers(piece) for piece in values.split(";") if piece]
            pieces = [Piece(n[0], n[1], n[2], n[3], n[4:]) for n in lists]
            table.variables.append(Variable(name, row.type.target(), int(scope), int(line), pieces))
        elif word == "#since":
            table.variables[-1] = table.variables[-1]._replace(since=int(text))
    return table


@cache
def shorten(function: str) -> str:
    name = re.sub(r"\[abi:\w+\]", "", function)
    is_nested = len(name) > LONGEST_NAME
    while is_nested:
        name, count = re.subn("<[^<>]*>", "\0", name)
        is_nested = count > 0
    return name.replace("\0", "<...>")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]
