"""Checks one part's share of the samples in folded stacks: FILE PART OTHER LEAST MOST."""

import sys
from pathlib import Path

path, part, other, least, most = sys.argv[1:]
stacks = [line.rpartition(" ") for line in Path(path).read_text().splitlines()]
one, two, total = (sum(int(n) for s, _, n in stacks if text in s) for text in (part, other, ""))
print(one, two, total)
sys.exit(not (float(least) < one / total < float(most) and one + two > 0.95 * total))
