"""Checks a program's traces of itself against its source, and against the debugger's chains.

In the source, `// awaits NAME...` marks the `co_await` at which those coroutines are awaited, and
`// may be cut short` a coroutine whose trace may say so. A trace must be whole at each probe. After
each instruction it must have no false awaiter, and must be whole on a line marked `// works`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

import traced_programs
from toolchain import Failure, call

INPUTS = Path(__file__).parents[1] / "coro/trace/Inputs"
SHARE = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower"
CLANG = ["clang++", "-std=c++20", "-w", f"--config={SHARE / 'async-trace.cfg'}", f"-I{INPUTS}"]
BUILDS = [["-O2"], ["-O0"], ["-O3", "-flto", "-fuse-ld=lld"], ["-Os", "-flto=thin", "-fuse-ld=lld"]]
CUT_SHORT = "wasmlower_async_chain_cut_short"


class Place(NamedTuple):
    file: str
    line: int


class Entry(NamedTuple):
    is_awaiter: bool
    # With what was inlined there, innermost first.
    places: list[Place]
    is_cut: bool


class Source:
    def __init__(self, path):
        self.name, self.owners, self.awaited_at = path.name, {}, {}
        self.doubtful, self.working, self.awaiting, owner = set(), set(), set(), None
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if start := re.match(r"[^\s#/].*?\b(\w+)\(.*\{", line):
                owner = start[1]
            place = Place(self.name, number)
            self.owners[place] = owner
            self.awaited_at |= dict.fromkeys(line.partition("// awaits ")[2].split(), place)
            self.doubtful |= {owner} if "// may be cut short" in line else set()
            self.awaiting |= {place} if "co_await" in line else set()
            self.working |= {place} if "// works" in line else set()

    def chain(self, coroutine):
        places = []
        while coroutine in self.awaited_at:
            places.append(self.awaited_at[coroutine])
            coroutine = self.owners[places[-1]]
        return places

    def own(self, places):
        return [place for place in places if place in self.owners]


def read_traces(printed, program):
    lines = [line.split("\t") for line in printed.splitlines() if re.match("PROBE|STEP", line)]
    traces, symbols = [], {}
    for kind, *words in lines:
        # The first are the handler's return and the instruction that was interrupted.
        words = words[1:] if kind == "STEP" else words
        keys = []
        for index, word in enumerate(words):
            address, _, file = word[1:].partition(" ")
            is_exact = kind == "STEP" and index == 0
            keys.append((word[0] == "+", f'"{file or program}" {int(address, 16) - 1 + is_exact}'))
        traces.append((kind, keys))
        symbols |= dict.fromkeys(query for _, query in keys)
    answers = call(["llvm-symbolizer", "--output-style=JSON"], input="\n".join(symbols)).stdout
    for query, answer in zip(list(symbols), answers.splitlines(), strict=True):
        found = json.loads(answer).get("Symbol", [])
        places = [Place(Path(symbol["FileName"]).name, symbol["Line"]) for symbol in found]
        symbols[query] = places, any(symbol["FunctionName"] == CUT_SHORT for symbol in found)
    return [(kind, [Entry(added, *symbols[q]) for added, q in keys]) for kind, keys in traces]


def false_awaiter(trace, source):
    """Each awaiter must go on the chain of a coroutine that runs in the stack frame before it."""
    chains = []
    for entry in trace:
        own = source.own(entry.places)
        if not entry.is_awaiter:
            # A coroutine of the library, or a line 0, does not show whose chain follows.
            chains = [source.chain(source.owners[place]) for place in own] if own else None
        elif own and chains is None:
            chains = [source.chain(source.owners[own[0]])]
            if own[0] not in source.awaiting:
                return own[0]
        elif own:
            chain = next((chain for chain in chains if chain[:1] == own), None)
            if not chain:
                return own[0]
            del chain[0]
    return None


def fault_in(kind, trace, source):
    if place := false_awaiter(trace, source):
        return f"line {place.line} is no awaiter there"
    running, *shown = source.own(place for entry in trace for place in entry.places) or [None]
    if kind == "STEP" and running not in source.working:
        return None
    chain, rest = source.chain(source.owners[running]), iter(shown)
    if missing := [place.line for place in chain if place not in rest]:
        return f"the awaiters on lines {missing} are missing"
    names = {source.owners[place] for place in [running, *shown]}
    if any(entry.is_cut for entry in trace) and not names & source.doubtful:
        return "a whole chain is said to be cut short"
    return None


def compare_with_debugger(program, traces, source):
    script = program.with_suffix(".gdb")
    script.write_text("break probe\ncommands\necho PROBED\\n\ncoro-backtrace\ncontinue\nend\nrun\n")
    # The program names the script that gdb is to load.
    trust = f"add-auto-load-safe-path {SHARE}"
    command = ["gdb", "-nx", "-batch", "-iex", trust, "-x", script, program]
    printed = subprocess.run(command, capture_output=True, text=True, errors="replace")
    answers = printed.stdout.split("PROBED\n")[1:]
    if printed.returncode or len(answers) != len(traces):
        raise Failure(f"{program}: gdb stopped early:\n{printed.stderr}")
    for answer, trace in zip(answers, traces, strict=True):
        found = re.findall(r"(?m)^#\d+ .* at (.*):(\d+)$", answer)[1:]
        chain = [Place(Path(file).name, int(line)) for file, line in found]
        running, *rest = dropwhile(lambda entry: not source.own(entry.places), trace)
        added = [e.places[0] for e in takewhile(lambda e: e.is_awaiter and not e.is_cut, rest)]
        # An awaiter that has resumed its child is on the stack, and so is not added.
        shown = iter(place for entry in [running, *rest] for place in entry.places)
        is_same = added == chain[: len(added)] and all(place in shown for place in chain)
        known = source.chain(source.owners[source.own(running.places)[0]])
        if not is_same or source.own(chain) != known:
            raise Failure(f"{program}: gdb has\n{answer}\nand the program has\n{spell(trace)}")


def spell(trace):
    def word(entry):
        return CUT_SHORT if entry.is_cut else " in ".join(f"{f}:{n}" for f, n in entry.places)

    return "\n".join(f"  {'awaiter ' * entry.is_awaiter}{word(entry)}" for entry in trace)


def check(path, program, runner=(), steps=False, debugger=True):
    """Returns how many traces and awaiters there were."""
    source, variables = Source(path), os.environ | ({"STEP": "1"} if steps else {})
    traces = read_traces(call([*runner, program], env=variables, timeout=900).stdout, program)
    for kind, trace in traces:
        if fault := fault_in(kind, trace, source):
            raise Failure(f"{path}: {fault}, in this trace of {program}:\n{spell(trace)}")
    probes = [trace for kind, trace in traces if kind == "PROBE"]
    if not probes or (steps and len(probes) == len(traces)):
        raise Failure(f"{program} has printed no trace")
    if debugger:
        compare_with_debugger(program, probes, source)
    counts = Counter(f"{kind.lower()}s" for kind, _ in traces)
    return counts + Counter(awaiters=sum(e.is_awaiter for _, trace in traces for e in trace))


def check_seed(seed, options):
    path, program = options.directory / f"{seed}.cpp", options.directory.resolve() / str(seed)
    path.write_text(traced_programs.generate(seed))
    flags = [*BUILDS[seed % len(BUILDS)], *options.flags]
    is_native = not options.runner
    call([*CLANG, *flags, path, INPUTS / "probe.cpp", "-Wl,-z,now", "-o", program])
    # Without the plugin in the linker, ThinLTO leaves the debugger no table.
    debugger = options.debugger and is_native and "-flto=thin" not in flags
    return check(path, program, options.runner.split(), is_native and options.steps, debugger)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--runner", default="", help="the emulator, for another processor")
    parser.add_argument("--no-steps", dest="steps", action="store_false", help="only at probes")
    parser.add_argument("--no-debugger", dest="debugger", action="store_false", help="no gdb")
    parser.add_argument("flags", nargs="*", help="for clang")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = sum(pool.map(lambda seed: check_seed(seed, options), seeds), Counter())
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()), "are right")
    sys.exit(not counts["awaiters"])


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
