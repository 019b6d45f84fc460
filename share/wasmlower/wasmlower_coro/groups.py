"""Groups coroutines by their backtraces."""

from __future__ import annotations

import re
from typing import NamedTuple

from .awaiters import Awaiters, follow
from .debugger import Place
from .frames import Frame
from .table import shorten


class _Chain(NamedTuple):
    """A backtrace: where a coroutine is, and the number of the chain that awaits it."""

    places: tuple[Place, ...]
    rest: int | None


def of(frames: list[Frame], awaiters: Awaiters) -> list[list[Frame]]:
    """The coroutines that wait for no other, by backtrace. Of a cycle, one counts as such.

    The groups that are stuck come first, and among those the largest.
    """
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
    return sorted(groups.values(), key=lambda group: (_is_idle(group[0], awaiters), -len(group)))


def _is_idle(frame: Frame, awaiters: Awaiters) -> bool:
    """One that has yielded its result, or was never started, holds nobody up."""
    return bool(frame.suspend and frame.suspend.kind != "await" and not awaiters.of(frame).awaiter)


def matching(
    pattern: re.Pattern[str], groups: list[list[Frame]], awaiters: Awaiters
) -> list[list[Frame]]:
    def matches(frame: Frame) -> bool:
        return any(pattern.search(place_text(place)) for place in frame.places)

    return [group for group in groups if any(map(matches, follow(group[0], awaiters.of)))]


def place_text(place: Place) -> str:
    return f"{shorten(place.function)} at {place.file}:{place.line}"
