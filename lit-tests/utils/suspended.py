"""Compares what the debugger commands show of generated coroutines with what those print.

Before each resume, the line, the awaiters and the variables must be right, in gdb and in lldb, and
for some of the stops from a core dump too. At those, coro-list must count the living coroutines,
and not those that the program has abandoned, under each of three allocators.
"""

import re
import sys
from collections import Counter

import snapshots
from coroutines import AGGREGATES, ALLOCATORS, WIDE_PARTS, in_source, measure_seeds, write_program
from probes import build, parse
from toolchain import VERIFY, Failure, call

# Under coroutines.cfg, of the variables that the source reads after the resume.
LEAST_SHARE_OF_USED = 0.98
# With or without it, of those that the program is sure to print.
LEAST_SHARE_OF_PRINTED = 0.9
# A task and its two relays.
ALIVE = 3


def expectations(source, directory):
    """For each stop, the backtrace and the values."""
    lines = source.read_text().splitlines()
    relay = ("relay", source.name, next(n for n, text in enumerate(lines, 1) if "relay(T" in text))
    oracle = build(source, "clang++", ["-DORACLE", "-DORDINARY"], [], directory)
    stops, task = [], None
    for kind, line, rest in re.findall(r"^(WAIT|AT) (\d+) (.*)", call([oracle]).stdout, re.M):
        if kind == "WAIT":
            stops += [([relay], {})] * (rest != task)
            stops.append(([(task := rest, source.name, int(line)), relay, relay], {}))
        elif lines[int(line) - 2] == "SUSPEND;":
            stops[-1][1].update(parse(rest))
    return stops


def is_printed_after(name, line, lines):
    """Whether the code that is sure to follow a line prints the variable before assigning to it."""
    for text in lines[line:]:
        if f"out({in_source(name)})" in text:
            return True
        if text.startswith((f"{name} =", "{ auto", "if ", "for ", "try ", "}")):
            return False
    return False


def is_used_after(name, line, lines):
    """Whether some code after a line reads the variable, with no sure assignment before."""
    mention = re.compile(rf"(?<![\w.]){re.escape(in_source(name))}(?![\w.[])")
    # For each block that has been entered, whether it is sure to run.
    entered, skipped = [], 0
    for text in lines[line:]:
        closes, opens = text.startswith("}"), text.endswith("{")
        if text.startswith("RETURN"):
            break
        if skipped:
            skipped += opens - closes
        elif closes and opens and not entered:
            # The other arm of the `if` that we are in.
            skipped = int(text.startswith("} else"))
            entered += [False] * (not skipped)
        elif "PROBE" not in text:
            target = rf"(?:^|\) |&part = ){mention.pattern}(?= =|; part =)"
            if mention.search(re.sub(target, "", text)):
                return True
            del entered[len(entered) - closes :]
            if text.startswith((f"{name} =", f"{{ auto &part = {name};")) and all(entered):
                break
            entered += [text.startswith("try")] * opens
    return False


def shown_value(name, variables):
    variable, part = re.fullmatch(r"(\w+)(.*)", name).groups()
    values = dict(snapshots.leaves(variables.get(variable, "")))
    ordered = list(values.values())
    if variable.startswith("s"):
        if len(ordered) == 1 and ordered[0]:
            return len(ordered[0]) if "length" in part else ord(ordered[0][0])
        return values.get("_M_string_length") if "length" in part else None
    shapes = [*AGGREGATES.values(), WIDE_PARTS, ["[0]", "[1]"], [""]]
    parts = next(known for known in shapes if part in known)
    return ordered[parts.index(part)] if len(ordered) == len(parts) else None


def judge(snapshot, expected, lines, has_config, counts):
    places, values = expected
    if snapshot.places() != places or "says who" in snapshot.backtrace:
        yield f"the backtrace should be {places}, but is\n{snapshot.backtrace}"
    variables = snapshot.variables()
    # clang puts the parameter of a handler in the scope around that.
    listed = {name for name, text in variables.items() if name[0] != "e" or text[0] != "<"}
    if values and listed != {re.match(r"\w+", name)[0] for name in values}:
        yield f"line {places[0][2]} has other variables in scope than {sorted(listed)}"
    for name, value in values.items():
        shown = shown_value(name, variables)
        # lldb prints a signed char as its byte.
        is_right = shown == value or (
            -128 <= value < 0 and shown == value + 256 and "'" in snapshot.locals
        )
        verdict = "missing" if shown is None else "right" if is_right else "wrong"
        counts[verdict] += 1
        counts[f"printed-{verdict}"] += is_printed_after(name, places[0][2], lines)
        is_used = is_used_after(name, places[0][2], lines)
        counts[f"{'used' if has_config else 'bare-used'}-{verdict}"] += is_used
        if is_used and has_config and verdict == "missing":
            print(f"line {places[0][2]}: {name} is missing", file=sys.stderr)
        if verdict == "wrong":
            yield f"line {places[0][2]}: {name} should be {value}, but is {shown}"


def judge_list(text, is_marked):
    """Without the mark, a coroutine may be left out of the count, if the list says so."""
    counted = int(re.search(r"^(\d+) suspended coroutines? in all", text, re.M)[1])
    doubtful = sum(map(int, re.findall(r"leaves out (\d+) unconfirmed", text)))
    if not counted <= ALIVE <= counted + doubtful or (is_marked and counted != ALIVE):
        yield f"{ALIVE} coroutines are suspended, but coro-list says\n{text}"


def measure(seed, options):
    directory = options.directory / str(seed)
    is_marked = seed % 4 != 3
    source = write_program(seed, directory, is_indirect=seed % 2 == 1, is_deferred=is_marked)
    expected, lines = expectations(source, directory), source.read_text().splitlines()
    config = snapshots.SCRIPT.with_name("coroutines.cfg" if is_marked else "plugin.cfg")
    flags = [f"-O{options.level}", "-g", "-DRELAYED", f"--config={config}", *VERIFY]
    flags += ["-mllvm", "-wasmlower-coro=keep"] * options.keep
    program = build(source, "clang++", flags, ALLOCATORS[seed % len(ALLOCATORS)], directory)
    cores = {number: directory / f"core.{number}" for number in (len(expected) // 2,)}

    counts = {debugger: Counter() for debugger in ("gdb", "lldb")}
    for debugger, count in counts.items():
        live = snapshots.take(debugger, program, ["resuming"], cores=cores)
        if len(live) != len(expected):
            raise Failure(f"{source}: {debugger} stopped {len(live)} times, not {len(expected)}")
        pairs = list(zip(live, expected, strict=True))
        for number, core in cores.items():
            (dumped,) = snapshots.take(debugger, program, [], core=core)
            pairs.append((dumped, expected[number]))
        faults = [fault for pair in pairs for fault in judge(*pair, lines, is_marked, count)]
        lists = [snapshot.listed for snapshot, _ in pairs if snapshot.listed is not None]
        faults += [fault for text in lists for fault in judge_list(text, is_marked)]
        count["lists"] = len(lists)
        faults += ["with keep, some values are missing"] * bool(options.keep and count["missing"])
        if faults:
            print(f"{source}, in {debugger}:", *dict.fromkeys(faults), sep="\n  ", file=sys.stderr)
            count["faulty-programs"] += 1
    for core in cores.values():
        core.unlink()
    return counts


def count_of(kind, total):
    return total[f"{kind}-right"] + total[f"{kind}-missing"]


def main():
    totals = measure_seeds(measure, __doc__, {"--keep": "compile with keep, and miss no value"})
    kinds = ["right", "missing", "wrong", "lists"]
    kinds += [f"{k}-{v}" for k in ("used", "bare-used", "printed") for v in ("right", "missing")]
    for debugger, total in totals.items():
        print(debugger, *(f"{kind}={total[kind]}" for kind in kinds))
    for total in totals.values():
        if total["faulty-programs"]:
            sys.exit(f"{total['faulty-programs']} programs show something wrong")
        if not total["lists"]:
            sys.exit("coro-list was never checked")
        if total["printed-right"] <= LEAST_SHARE_OF_PRINTED * count_of("printed", total):
            sys.exit("too few of the variables that are printed after the resume are shown")
        if total["used-right"] < LEAST_SHARE_OF_USED * count_of("used", total):
            sys.exit("too few of the variables that are used after the resume are shown")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
