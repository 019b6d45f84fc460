"""Prints what the launcher's lists of options lack, given clang's own table and their directory."""

import re
import sys
from pathlib import Path

ROW = re.compile(
    r"^OPTION\((\d+), \d+ /\* (\S+) \*/, \w+, (\w+), (\w+), \w+, [^,]+, [^,]+, ([^,]+), (\d+),",
    re.M,
)
table, lists = Path(sys.argv[1]).read_text(), Path(sys.argv[2])
with_values = (lists / "with_values.txt").read_text().split()
actions = (lists / "actions.txt").read_text().split()
# The rows name their prefixes by a place in another table. These have both `-` and `--`.
BOTH_PREFIXES = "3"

rows = [row for row in ROW.findall(table) if re.search("DefaultVis|CC1Option", row[4])]
for prefixes, name, kind, group, programs, count in rows:
    wanted = []
    if kind in ("Separate", "JoinedOrSeparate") and name.startswith("-"):
        wanted = [name, f"-{name}"] if prefixes == BOTH_PREFIXES else [name]
    elif kind == "JoinedAndSeparate":
        wanted = [f"{name}*"]
    elif kind == "MultiArg":
        wanted = [f"{name}:{count}"]
    for word in wanted:
        if word not in with_values:
            print("with_values.txt lacks", word)
    if group == "Action_Group" and "CC1Option" in programs and name not in actions:
        print("actions.txt lacks", name)
print("read", len(rows), "options")
