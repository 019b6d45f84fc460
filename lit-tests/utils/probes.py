"""Counts the values that a debugger shows right, misses or shows wrong at a program's probes.

Comments above a `probe()` give the values: ENTRY and EXPECT those that are live at its first hit,
AGAIN at its second, and GONE dead ones, which may be missing but not wrong.
"""

import argparse
import json
import os
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

from toolchain import Failure, call

HERE = Path(__file__).parent
SUPPORT = HERE.parent / "coro/run/Inputs"
DEBUGGERS = {
    "gdb": ["gdb", "-nx", "-batch", "-x", HERE / "debuggers/in_gdb.py"],
    "lldb": ["lldb", "-x", "-b", "-o", f"command script import '{HERE}/debuggers/in_lldb.py'"],
}


def annotations(source):
    """Returns the live and the dead values, each by line and hit."""
    live, dead, comments = {}, {}, []
    for number, text in enumerate(source.read_text().splitlines(), start=1):
        if comment := re.search(r"// (ENTRY|EXPECT|AGAIN|GONE): (.*)", text):
            comments.append(comment.groups())
        elif "probe();" in text:
            for kind, pairs in comments:
                table = dead if kind == "GONE" else live
                table.setdefault((str(number), int(kind == "AGAIN")), {}).update(parse(pairs))
            comments = []
    return live, dead


def parse(pairs):
    return {name: json.loads(value) for name, value in (pair.split("=") for pair in pairs.split())}


def by_hit(stops):
    hits, table = Counter(), {}
    for line, values in stops:
        table[line, hits[line]] = values
        hits[line] += 1
    return table


def observe(program, debugger, expected):
    wanted = {}
    for (line, _), values in expected.items():
        wanted[line] = sorted({*wanted.get(line, []), *values})
    environment = os.environ | {"PROBES": json.dumps(wanted)}
    output = call([*DEBUGGERS[debugger], program], env=environment, timeout=300).stdout
    return by_hit(map(json.loads, re.findall(r"PROBE (.*)", output)))


def judge(expected, seen):
    """Returns the verdict on each value, by its line, hit and expression."""
    if unseen := set(expected) - set(seen):
        raise Failure(f"the debugger did not stop at these lines and hits: {sorted(unseen)}")
    return {
        (*stop, name): {None: "missing", value: "right"}.get(seen[stop][name], "wrong")
        for stop, values in expected.items()
        for name, value in values.items()
    }


def build(source, compiler, flags, link_flags, directory):
    directory.mkdir(parents=True, exist_ok=True)
    support, code = directory / "support.o", directory / f"{source.stem}.o"
    common = [compiler, "-std=c++20", "-w", f"-I{SUPPORT}", "-c"]
    if not support.exists():
        call([*common, "-g", SUPPORT / "support.cpp", "-o", support])
    call([*common, *flags, source, "-o", code])
    call([compiler, *link_flags, "-pthread", code, support, "-o", code.with_suffix("")])
    return code.with_suffix("")


def machine_code(program):
    """Of the object that `build` made it from."""
    return call(["llvm-objdump", "-dr", program.with_suffix(".o")]).stdout.partition("Disassembly")[
        2
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sources", nargs="+", type=Path)
    add("--directory", type=Path, required=True, help="where to build")
    add("--compiler", default="clang++")
    add("--flags", type=shlex.split, default=[])
    add("--link-flags", type=shlex.split, default=[])
    add("--debuggers", type=lambda text: text.split(","), default=["gdb"])
    add("--at-least", type=float, help="fail below this percentage right, or on any wrong value")
    add("--same-code", action="store_true", help="fail unless the code is that of a plain build")
    add("--quiet", action="store_true", help="do not list the values that are not right")
    options = parser.parse_args()

    directory, faults = options.directory, []
    (directory / "support.o").unlink(missing_ok=True)
    counts = {debugger: Counter() for debugger in options.debuggers}
    for source in options.sources:
        live, dead = annotations(source)
        every = {stop: live.get(stop, {}) | dead.get(stop, {}) for stop in live | dead}
        program = build(
            source, options.compiler, ["-g", *options.flags], options.link_flags, directory
        )
        for debugger in options.debuggers:
            seen = observe(program, debugger, every)
            stale = {
                key: verdict for key, verdict in judge(dead, seen).items() if verdict == "wrong"
            }
            for (line, hit, name), verdict in (judge(live, seen) | stale).items():
                counts[debugger][verdict] += 1
                if verdict != "right" and not options.quiet:
                    print(
                        f"{source.name}:{line}: {name} is {verdict} at hit {hit}", file=sys.stderr
                    )
        if options.same_code:
            ours, level = machine_code(program), [f for f in options.flags if f.startswith("-O")]
            if ours != machine_code(build(source, options.compiler, level, [], directory)):
                faults.append(f"{source.name} has other machine code than without -g")

    for debugger, count in counts.items():
        print(debugger, *(f"{kind}={count[kind]}" for kind in ("right", "missing", "wrong")))
        share = 100 * count["right"] / count.total()
        if options.at_least is not None and (share < options.at_least or count["wrong"]):
            faults.append(f"{debugger} shows {share:.1f}% right and {count['wrong']} wrong")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
