"""Finds the context that an expression stands for."""

from __future__ import annotations

from bisect import bisect_left

from ..debugger import Kind, Object, Problem
from ..pointers import slots_of
from .census import Census
from .machine import WORD

# How many handles may lie between an expression and the object that holds the context.
MOST_INDIRECTIONS = 3
# Of a `boost::fibers::context`, at most.
OWNER_SIZE, OWNER_DISTANCE = 256, 1024


def context_of(subject: Object, census: Census) -> tuple[int, str]:
    """Its address, and the field that points to it if others might have.

    Only an object that is nothing but a pointer is followed. The other pointers in a fiber's
    object lead to other fibers."""
    contexts, memory = census.contexts, census.program.memory
    embedded = sorted(address for address, context in contexts.items() if not context.is_on_stack)
    for _ in range(MOST_INDIRECTIONS + 1):
        size, start = subject.type.size, subject.address
        data = subject.data if start is None else memory.read(start, size)
        slots = slots_of(subject.type, WORD)
        values = [int.from_bytes(data[s.offset : s.offset + WORD], "little") for s in slots]
        if subject.type.kind == Kind.INTEGER:
            return _known(int.from_bytes(data, "little"), census), ""
        found: dict[int, str] = {}
        if subject.type.name == "boost::fibers::context" and start and not slots:
            found = dict.fromkeys(_beneath(start, census), "")
        elif start is not None:
            inside = embedded[bisect_left(embedded, start) : bisect_left(embedded, start + size)]
            found = dict.fromkeys(inside, "")
        is_handle = len(slots) == 1
        for slot, value in zip(slots, values, strict=True) if not found else ():
            if value in contexts and (is_handle or contexts[value].is_on_stack):
                found.setdefault(value, "" if is_handle else slot.path)
        if len(found) > 1:
            addresses = ", ".join(f"{address:#x}" for address in found)
            raise Problem(f"this holds several contexts, at {addresses}; name one of them")
        if found:
            return found.popitem()
        if not is_handle or not values[0] or not slots[0].target:
            break
        subject = Object(slots[0].target, values[0])
    raise Problem(
        f"this `{subject.type.name}` holds no context; its fiber may be running, or have ended"
    )


def _beneath(owner: int, census: Census) -> list[int]:
    """Only Boost.Fiber's own debug info describes its class. That lies just above its stack."""
    words = census.program.memory.words(owner, OWNER_SIZE // WORD)
    return [word for word in words if 0 < owner - census.bottoms.get(word, owner) < OWNER_DISTANCE]


def _known(address: int, census: Census) -> int:
    if address not in census.contexts:
        raise Problem(f"there is no saved context at {address:#x}; find one with fiber-list")
    return address
