"""Compares what DWARF says of each call, in wasm-ld's module and in the one that we made of it.

Only LLVM's tools read the modules. A call must keep its lines, through inlined functions too, and
each variable in scope must keep its location.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from toolchain import call

# The linker removes calls with the checks that lead to them, but not this many.
SMALLEST_SHARE = 0.8
MAINS = ["__original_main", "__main_argc_argv"]
RANGE = re.compile(r"\[0x(\w+), 0x(\w+)\)(?:: (.*))?")


@dataclass
class Entry:
    tag: str
    depth: int
    text: list = field(default_factory=list)

    def attribute(self, name):
        found = re.search(rf"DW_AT_{name}\t\((.*?)\)\n(?=\s*(DW_AT|$))", "".join(self.text), re.S)
        return found and found[1]

    def ranges(self):
        if listed := self.attribute("ranges"):
            return [range(int(a, 16), int(b, 16)) for a, b, _ in RANGE.findall(listed)]
        start, end = self.attribute("low_pc"), self.attribute("high_pc")
        if start and end:
            return [] if "dead" in start else [range(int(start, 16), int(end, 16))]
        return None


def code_start(module):
    headers = call(["llvm-objdump", "--section-headers", module]).stdout
    return int(re.search(r" CODE +\w+ (\w+)", headers)[1], 16)


def calls_of(module):
    """For each function's name, the address and the callee of each of its calls."""
    start = code_start(module)
    functions = []
    for line in call(["llvm-objdump", "-d", "--no-show-raw-insn", module]).stdout.splitlines():
        if name := re.match(r"\w+ <(?!CODE>)(.*)>:", line):
            functions.append((name[1], []))
        elif found := re.match(r" *(\w+):\s+call(?:_indirect)?\s+(\d+)", line):
            callee = "indirect" if "indirect" in line else int(found[2])
            functions[-1][1].append((int(found[1], 16) - start, callee))
    return functions


def lines_at(module, addresses):
    command = ["llvm-symbolizer", "--output-style=JSON", "--functions=short", f"--obj={module}"]
    # From LLVM 23 it takes offsets in the file.
    major = int(call(["llvm-config", "--version"]).stdout.split(".")[0])
    start = code_start(module) if major >= 23 else 0
    answers = call(command, input="".join(f"{start + address}\n" for address in addresses)).stdout
    keys = ["FileName", "Line", "Column"]
    frames = (json.loads(answer)["Symbol"] for answer in answers.splitlines())
    places = [tuple(tuple(frame[key] for key in keys) for frame in stack) for stack in frames]
    return dict(zip(addresses, places, strict=True))


def entries_of(module):
    entries = []
    for line in call(["llvm-dwarfdump", "--debug-info", module]).stdout.splitlines(True):
        if found := re.match(r"0x\w+:( +)(DW_TAG_\w+|NULL)", line):
            entries.append(Entry(found[2], len(found[1])))
        elif entries and line.startswith(" "):
            entries[-1].text.append(line)
    return entries


def plain(expression):
    """Without the differences between two spellings of one operation."""
    expression = expression.replace("WASM_location 0x3", "WASM_location 0x1")
    expression = re.sub(r"DW_OP_lit(\d+)", lambda n: f"DW_OP_constu {int(n[1]):#x}", expression)
    expression = re.sub(r"DW_OP_convert \(0x\w+\)", "DW_OP_convert", expression)
    return expression.rstrip(")")


def variables_at(module, addresses):
    """The name and the location of each variable that has one there, and the frame's base."""
    found, scopes = defaultdict(list), [(0, set(addresses))]
    for entry in entries_of(module):
        while scopes[-1][0] >= entry.depth:
            scopes.pop()
        inside = scopes[-1][1]
        if (ranges := entry.ranges()) is not None:
            inside = {address for address in inside if any(address in part for part in ranges)}
            scopes.append((entry.depth, inside))
        location = entry.attribute("location") or entry.attribute("frame_base")
        if location and len(scopes) > 2 and "call_site" not in entry.tag:
            name = entry.attribute("name") or entry.attribute("abstract_origin") or ""
            parts = [(range(int(a, 16), int(b, 16)), e) for a, b, e in RANGE.findall(location)]
            for part, expression in parts or [(inside, location)] * ("DW_OP" in location):
                for address in inside:
                    if address in part:
                        found[address].append((re.sub(r"^0x\w+ ", "", name), plain(expression)))
    return {address: tuple(sorted(found[address])) for address in addresses}


def describe(module):
    functions = calls_of(module)
    addresses = [address for _, calls in functions for address, _ in calls]
    lines, variables = lines_at(module, addresses), variables_at(module, addresses)
    return [(name, [(f, lines[at], variables[at]) for at, f in calls]) for name, calls in functions]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before")
    parser.add_argument("after")
    options = parser.parse_args()
    call(["llvm-dwarfdump", "--verify", options.after])
    before, after = describe(options.before), describe(options.after)
    originals = defaultdict(list)
    for name, calls in before:
        originals["main" if name in MAINS else name].append(calls)

    counts = Counter()
    for index, (name, calls) in enumerate(after):
        is_copy = name.endswith(" (resumed)")
        if name.startswith("added code") or (index >= len(before) and not is_copy):
            continue
        candidates = originals[name.removesuffix(" (resumed)")] if is_copy else [before[index][1]]
        callees = {callee for old in candidates for callee, *_ in old}
        kept = [new for new in calls if new[0] in callees]
        # In the same order, though some may be gone.
        if not any(all(new in rest for new in kept) for rest in map(iter, candidates)):
            odd = [new for new in kept if new not in candidates[0]]
            sys.exit(f"{name} has {odd[:1]}, where it had:\n{candidates[0]}"[:4000])
        described = [new for new in kept if new[1][0][1]]
        counts["calls in copies" if is_copy else "calls"] += len(described)
        counts["locations"] += sum(len(variables) for *_, variables in described)
    had = sum(bool(lines[0][1]) for _, calls in before for _, lines, _ in calls)
    if counts["calls"] < SMALLEST_SHARE * had:
        sys.exit(f"only {counts['calls']} of {had} calls were compared")
    print(", ".join(f"{count} {kind}" for kind, count in sorted(counts.items())), "agree")


if __name__ == "__main__":
    main()
