"""What the commands need from a debugger."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, Protocol


class Problem(Exception):
    """Why something cannot be shown, in words for the user."""


class Kind(Enum):
    INTEGER = auto()
    POINTER = auto()
    REFERENCE = auto()
    RECORD = auto()
    ARRAY = auto()
    OTHER = auto()


class Field(NamedTuple):
    """A data member, or a base class, which has no name."""

    name: str
    type: Type
    bit_offset: int
    # 0 unless it is a bit-field.
    bit_size: int


class Type(Hashable, Protocol):
    """A source type, without its typedefs."""

    @property
    def kind(self) -> Kind: ...
    @property
    def name(self) -> str: ...
    @property
    def size(self) -> int: ...
    def fields(self) -> list[Field]: ...
    def bases(self) -> list[Type]:
        """The direct ones. Unlike `fields`, this has those that are virtual."""

    def has_allocation_operator(self) -> bool:
        """Whether the class itself declares an `operator new` or an `operator delete`."""

    def target(self) -> Type:
        """What a pointer or a reference refers to, or an array's element."""

    def parameters(self) -> list[Type]:
        """Empty unless it is the type of a function."""


def hierarchy_of(record: Type) -> list[Type]:
    """A class, and then its direct and indirect bases."""
    classes = [record]
    for derived in classes:
        classes += derived.bases()
    return classes


class Object(NamedTuple):
    """A value. It has an address if it lies in memory."""

    type: Type
    address: int | None
    data: bytes = b""


class Value(NamedTuple):
    """A variable in scope."""

    name: str
    is_parameter: bool
    # None unless all of it is known. That of a reference is the reference, and not its target.
    object: Object | None
    text: str


class Place(NamedTuple):
    function: str
    file: str
    line: int


class Activation(NamedTuple):
    """A call of one of a coroutine's functions, on the stack of a thread."""

    thread: int
    # Whether it is the selected stack frame or one of its callers.
    is_selected: bool
    place: Place
    # The address of the coroutine's frame or of its promise, if debug info gives either.
    address: int | None
    # The variables in scope, innermost first, as the debugger itself prints them.
    variables: Callable[[], Iterator[Value]]
    # The name of the function that it is calling, if any.
    callee: str


class Debugger(Protocol):
    """A stopped process, or a core dump."""

    word_size: int
    byte_order: Literal["little", "big"]

    def read(self, address: int, size: int) -> bytes:
        """Returns nothing unless it can read all."""

    def writable_regions(self) -> list[range]: ...
    def code_regions(self) -> list[range]: ...
    def stack_pointers(self) -> list[int]: ...
    def activations(self) -> Iterator[Activation]:
        """Of all threads, innermost first."""

    def symbol_at(self, address: int) -> str:
        """The symbol that starts there, or nothing. This does not load debug info."""

    def name_at(self, address: int) -> str:
        """A place in a global for the user, as in `disk` or `locks+8`, or nothing."""

    def definers(self, function: str) -> set[str]:
        """The names of the files that define a function's symbol, without their directories."""

    def variable_type(self, function: int, name: str) -> Type | None:
        """The type of a variable of the function at an address."""

    def evaluate(self, expression: str) -> Object: ...
    def value_of(self, subject: Object) -> Any:
        """As a `gdb.Value` or an `lldb.SBValue`."""

    def object_of(self, value: Any) -> Object:
        """The reverse of `value_of`."""

    def format(self, subject: Object) -> str:
        """With the user's pretty-printers."""
