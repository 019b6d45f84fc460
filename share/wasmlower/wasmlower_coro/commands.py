"""The commands. Each takes a debugger and the text after its name, and returns what to print."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from textwrap import indent

from . import groups, report, search, variables
from .awaiters import Awaiters, add_path_rule
from .debugger import Debugger, Problem
from .frames import Frame, Process
from .groups import place_text
from .wording import count_of, noted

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
    return (_locals(frame, process) or ["No locals."]) + noted(notes)


def coro_backtrace(debugger: Callable[[], Debugger], arguments: str) -> list[str]:
    """Print where a coroutine is, and each coroutine that awaits it.

    Usage: coro-backtrace [-full] [EXPR]
    EXPR is as for coro-locals. Without it, the backtrace starts at the running coroutine.
    With -full, it prints each frame's address and variables too."""
    process, expression = Process(debugger()), re.sub(r"^-full\b|\s-full$", "", arguments)
    frame = _chosen_frame(expression.strip(), process)
    return _backtrace(frame, Awaiters(process), is_full=expression != arguments) + noted(
        _doubts([frame], process)
    )


def coro_list(debugger: Callable[[], Debugger], arguments: str) -> list[str]:
    """Find all suspended coroutines, and group them by backtrace.

    Usage: coro-list [-all] [-full] [-json] [PATTERN]
    Those that await something come first, and then those that have yielded or not started.
    A frame that may have been destroyed is listed as unconfirmed, and is not counted.
    PATTERN is a regular expression. A group is printed if a `function at file:line` in it matches.
    With -all, it prints every address and every line of a group.
    With -full, it prints the variables of a group's first coroutine and of its awaiters.
    With -json, it prints all that as one JSON object."""
    words = re.fullmatch(r"((?:-(?:all|full|json)(?:\s+|$))*)((?!-).*)", arguments)
    if not words:
        raise Problem("usage: coro-list [-all] [-full] [-json] [PATTERN]")
    options, pattern = set(words[1].split()), _compiled(words[2])
    process, notes = Process(debugger()), list[str]()
    found, awaiters = search.all_frames(process, notes), Awaiters(process)
    frames = [frame for frame in found if frame.suspend and frame.is_surely_alive]
    running = process.unplaced_resumptions(frames)
    unconfirmed = [frame for frame in found if not frame.is_surely_alive]
    # One that is running may be what the others hang on.
    awaited = [frame for frame in found if frame.activation and awaiters.of(frame).awaiter]
    every_group = groups.of(frames + awaited, awaiters) + groups.of(unconfirmed, awaiters)
    chosen = groups.matching(pattern, every_group, awaiters) if pattern.pattern else every_group
    if unconfirmed:
        notes.insert(0, f"that leaves out {count_of(len(unconfirmed), 'unconfirmed frame')}")
    notes += _doubts(frames + unconfirmed, process)
    if any(frame.may_be_in_reused_block(process.memory.word_size) for frame in frames):
        notes.append(
            "without coroutines.cfg, a large frame that was freed is counted if malloc has handed "
            "its block out again and nothing has written to that"
        )
    if left_out := len(every_group) - len(chosen):
        notes.append(f"the pattern leaves out {count_of(left_out, 'group')}")
    if "-json" in options:
        described = [report.describe(group, awaiters, "-full" in options) for group in chosen]
        whole = {"suspended": len(frames) - running, "groups": described, "notes": notes}
        return [json.dumps(whole, indent=2)]
    total = f"{count_of(len(frames) - running, 'suspended coroutine')} in all"
    return [*_listed(chosen, awaiters, options), total, *noted(notes)]


def coro_rule(_: Callable[[], Debugger], arguments: str) -> list[str]:
    """Say where a promise keeps the coroutine that awaits it.

    Usage: coro-rule TYPE FIELDS
    TYPE is a regular expression for the promise's type. FIELDS is a path such as state.waiter."""
    pattern, _space, path = arguments.rpartition(" ")
    if not pattern:
        raise Problem("usage: coro-rule TYPE FIELDS")
    add_path_rule(_compiled(pattern.strip()).pattern, path)
    return []


Command = Callable[[Callable[[], Debugger], str], list[str]]
COMMANDS: dict[str, Command] = {
    "coro-locals": coro_locals,
    "coro-backtrace": coro_backtrace,
    "coro-list": coro_list,
    "coro-rule": coro_rule,
}


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise Problem(f"`{pattern}` is not a regular expression: {error}") from None


def _chosen_frame(expression: str, process: Process) -> Frame:
    if expression:
        return search.frame_of(process.debugger.evaluate(expression), process)
    for call, address in process.activations:
        if call.is_selected and address is None:
            raise Problem(f"the frame of `{call.place.function}` cannot be found; name its handle")
        if call.is_selected and address:
            return process.frame_at(address)
    raise Problem("no coroutine is running here; name one, or find one with coro-list")


def _listed(chosen: list[list[Frame]], awaiters: Awaiters, options: set[str]) -> list[str]:
    lines, most_frames = list[str](), None if "-all" in options else MOST_FRAMES
    for group in chosen:
        shown = group if "-all" in options else group[:MOST_ADDRESSES]
        addresses = [f"{frame.address:#x}" for frame in shown] + ["..."] * (shown != group)
        noun = "running coroutine" if group[0].activation else "coroutine"
        noun = noun if group[0].is_surely_alive else "unconfirmed frame"
        lines.append(f"{count_of(len(group), noun)} at {', '.join(addresses)}:")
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
        lines += [
            f"#{number} {place_text(place)}" for number, place in enumerate(frame.places, count)
        ]
        count += len(frame.places)
        if is_full:
            details = [f"frame at {frame.address:#x}", *_locals(frame, awaiters.process)]
            if awaited := variables.awaited(frame, awaiters.process):
                details.append(f"awaits {awaited}")
            lines += [indent(detail, "    ") for detail in details]
        if innermost.is_surely_alive and not frame.is_surely_alive:
            notes.append(f"#{numbers[frame]} is unconfirmed: it may no longer be alive")
        frame, note = awaiters.of(frame)
        notes += [note] * bool(note)
    if frame in numbers:
        notes.append(f"these coroutines form a cycle: #{numbers[frame]} awaits #{count - 1}")
    elif frame:
        notes.append(f"there is more, which `coro-backtrace {innermost.address:#x}` prints")
    return lines + noted(notes)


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
