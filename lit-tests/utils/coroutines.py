"""Compares what gdb shows in generated coroutines with what it shows in ordinary functions.

A program has three builds: as coroutines, as ordinary functions, and as an oracle that prints every
variable in scope at each probe.
"""

import argparse
import itertools
import os
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from probes import build, by_hit, judge, machine_code, observe, parse
from toolchain import Failure, call

PRELUDE = r"""
#include "support.h"
#include <cstdio>
#include <initializer_list>
#ifdef ORDINARY
#define TASK __attribute__((noinline)) int
#define SUSPEND touch(nullptr)
#define RETURN return
#define RUN(call) call
#else
#define TASK Task
#define SUSPEND co_await Tick{}
#define RETURN co_return
#define RUN(call) call.run()
#endif
struct Pair { unsigned low, high; };
struct Named { const char *name; double value; };
inline void print(int line, std::initializer_list<Named> variables) {
  std::printf("AT %d", line);
  for (const Named &variable : variables) std::printf(" %s=%.17g", variable.name, variable.value);
  std::puts("");
}
#ifdef ORACLE
#define PROBE(...) print(__LINE__, {__VA_ARGS__})
#else
#define PROBE(...) probe()
#endif
"""
TYPES = ["int", "int", "unsigned", "long", "short", "unsigned char", "bool", "double"]
OPERATIONS = ["{} + {}", "{} - {}", "{} * {}", "{} ^ {}", "{} / 3 + {}", "{} % 7 + ({} >> 2)"]
OPERATIONS += ["{} < {}", "{0} > {1} ? {0} : 5"]


class Coroutine:
    """Each kind of statement returns its text, and may add to `names`, the variables in scope."""

    def __init__(self, rng):
        self.rng, self.numbers = rng, itertools.count()

    def text(self, name):
        types = self.rng.choices(TYPES, k=self.rng.randint(1, 3))
        names = [f"p{index}" for index in range(len(types))]
        parameters = ", ".join(map("{} {}".format, types, names))
        body = self.block(names, depth=0)
        arguments = ", ".join(f"in({self.rng.randrange(-99, 99)})" for _ in types)
        return f"TASK {name}({parameters}) {{\n{body}\nRETURN 0;\n}}", f"RUN({name}({arguments}));"

    def block(self, names, depth):
        names = list(names)
        kinds = {self.define: 4, self.aggregate: 1, self.assign: 3, self.use: 2, self.suspend: 3}
        kinds |= {self.branch: 1, self.loop: 1} if depth < 2 else {}
        chosen = self.rng.choices(list(kinds), list(kinds.values()), k=[10, 4, 3][depth])
        return "\n".join(kind(names, depth) for kind in [*chosen, self.suspend, self.use])

    def number(self, names):
        """Stays small, so that nothing overflows."""
        operands = [f"(int)(signed char)(long){name}" for name in self.rng.choices(names, k=2)]
        value = self.rng.choice(OPERATIONS).format(*operands)
        return self.rng.choice([f"in({value})", f"in({value})", value, self.rng.choice(names)])

    def define(self, names, depth):
        name = f"v{next(self.numbers)}"
        text = f"{self.rng.choice(TYPES)} {name} = (int)({self.number(names)});"
        names.append(name)
        return text

    def aggregate(self, names, depth):
        name = f"a{next(self.numbers)}"
        values = ", ".join(f"(unsigned char)(long)({self.number(names)})" for _ in range(2))
        if self.rng.random() < 0.5:
            names += [f"{name}.low", f"{name}.high"]
            return f"Pair {name}{{{values}}};"
        names += [f"{name}[0]", f"{name}[1]"]
        return f"int {name}[] = {{{values}}}; touch({name});"

    def assign(self, names, depth):
        target = self.rng.choice([name for name in names if not name.startswith("i")])
        return f"{target} = (short)(long)({self.number(names)});"

    def use(self, names, depth):
        return " ".join(f"out({name});" for name in names if self.rng.random() < 0.4)

    def suspend(self, names, depth):
        variables = ", ".join(f'{{"{name}", double({name})}}' for name in names)
        return f"SUSPEND;\nPROBE({variables});"

    def branch(self, names, depth):
        arms = [self.block(names, depth + 1), self.rng.choice([self.assign, self.use])(names, 0)]
        return f"if (in((int)({self.number(names)})) & 1) {{\n{arms[0]}\n}} else {{\n{arms[1]}\n}}"

    def loop(self, names, depth):
        index = f"i{next(self.numbers)}"
        body = self.block([*names, index], depth + 1)
        return f"for (int {index} = 0; {index} < in(2); {index}++) {{\n{body}\n}}"


def write_program(seed, directory):
    rng = random.Random(seed)
    definitions, calls = zip(*(Coroutine(rng).text(f"task{n}") for n in range(3)), strict=True)
    directory.mkdir(parents=True, exist_ok=True)
    source = directory / "program.cpp"
    source.write_text("\n".join([PRELUDE, *definitions, "int main() {", *calls, "}"]))
    return source


def measure(seed, options):
    """Returns the verdicts on each build, and whether -g changed its code."""
    directory = options.directory / str(seed)
    source = write_program(seed, directory)

    def built(*flags):
        return build(source, "clang++", flags, [], directory)

    printed = call([built("-DORACLE", "-DORDINARY")]).stdout.splitlines()
    stops = [line.split(" ", 2)[1:] for line in printed if line.startswith("AT ")]
    expected = by_hit((line, parse(pairs)) for line, pairs in stops)
    level = f"-O{options.level}"
    plain = machine_code(built(level))
    variants = {"ours": [f"-fpass-plugin={os.environ['PLUGIN']}", "-fverify-intermediate-code"]}
    counts = {}
    for name, flags in (variants | {"stock": [], "ordinary": ["-DORDINARY"]}).items():
        program = built(level, "-g", *flags)
        verdicts = judge(expected, observe(program, "gdb", expected))
        counts[name] = Counter(verdicts.values())
        counts[name]["other-code"] = int(name != "ordinary" and machine_code(program) != plain)
        if name == "ours" and (wrong := {key[::2] for key, v in verdicts.items() if v == "wrong"}):
            print(f"{source}: wrong by line and name: {sorted(wrong)}", file=sys.stderr)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--level", default="2")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda seed: measure(seed, options), seeds))
    totals = {name: sum((result[name] for result in results), Counter()) for name in results[0]}
    for name, total in totals.items():
        print(name, *(f"{k}={total[k]}" for k in ("right", "missing", "wrong", "other-code")))
    ours, stock, ordinary = totals.values()
    if ours["right"] < ordinary["right"] or ours["wrong"] > ordinary["wrong"]:
        sys.exit("coroutines show less than ordinary functions")
    if ours["other-code"] and ours["other-code"] >= stock["other-code"]:
        sys.exit("-g changes the code as often as it does without the plugin")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
