"""Finds the frame that an expression stands for, and all the frames of a process."""

from __future__ import annotations

from contextlib import suppress

from . import copies, scan
from .debugger import Kind, Object, Problem, hierarchy_of
from .frames import Frame, NoTable, Process
from .pointers import is_handle, slots_of

# How many pointers may lie between an object and the handle that it holds.
MOST_INDIRECTIONS = 2


def frame_of(subject: Object, process: Process) -> Frame:
    """`subject` is a handle, the address of a frame or a promise, or an object that holds one."""
    memory, kind = process.memory, subject.type.kind
    # A promise holds the handles of other coroutines.
    if kind == Kind.RECORD and (owner := process.owner_of(subject.address or 0)):
        frame = process.frame_at(owner)
        if _is_promise(subject, frame):
            return frame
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


def _is_promise(subject: Object, frame: Frame) -> bool:
    """Or a base class of it, or the frame itself, as opposed to a member of the promise."""
    promise = frame.table.promise
    if not promise or promise.size == 0 or subject.address not in frame.promise:
        return not is_handle(subject.type)
    return any(part.name == subject.type.name for part in hierarchy_of(promise))


def _finished_owner(pointer: int, process: Process) -> int | None:
    starts = (pointer, pointer - 2 * process.memory.word_size)
    return next((start for start in starts if process.has_finished(start)), None)


def _bytes_of(subject: Object, offset: int, size: int, process: Process) -> bytes:
    if subject.address is None:
        return subject.data[offset : offset + size]
    return process.memory.read(subject.address + offset, size)


def all_frames(process: Process, notes: list[str]) -> list[Frame]:
    """In the order of their addresses. Adds to `notes` what it had to leave out."""
    frames, undescribed, regions = list[Frame](), 0, process.heap.regions
    for region in (region for region in regions if len(region) > scan.LARGEST_REGION):
        notes.append(f"the {len(region) >> 30} GiB at {region.start:#x} were not searched")
    for address in scan.pointers_into(process.code_pages, regions, process.debugger, in_pairs=True):
        if process.is_resume_function(process.memory.word(address)):
            with suppress(Problem):
                try:
                    frames.append(process.frame_at(address))
                except NoTable:
                    undescribed += 1
    if undescribed:
        notes.append(
            f"{undescribed} more were compiled without the plugin or without -g, "
            "and may not be alive"
        )
    return copies.remove_from(frames, process)
