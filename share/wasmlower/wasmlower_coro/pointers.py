"""Where an object of some type has pointers, which may lead to a coroutine."""

from __future__ import annotations

from typing import NamedTuple

from .debugger import Kind, Type

# Of a longer array, only the start is looked at.
MOST_ELEMENTS = 8
MOST_PARTS = 4096


class Slot(NamedTuple):
    """A pointer, a reference, or an integer that is as large."""

    path: str
    offset: int
    # Whether it is the pointer in a `std::coroutine_handle`.
    is_handle: bool
    # None unless it points to a class.
    target: Type | None


def is_handle(record: Type) -> bool:
    return record.name.partition("<")[0].endswith("coroutine_handle")


def slots_of(outermost: Type, word_size: int) -> list[Slot]:
    slots: list[Slot] = []
    pending = [("", outermost, 0, False)]
    for _ in range(MOST_PARTS):
        if not pending:
            break
        path, part, offset, is_in_handle = pending.pop()
        if part.kind in (Kind.POINTER, Kind.REFERENCE):
            target = part.target()
            slots.append(
                Slot(path, offset, is_in_handle, target if target.kind == Kind.RECORD else None)
            )
        elif part.kind == Kind.INTEGER and part.size == word_size:
            slots.append(Slot(path, offset, is_in_handle, None))
        elif part.kind == Kind.ARRAY and (element := part.target()).size >= word_size:
            indices = range(min(part.size // element.size, MOST_ELEMENTS))
            pending += [
                (f"{path}[{index}]", element, offset + index * element.size, is_in_handle)
                for index in reversed(indices)
            ]
        elif part.kind == Kind.RECORD:
            is_in_handle |= is_handle(part)
            for field in reversed(part.fields()):
                name = ".".join(filter(None, [path, "" if is_in_handle else field.name]))
                pending.append((name, field.type, offset + field.bit_offset // 8, is_in_handle))
    return slots
