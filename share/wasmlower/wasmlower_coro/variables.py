"""What a coroutine holds: its variables, and the object that it awaits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from . import formula
from .debugger import Activation, Field, Kind, Object, Type, Value
from .frames import Frame, Process
from .table import HIDDEN, Piece, Suspend, Table, Variable, shorten

GONE = "<optimized out>"
GONE_OR_UNBORN = "<optimized out> (or not yet initialized)"
# Of an array that is partly gone, only the start is printed.
MOST_ELEMENTS = 200
# Of an awaiter whose type is unknown.
MOST_WORDS = 8


def of(frame: Frame, process: Process) -> list[tuple[str, str]]:
    """The name and the text of each of `values`."""
    return [(value.name, value.text) for value in values(frame, process)]


def values(frame: Frame, process: Process) -> list[Value]:
    """The variables in scope, as they were declared. An inner one hides an outer one."""
    if frame.activation:
        found = list(_running(frame.activation, process))
    else:
        assert frame.suspend
        found = list(_suspended(frame, frame.suspend, process))
    visible = {value.name: value for value in reversed(found)}
    return [value for value in visible.values() if not HIDDEN.fullmatch(value.name)]


def objects(frame: Frame, process: Process, *, only_parameters: bool = False) -> list[Object]:
    """The variables that are wholly known, as they were declared, even if an inner one hides them.

    For a suspended coroutine it is much faster than `values`, as it formats none.
    """
    found: Iterator[tuple[str, Object | None]]
    if frame.activation:
        wanted = (v for v in frame.activation.variables() if v.is_parameter or not only_parameters)
        found = ((value.name, value.object) for value in wanted)
    elif frame.suspend:
        found = (
            (variable.name, _Contents.of(variable, pieces, frame, process).whole(variable.type))
            for variable, pieces in _in_scope(frame.table, frame.suspend)
            if pieces and (variable.line == 0 or not only_parameters)
        )
    else:
        return []
    return [subject for name, subject in found if subject and not HIDDEN.fullmatch(name)][::-1]


def awaited(frame: Frame, process: Process) -> str | None:
    """The awaiter at which a coroutine is suspended, as in `Lock @0x4010: {wanted = 0x4020 <net>}`.

    What the table does not say is left out. None if it gives neither the type nor the address.
    """
    if not frame.suspend:
        return None
    memory, type = process.memory, frame.suspend.awaiter_type
    found = formula.evaluate(frame.suspend.awaiter, frame.address, memory)
    if not found:
        return f"{shorten(type.name)} {GONE}" if type else None
    address = memory.word(found.number) if found.is_address else found.number
    end, name = address + frame.suspend.awaiter_size, f"{shorten(type.name)} " if type else ""
    if not type or not type.size:
        words = _words(address, end, process)
        return f"{name}@{address:#x}{_symbol(address, process)}" + f": {words}" * bool(words)
    text = name + _with_address(Object(type, address), process)
    # The type may be only a base class, and what the awaiter waits for may lie after that.
    known = type.size // memory.word_size * memory.word_size
    rest = _words(address + known, end, process) if address + type.size < end else ""
    return f"{text}, and then {rest}" if rest else text


def _words(start: int, end: int, process: Process) -> str:
    count = (end - start) // process.memory.word_size
    words = process.memory.words(start, min(count, MOST_WORDS)) if count > 0 else []
    texts = [f"{word:#x}{_symbol(word, process)}" for word in words]
    return "{" + ", ".join(texts + ["..."] * (count > MOST_WORDS)) + "}" if words else ""


def _with_address(subject: Object, process: Process) -> str:
    """As gdb prints a reference."""
    address = subject.address or 0
    return f"@{address:#x}{_symbol(address, process)}: {process.debugger.format(subject)}"


def _symbol(address: int, process: Process) -> str:
    name = process.debugger.name_at(address)
    return f" <{name}>" if name else ""


def _text_of(subject: Object, process: Process) -> str:
    if subject.type.kind != Kind.REFERENCE:
        return process.debugger.format(subject)
    address = int.from_bytes(subject.data, process.memory.byte_order)
    return _with_address(Object(subject.type.target(), address), process)


def _running(call: Activation, process: Process) -> Iterator[Value]:
    for value in call.variables():
        if value.object and value.object.type.kind == Kind.REFERENCE:
            yield value._replace(text=_text_of(value.object, process))
        else:
            yield value


def _suspended(frame: Frame, suspend: Suspend, process: Process) -> Iterator[Value]:
    """In the reverse order of their declarations."""
    line = suspend.places[-1].line
    for variable, pieces in _in_scope(frame.table, suspend):
        is_born = variable.since is not None and variable.since <= (suspend.column or 0)
        if pieces or variable.line < line or (variable.line == line and is_born):
            contents = _Contents.of(variable, pieces, frame, process)
            whole, text = contents.whole(variable.type), contents.format(variable.type)
            yield Value(variable.name, variable.line == 0, whole, text)
        elif variable.line == line and suspend.column is None:
            yield Value(variable.name, False, None, GONE_OR_UNBORN)


def _in_scope(table: Table, suspend: Suspend) -> Iterator[tuple[Variable, list[Piece]]]:
    """In the reverse order of their declarations, each with the pieces that it has there."""
    depths = {scope: depth for depth, scope in enumerate(table.scopes_at(suspend))}
    declared = [v for v in table.variables if v.scope in depths]
    for variable in reversed(sorted(declared, key=lambda v: (-depths[v.scope], v.line))):
        yield variable, [p for p in variable.pieces if p.first <= suspend.number <= p.last]


@dataclass
class _Contents:
    """The bytes of a variable, of which some may be gone."""

    process: Process
    data: bytearray
    is_known: bytearray
    # Where the variable lies, if all that is known of it is in memory at one place.
    address: int | None = None

    @classmethod
    def of(
        cls, variable: Variable, pieces: list[Piece], frame: Frame, process: Process
    ) -> _Contents:
        memory, size = process.memory, variable.type.size
        contents, starts = cls(process, bytearray(size), bytearray(size)), set[int]()
        for piece in pieces:
            offset, length = piece.bit_offset // 8, -(-piece.bit_size // 8) or size
            result = formula.evaluate(piece.formula, frame.address, memory)
            # A piece that is not whole bytes can only be a `bool`, whose other bits are 0.
            is_whole = piece.bit_offset % 8 == 0 and (
                piece.bit_size % 8 == 0 or piece.bit_size == 1
            )
            if not result or not is_whole or offset + length > size:
                continue
            if result.is_address:
                # An x87 `long double` has padding after its 10 bytes.
                length = length if result.size in (None, 10) else min(length, result.size or 0)
                data = memory.read(result.number, length)
                starts.add(result.number - offset)
            else:
                length = min(length, 8)
                data = (result.number % (1 << 8 * length)).to_bytes(length, memory.byte_order)
            contents.data[offset : offset + len(data)] = data
            contents.is_known[offset : offset + len(data)] = b"\1" * len(data)
        # A pretty-printer may need the address, as that of `std::list` does.
        contents.address = next(filter(contents.agrees_with_memory, starts), None)
        return contents

    def agrees_with_memory(self, address: int) -> bool:
        stored = self.process.memory.read(address, len(self.data))
        if stored == self.data:
            return True
        pairs = zip(stored, self.data, self.is_known, strict=False)
        return bool(stored) and all(one == other for one, other, is_known in pairs if is_known)

    def whole(self, type: Type) -> Object | None:
        if type.size == 0 or not self.is_complete(type, 0):
            return None
        return Object(type, None if type.kind == Kind.REFERENCE else self.address, bytes(self.data))

    def format(self, type: Type, offset: int = 0) -> str:
        if type.size == 0 and type.kind != Kind.ARRAY:
            return "<the debugger cannot read its type>"
        if 1 not in self.is_known[offset : offset + type.size] and not self.is_complete(
            type, offset
        ):
            return GONE
        if self.is_complete(type, offset):
            return self.format_whole(type, offset)
        if type.kind == Kind.RECORD:
            parts = [self.format_field(field, offset) for field in type.fields()]
        elif type.kind == Kind.ARRAY:
            element = type.target()
            offsets = range(offset, offset + type.size, element.size)
            parts = [self.format(element, start) for start in offsets[:MOST_ELEMENTS]]
            parts += ["..."] * (len(offsets) > MOST_ELEMENTS)
        else:
            return GONE
        return "{" + ", ".join(parts) + "}"

    def format_whole(self, type: Type, offset: int) -> str:
        data = bytes(self.data[offset : offset + type.size])
        return _text_of(Object(type, self.address and self.address + offset, data), self.process)

    def format_field(self, field: Field, start: int) -> str:
        text = GONE if field.bit_size else self.format(field.type, start + field.bit_offset // 8)
        return f"{field.name or f'<{field.type.name}>'} = {text}"

    def is_complete(self, outermost: Type, start: int) -> bool:
        """Whether nothing but padding is gone."""
        pending = [(outermost, start, outermost.size)]
        while pending:
            type, offset, size = pending.pop()
            if 0 not in self.is_known[offset : offset + size]:
                continue
            if type.kind == Kind.RECORD:
                for field in type.fields():
                    bits = field.bit_offset % 8 + field.bit_size
                    size = -(-bits // 8) if field.bit_size else field.type.size
                    pending.append((field.type, offset + field.bit_offset // 8, size))
            elif type.kind == Kind.ARRAY and 1 in self.is_known[offset : offset + size]:
                element = type.target()
                starts = range(offset, offset + size, element.size)
                pending += [(element, start, element.size) for start in starts]
            else:
                return False
        return True
