"""What the user has said about libraries of fibers."""

from __future__ import annotations

from typing import NamedTuple

# In place of an exit, for a library whose fibers do not end.
NEVER = "never"


class Rule(NamedTuple):
    """Each field names a function."""

    switch: str
    # The outermost function of each fiber.
    entry: str
    # The function in which a fiber that has finished makes its last switch.
    exit: str | None


# By switch and entry, so that a later rule corrects an earlier one.
RULES: dict[tuple[str, str], Rule] = {}
