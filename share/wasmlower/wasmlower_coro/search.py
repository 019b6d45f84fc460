"""Finds the frame that an expression stands for, and all the frames of a process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from .debugger import Kind, Object, Problem
from .frames import CODE_PAGE_SHIFT, Frame, NoTable, Process
from .pointers import slots_of

# How many pointers may lie between an object and the handle that it holds.
MOST_INDIRECTIONS = 2
CHUNK_SIZE = 1 << 20
# A larger region is address space that something has reserved, as a sanitizer does.
LARGEST_REGION = 1 << 38


def frame_of(subject: Object, process: Process) -> Frame:
    """`subject` is a handle, the address of a frame or a promise, or an object that holds one."""
    memory, kind = process.memory, subject.type.kind
    # A promise holds the handles of other coroutines.
    if kind == Kind.RECORD and subject.address and (owner := process.owner_of(subject.address)):
        return process.frame_at(owner)
    if kind == Kind.INTEGER:
        number = int.from_bytes(
            _bytes_of(subject, 0, subject.type.size, process), memory.byte_order
        )
        return process.frame_at(process.owner_of(number) or number)

    level, unsound = [("", subject)], list[int]()
    for _ in range(MOST_INDIRECTIONS + 1):
        found: dict[int, str] = {}
        below: list[tuple[str, Object]] = []
        for path, holder in level:
            for slot in slots_of(holder.type, memory.word_size):
                data = _bytes_of(holder, slot.offset, memory.word_size, process)
                pointer = int.from_bytes(data, memory.byte_order)
                name = ".".join(filter(None, [path, slot.path]))
                if owner := process.owner_of(pointer) or _finished_owner(pointer, process):
                    found.setdefault(owner, name)
                elif slot.is_handle or (
                    holder is subject and kind != Kind.RECORD and not slot.target
                ):
                    unsound.append(pointer)
                elif slot.target and pointer:
                    below.append((name, Object(slot.target, pointer)))
        if len(found) > 1:
            names = ", ".join(f"`{name}`" for name in found.values())
            raise Problem(f"this holds several coroutines, in {names}; name one of them")
        if found or unsound:
            return process.frame_at([*found, *unsound][0])
        level = below
    raise Problem(
        f"this `{subject.type.name}` holds no coroutine, or one that has been destroyed; "
        "give a handle, the address of a frame, or a task"
    )


def _finished_owner(pointer: int, process: Process) -> int | None:
    starts = (pointer, pointer - 2 * process.memory.word_size)
    return next((start for start in starts if process.has_finished(start)), None)


def _bytes_of(subject: Object, offset: int, size: int, process: Process) -> bytes:
    if subject.address is None:
        return subject.data[offset : offset + size]
    return process.memory.read(subject.address + offset, size)


def all_frames(process: Process, notes: list[str]) -> list[Frame]:
    """In the order of their addresses. Adds to `notes` what it had to leave out."""
    frames, undescribed = list[Frame](), 0
    for region in process.heap.regions:
        if len(region) > LARGEST_REGION:
            notes.append(f"the {len(region) >> 30} GiB at {region.start:#x} were not searched")
            continue
        for address in _code_pointers(region, process):
            if process.is_resume_function(process.memory.word(address)):
                with suppress(Problem):
                    try:
                        frames.append(process.frame_at(address))
                    except NoTable:
                        undescribed += 1
    if undescribed:
        notes.append(f"{undescribed} more were compiled without the plugin or without -g")
    # If `operator new` uses glibc's heap, then what looks like such a frame elsewhere is a copy.
    if any(frame.is_from_heap and frame.is_surely_alive and frame.suspend for frame in frames):
        return [frame for frame in frames if frame.is_surely_alive or not frame.is_from_heap]
    return frames


def _code_pointers(region: range, process: Process) -> Iterator[int]:
    """Includes each address at which two words in a row point to code.

    A loop over the words would take a minute for each gigabyte. So for each byte of a word, all the
    words of a chunk are tested at once for whether some code address has that byte.
    """
    size, order = process.memory.word_size, process.memory.byte_order
    pages = [(page << CODE_PAGE_SHIFT).to_bytes(size, order) for page in process.code_pages]
    in_page = ((1 << CODE_PAGE_SHIFT) - 1).to_bytes(size, order)
    lanes = {lane: {page[lane] for page in pages} for lane in range(size) if not in_page[lane]}
    tests = {lane: bytes(byte in seen for byte in range(256)) for lane, seen in lanes.items()}
    for start in region[::CHUNK_SIZE]:
        data = process.debugger.read(start, min(CHUNK_SIZE + size, region.stop - start))
        matches = -1
        for lane, test in tests.items():
            if matches:
                matches &= int.from_bytes(data[lane::size].translate(test), "little")
        flags, index = (matches & matches >> 8).to_bytes(len(data) // size, "little"), -1
        while (index := flags.find(1, index + 1)) >= 0:
            yield start + index * size
