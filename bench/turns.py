"""Has the builds of one workload take turns, so that whatever disturbs one disturbs the others."""

import sys
from collections.abc import Callable, Sequence
from statistics import mean

# For each build, the milliseconds per unit of work that it took in each round.
Times = list[list[float]]
# Runs one copy of a build, and returns its checksum and its milliseconds per unit of work.
Turn = Callable[[], tuple[object, float]]


def take_turns(title: str, builds: Sequence[Sequence[Turn]], rounds: int) -> Times:
    """`builds` has the same number of copies of each build. A round gives the mean of those."""
    turns = [pair for copies in zip(*builds, strict=True) for pair in enumerate(copies)]
    times: Times = [[] for _ in builds]
    for number in range(rounds):
        # Each build gets its turn at going first.
        first = number % len(turns)
        results = [(build, *turn()) for build, turn in turns[first:] + turns[:first]]
        if len({checksum for _, checksum, _ in results}) > 1:
            sys.exit(f"error: the builds disagree in {title}")
        for build, own in enumerate(times):
            own.append(mean(time for other, _, time in results if other == build))
    return times
