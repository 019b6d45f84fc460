"""The commands. Each takes a debugger and the text after its name, and returns what to print."""

from __future__ import annotations

import re
from collections.abc import Callable
from textwrap import indent
from typing import NamedTuple

from . import search, variables
from .awaiters import Awaiters, add_path_rule
from .debugger import Debugger, Place, Problem
from .frames import Frame, Process
from .table import shorten

# How much `coro-list` prints of a group.
MOST_ADDRESSES, MOST_FRAMES = 3, 40


def coro_locals(debugger: Callable[[], Debugger], expression: str) -> list[str]:
    """Print the parameters and local variables of a suspended coroutine.

    Usage: coro-locals EXPR
    EXPR is a handle, the address of a frame, or a task object that holds a handle."""
    process = Process(debugger())
    frame = _chosen_frame(expression, process)
    notes = _doubts([frame], process)
    if frame.activation:
        notes.append(f"this coroutine is running, in thread {frame.activation.thread}")
    return (_locals(frame, process) or ["No locals."]) + _noted(notes)


def coro_backtrace(debugger: Callable[[], Debugger], arguments: str) -> list[str]:
    """Print where a coroutine is, and each coroutine that awaits it.

    Usage: coro-backtrace [-full] [EXPR]
    EXPR is as for coro-locals. Without it, the backtrace starts at the running coroutine.
    With -full, it prints each frame's address and variables too."""
    process, expression = Process(debugger()), re.sub(r"^-full\b|\s-full$", "", arguments)
    frame = _chosen_frame(expression.strip(), process)
    return _backtrace(frame, Awaiters(process), is_full=expression != arguments) + _noted(
        _doubts([frame], process)
    )


def coro_list(debugger: Callable[[], Debugger], arguments: str) -> list[str]:
    """Find all suspended coroutines, and group them by backtrace.

    Usage: coro-list [-all] [-full]
    A frame that may have been destroyed is listed as unconfirmed, and is not counted.
    With -all, it prints every address and every line of a group.
    With -full, it prints the variables of a group's first coroutine and of its awaiters."""
    options = set(arguments.split())
    if options - {"-all", "-full"}:
        raise Problem("usage: coro-list [-all] [-full]")
    process, notes = Process(debugger()), list[str]()
    found, awaiters = search.all_frames(process, notes), Awaiters(process)
    frames = [frame for frame in found if frame.suspend and frame.is_surely_alive]
    running = process.unplaced_resumptions(frames)
    unconfirmed = [frame for frame in found if not frame.is_surely_alive]
    # One that is running may be what the others hang on.
    awaited = [frame for frame in found if frame.activation and awaiters.of(frame).awaiter]
    lines = _listed(frames + awaited, awaiters, options) + _listed(unconfirmed, awaiters, options)
    lines.append(f"{_count(len(frames) - running, 'suspended coroutine')} in all")
    if unconfirmed:
        notes.insert(0, f"that leaves out {_count(len(unconfirmed), 'unconfirmed frame')}")
    notes += _doubts(frames + unconfirmed, process)
    if any(frame.may_be_in_reused_block(process.memory.word_size) for frame in frames):
        notes.append(
            "without coroutines.cfg, a large frame that was freed is counted if malloc has handed "
            "its block out again and nothing has written to that"
        )
    return lines + _noted(notes)


def coro_rule(_: Callable[[], Debugger], arguments: str) -> list[str]:
    """Say where a promise keeps the coroutine that awaits it.

    Usage: coro-rule TYPE FIELDS
    TYPE is a regular expression for the promise's type. FIELDS is a path such as state.waiter."""
    pattern, _space, path = arguments.rpartition(" ")
    if not pattern:
        raise Problem("usage: coro-rule TYPE FIELDS")
    try:
        add_path_rule(pattern.strip(), path)
    except re.error as error:
        raise Problem(f"`{pattern}` is not a regular expression: {error}") from None
    return []


Command = Callable[[Callable[[], Debugger], str], list[str]]
COMMANDS: dict[str, Command] = {
    "coro-locals": coro_locals,
    "coro-backtrace": coro_backtrace,
    "coro-list": coro_list,
    "coro-rule": coro_rule,
}


def _chosen_frame(expression: str, process: Process) -> Frame:
    if expression:
        return search.frame_of(process.debugger.evaluate(expression), process)
    for call, address in process.activations:
        if call.is_selected and address is None:
            raise Problem(f"the frame of `{call.place.function}` cannot be found; name its handle")
        if call.is_selected and address:
            return process.frame_at(address)
    raise Problem("no coroutine is running here; name one, or find one with coro-list")


def _listed(frames: list[Frame], awaiters: Awaiters, options: set[str]) -> list[str]:
    lines, most_frames = list[str](), None if "-all" in options else MOST_FRAMES
    for group in sorted(_groups(frames, awaiters), key=len, reverse=True):
        shown = group if "-all" in options else group[:MOST_ADDRESSES]
        addresses = [f"{frame.address:#x}" for frame in shown] + ["..."] * (shown != group)
        noun = "running coroutine" if group[0].activation else "coroutine"
        noun = noun if group[0].is_surely_alive else "unconfirmed frame"
        lines.append(f"{_count(len(group), noun)} at {', '.join(addresses)}:")
        lines += [*_backtrace(group[0], awaiters, "-full" in options, most_frames), ""]
    return lines


def _locals(frame: Frame, process: Process) -> list[str]:
    return [f"{name} = {text}" for name, text in variables.of(frame, process)]


def _backtrace(
    innermost: Frame, awaiters: Awaiters, is_full: bool, most_frames: int | None = None
) -> list[str]:
    lines, notes, numbers = list[str](), list[str](), dict[Frame, int]()
    frame: Frame | None = innermost
    count = 0
    while frame and frame not in numbers and len(numbers) != most_frames:
        numbers[frame] = count
        lines += [f"#{number} {_spell(place)}" for number, place in enumerate(frame.places, count)]
        count += len(frame.places)
        if is_full:
            details = [f"frame at {frame.address:#x}", *_locals(frame, awaiters.process)]
            lines += [indent(detail, "    ") for detail in details]
        if innermost.is_surely_alive and not frame.is_surely_alive:
            notes.append(f"#{numbers[frame]} is unconfirmed: it may no longer be alive")
        frame, note = awaiters.of(frame)
        notes += [note] * bool(note)
    if frame in numbers:
        notes.append(f"these coroutines form a cycle: #{numbers[frame]} awaits #{count - 1}")
    elif frame:
        notes.append(f"there is more, which `coro-backtrace {innermost.address:#x}` prints")
    return lines + _noted(notes)


class _Chain(NamedTuple):
    """A backtrace: where a coroutine is, and the number of the chain that awaits it."""

    places: tuple[Place, ...]
    rest: int | None


def _groups(frames: list[Frame], awaiters: Awaiters) -> list[list[Frame]]:
    """The coroutines that wait for no other, by backtrace. Of a cycle, one counts as such."""
    awaiting = {awaiters.of(frame).awaiter for frame in frames}
    numbers, chains = dict[_Chain, int](), dict[Frame, int]()
    groups: dict[int, list[Frame]] = {}
    for innermost in sorted(frames, key=awaiting.__contains__):
        if innermost in chains:
            continue
        path = dict[Frame, None]()
        frame: Frame | None = innermost
        while frame and frame not in chains and frame not in path:
            path[frame] = None
            frame = awaiters.of(frame).awaiter
        rest = chains.get(frame, -1) if frame else None
        for frame in reversed(path):
            rest = chains[frame] = numbers.setdefault(
                _Chain(tuple(frame.places), rest), len(numbers)
            )
        groups.setdefault(chains[innermost], []).append(innermost)
    return list(groups.values())


def _spell(place: Place) -> str:
    return f"{shorten(place.function)} at {place.file}:{place.line}"


def _doubts(frames: list[Frame], process: Process) -> list[str]:
    doubts = [
        f"one `{table.short_name}` is running, and may be shown where it was last suspended"
        for table in dict.fromkeys(frame.table for frame in frames)
        if process.may_be_running(table)
    ]
    for table in dict.fromkeys(frame.table for frame in frames if not frame.is_surely_alive):
        doubts.append(
            "an unconfirmed frame may be alive, or only what an earlier coroutine has left"
            + ("" if table.is_cleared else "; compile with coroutines.cfg to tell which")
        )
    return doubts


def _noted(notes: list[str]) -> list[str]:
    return [f"note: {note}" for note in dict.fromkeys(notes)]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
