"""A group of coroutines as data, for `coro-list -json`. docs/suspended.md defines the keys."""

from __future__ import annotations

from . import variables
from .awaiters import Awaiters, follow
from .frames import Frame


def describe(group: list[Frame], awaiters: Awaiters, is_full: bool) -> dict[str, object]:
    chain = list(follow(group[0], awaiters.of))
    return {
        # Many readers of JSON would round a number as large as an address.
        "addresses": [f"{frame.address:#x}" for frame in group],
        "backtrace": [_describe_frame(frame, awaiters, is_full) for frame in chain],
        "is_cycle": awaiters.of(chain[-1]).awaiter is not None,
        "notes": [note for frame in chain if (note := awaiters.of(frame).note)],
    }


def _describe_frame(frame: Frame, awaiters: Awaiters, is_full: bool) -> dict[str, object]:
    state = frame.suspend.kind if frame.suspend else "running"
    described: dict[str, object] = {
        "address": f"{frame.address:#x}",
        "state": state if frame.is_surely_alive else "unconfirmed",
        "places": [place._asdict() for place in frame.places],
    }
    if is_full:
        described["variables"] = dict(variables.of(frame, awaiters.process))
        described["awaits"] = variables.awaited(frame, awaiters.process)
    return described
