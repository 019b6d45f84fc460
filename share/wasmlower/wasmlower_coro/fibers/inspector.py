"""What the fiber commands need from a debugger, beyond `Debugger`."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import NamedTuple, Protocol

from ..debugger import Debugger, Place
from .machine import Machine, Registers

Variables = list[tuple[str, str]]


class Section(NamedTuple):
    name: str
    # The program or library that it is part of.
    file: str
    addresses: range


class Symbol(NamedTuple):
    name: str
    start: int


class Thread(NamedTuple):
    number: int
    pc: int
    # The general ones.
    registers: Registers


class State(NamedTuple):
    """A call as we have unwound it."""

    # A return address.
    pc: int
    registers: Registers
    # What the stack pointer was before the call, if an unwind table says.
    frame_address: int | None


class View(NamedTuple):
    """A call as the debugger sees it."""

    pc: int
    sp: int
    # For each function that `Inspector.places` names, in the order of their declarations.
    variables: Callable[[], list[Variables]]


class Inspector(Protocol):
    @property
    def debugger(self) -> Debugger: ...
    @property
    def machine(self) -> Machine: ...
    def sections(self) -> list[Section]: ...
    def read_constant(self, address: int, size: int) -> bytes:
        """As `Debugger.read`, also for code and tables, which a core dump leaves out."""

    def disassemble(self, addresses: range) -> list[tuple[int, str]]:
        """Each instruction's address and text, for x86 in AT&T syntax."""

    def symbol_around(self, address: int) -> Symbol | None: ...
    def functions_named(self, name: str) -> set[int]:
        """An address in each."""

    def places(self, address: int) -> list[Place]:
        """The inlined functions there and then the real one, or nothing without debug info."""

    def threads(self) -> list[Thread]: ...
    def views(self, states: list[State]) -> Generator[View, None, None]:
        """Each state is the caller of the one before. A debugger may unwind from the first itself.

        The caller closes the generator. Neither the process nor the selected frame changes."""
