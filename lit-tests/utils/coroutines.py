"""Compares what gdb shows in generated coroutines with what it shows in ordinary functions.

A program has three builds: as coroutines, as ordinary functions, and as an oracle that prints every
variable in scope at each probe.

The register allocator hardly ever spills a frame's pointer in such simple code, which uses it more
than any other value. So the last coroutine of each program leaves it no register at its probes.
"""

import argparse
import itertools
import os
import random
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import snapshots
from probes import SUPPORT, build, by_hit, judge, machine_code, observe, parse
from toolchain import VERIFY, Failure, call

PRELUDE = r"""
#include "support.h"
#include <cstdio>
#include <initializer_list>
#include <string>
#ifdef ORDINARY
#define TASK __attribute__((noinline)) int
#define SUSPEND WAIT
#define SUSPEND_OR_THROW(fails) (WAIT, Risky{fails}.await_resume())
#define RETURN return
#define RUN(call) call
#else
#define TASK Task
#define SUSPEND co_await Tick{}
#define SUSPEND_OR_THROW(fails) co_await Risky{fails}
#define RETURN co_return
#ifdef RELAYED
Task relay(Task inner) { co_return co_await inner; }
[[gnu::noinline]] void abandon(Task, Task) {}
#define RUN(call) abandon(call, call); relay(relay(call)).run()
#else
#define RUN(call) call.run()
#endif
#endif
struct Pair { unsigned low, high; };
struct Wide { long first, second, third; };
struct Mixed { bool flag; signed char tiny; unsigned short half; long whole; };
[[gnu::noinline]] static void bump(Pair &pair) { pair.low = (pair.low + pair.high + 1) % 99; }
template <typename T> [[gnu::noinline]] static T peek(const T *two) { return two[0] + two[1]; }
struct Risky {
  int fails;
  bool await_ready() noexcept { return false; }
  void await_suspend(std::coroutine_handle<> self) noexcept { enqueue(self); }
  void await_resume() { if (in(fails) & 1) throw fails; }
};
struct Named { const char *name; double value; };
inline void print(int line, std::initializer_list<Named> variables) {
  std::printf("AT %d", line);
  for (const Named &variable : variables) std::printf(" %s=%.17g", variable.name, variable.value);
  std::puts("");
}
#ifdef ORACLE
#define PROBE(...) print(__LINE__, {__VA_ARGS__})
#define WAIT std::printf("WAIT %d %s\n", __LINE__, __func__)
#else
#define WAIT touch(nullptr)
#define PROBE(...) probe()
#endif
#if defined __x86_64__ && defined __OPTIMIZE__
#define EVICT asm volatile( \
  ".irp kept, rbx, rbp, r12, r13, r14, r15\n xor %%\\kept, %%\\kept\n .endr" ::: "rax", "rbx", \
  "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15")
#else
#define EVICT
#endif
"""
TYPES = ["int", "int", "unsigned", "long", "long long", "double"]
TYPES += ["short", "unsigned short", "signed char", "unsigned char", "bool"]
OPERATIONS = ["{} + {}", "{} - {}", "{} * {}", "{} ^ {}", "{} / 3 + {}", "{} % 7 + ({} >> 2)"]
OPERATIONS += ["{} < {}", "{0} > {1} ? {0} : 5", "{0} & 1", "({} >> 3) & ({} | 1)"]
# Each result is exact, also as a float.
REAL_OPERATIONS = ["{} * 0.5 + {}", "{} / 4.0 - {}", "-({} * 0.25 * {})", "{} < {} ? 0.5 : 1.5"]
REAL_OPERATIONS += ["__builtin_fabs({} * 1.5) + {}", "__builtin_fmax({} / 2.0, {})"]
AGGREGATES = {"Pair": [".low", ".high"], "Mixed": [".flag", ".tiny", ".half", ".whole"]}
WIDE_PARTS = [".first", ".second", ".third"]
# In gdb, whether no register that survives the call of a probe holds the frame's pointer.
IS_SPILLED = " && ".join(
    f"(long)&__coro_frame != (long)${name}" for name in ("rbx", "rbp", "r12", "r13", "r14", "r15")
)
# The link flags for glibc's allocator, for one that leaves a freed block as it is, and for a
# replaced `operator new` that does so too and adds a header.
ALLOCATORS = [[], [f"@{SUPPORT / 'jemalloc.rsp'}"], [SUPPORT / "pool.cpp"]]
# How the program reads what gdb reads from libstdc++'s fields.
STRING_PARTS = {"._M_string_length": ".size()", "._M_dataplus._M_p[0]": ".data()[0]"}


def in_source(name):
    for part, reader in STRING_PARTS.items():
        name = name.replace(part, reader)
    return name


class Coroutine:
    """Each kind of statement returns its text, and may add to `names`, the variables in scope."""

    def __init__(self, rng, is_indirect, is_deferred, spills):
        self.rng, self.numbers, self.is_indirect = rng, itertools.count(), is_indirect
        self.is_deferred, self.spills = is_deferred, spills

    def text(self, name):
        types = self.rng.choices(TYPES, k=self.rng.randint(1, 3))
        names = [f"p{index}" for index in range(len(types))]
        parameters = ", ".join(map("{} {}".format, types, names))
        start = f"{self.wide(names)}\n{self.string(names, 0)}\n" if self.spills else ""
        body = start + self.block(names, depth=0)
        arguments = ", ".join(f"in({self.rng.randrange(-99, 99)})" for _ in types)
        promise = self.rng.choice(["", "", " noexcept"])
        return (
            f"TASK {name}({parameters}){promise} {{\n{body}\nRETURN 0;\n}}",
            f"RUN({name}({arguments}));",
        )

    def block(self, names, depth):
        names = list(names)
        kinds = {self.define: 4, self.aggregate: 1, self.assign: 3, self.use: 2, self.suspend: 3}
        kinds |= {self.string: 0.5}
        kinds |= {self.aggregate: 3, self.indirect: 6} if self.is_indirect else {}
        kinds |= {self.real: 2, self.conditional: 2} if self.is_deferred else {}
        kinds |= {self.branch: 1, self.loop: 1, self.try_block: 1} if depth < 2 else {}
        chosen = self.rng.choices(list(kinds), list(kinds.values()), k=[10, 4, 3][depth])
        return "\n".join(kind(names, depth) for kind in [*chosen, self.suspend, self.use])

    def number(self, names):
        """Stays small, so that nothing overflows."""
        left, right, plain = map(in_source, self.rng.choices(names, k=3))
        operands = [f"(int)(signed char)(long){name}" for name in (left, right)]
        value = self.rng.choice(OPERATIONS).format(*operands)
        return self.rng.choice([f"in({value})", f"in({value})", value, plain])

    def define(self, names, depth):
        name = f"v{next(self.numbers)}"
        text = f"{self.rng.choice(TYPES)} {name} = (int)({self.number(names)});"
        names.append(name)
        return text

    def real(self, names, depth):
        """Arithmetic that the splitter repeats after the resume."""
        name, operands = f"v{next(self.numbers)}", self.rng.choices(names, k=2)
        operands = [f"(signed char)(long){in_source(operand)}" for operand in operands]
        names.append(name)
        value = self.rng.choice(REAL_OPERATIONS).format(*operands)
        return f"{self.rng.choice(['double', 'float'])} {name} = {value};"

    def conditional(self, names, depth):
        """An assignment that the optimiser may merge with the variable's use."""
        return f"if ((long){in_source(self.rng.choice(names))} & 1) {self.assign(names, depth)}"

    def aggregate(self, names, depth):
        name = f"a{next(self.numbers)}"
        kind, parts = self.rng.choice([*AGGREGATES.items(), (None, ["[0]", "[1]"])])
        values = [f"(unsigned char)(long)({self.number(names)})" for _ in parts]
        if kind == "Mixed":
            values[:2] = f"(bool)({values[0]} & 1)", f"(signed char){values[1]}"
        names += [name + part for part in parts]
        escape = f" touch(&{name});" * (
            (kind is None and not self.is_indirect) or self.rng.random() < 0.3
        )
        declaration = f"{kind} {name}" if kind else f"int {name}[]"
        return f"{declaration} = {{{', '.join(values)}}};{escape}"

    def wide(self, names):
        """An object of several words that stays in the frame."""
        values = ", ".join(f"(long)({self.number(names)})" for _ in WIDE_PARTS)
        names += ["wide" + part for part in WIDE_PARTS]
        return f"Wide wide = {{{values}}}; touch(&wide);"

    def string(self, names, depth):
        name, text = (
            f"s{next(self.numbers)}",
            self.rng.choice(["short", "too long to lie within it"]),
        )
        more = self.rng.choice(["", f" {name} += (char)('a' + in(1));", f" touch(&{name});"])
        names += [name + part for part in STRING_PARTS]
        return f'std::string {name} = "{text}";{more}'

    def assign(self, names, depth):
        target = self.rng.choice([name for name in names if name[0] not in "is"])
        return f"{target} = (short)(long)({self.number(names)});"

    def indirect(self, names, depth):
        """A change to an object that debug info does not see as an assignment to it."""
        parts = [name for name in names if re.fullmatch(r"a\d+(\.low|\[0\])", name)]
        if not parts:
            return self.aggregate(names, depth)
        part, value = self.rng.choice(parts), f"(unsigned char)(long)({self.number(names)})"
        whole, copy = re.match(r"\w+", part)[0], f"a{next(self.numbers)}"
        choices = [f"{{ auto &part = {part}; part = {value}; }}", f"out(peek(&{part}));"]
        if part.endswith("[0]"):
            choices.append(f"{whole}[{self.rng.choice(['in(0)', 'in(1)', 'p0 != 0'])}] = {value};")
        else:
            choices += [f"bump({whole});", f"Pair {copy} = {whole}; bump({copy});"]
        text = self.rng.choice(choices)
        names += [copy + part for part in AGGREGATES["Pair"]] if text.startswith("Pair") else []
        return text

    def use(self, names, depth):
        return " ".join(f"out({in_source(name)});" for name in names if self.rng.random() < 0.4)

    def probe(self, names):
        variables = ", ".join(f'{{"{name}", double({in_source(name)})}}' for name in names)
        return f"EVICT; PROBE({variables}); EVICT;" if self.spills else f"PROBE({variables});"

    def suspend(self, names, depth):
        return f"SUSPEND;\n{self.probe(names)}"

    def try_block(self, names, depth):
        error = f"e{next(self.numbers)}"
        risk = f"SUSPEND_OR_THROW((int)({self.number(names)}));"
        body = [self.assign(names, depth), risk, self.block(names, depth + 1)]
        handler = [self.assign(names, depth), self.probe([*names, error])]
        lines = ["try {", *body, f"}} catch (int {error}) {{", *handler, "}", self.probe(names)]
        return "\n".join(lines)

    def branch(self, names, depth):
        arms = [self.block(names, depth + 1), self.rng.choice([self.assign, self.use])(names, 0)]
        return f"if (in((int)({self.number(names)})) & 1) {{\n{arms[0]}\n}} else {{\n{arms[1]}\n}}"

    def loop(self, names, depth):
        index = f"i{next(self.numbers)}"
        body = self.block([*names, index], depth + 1)
        return f"for (int {index} = 0; {index} < in(2); {index}++) {{\n{body}\n}}"


def write_program(seed, directory, is_indirect=False, is_deferred=False):
    rng = random.Random(seed)
    definitions, calls = zip(
        *(
            Coroutine(rng, is_indirect, is_deferred, spills=n == 3).text(f"task{n}")
            for n in range(4)
        ),
        strict=True,
    )
    directory.mkdir(parents=True, exist_ok=True)
    source = directory / "program.cpp"
    source.write_text("\n".join([PRELUDE, *definitions, "int main() {", *calls, "}"]))
    return source


def measure(seed, options):
    """Returns the verdicts on each build, and whether -g changed its code."""
    directory = options.directory / str(seed)
    source = write_program(seed, directory, is_deferred=options.config)

    def built(*flags):
        return build(source, "clang++", flags, ALLOCATORS[seed % len(ALLOCATORS)], directory)

    printed = call([built("-DORACLE", "-DORDINARY")]).stdout.splitlines()
    stops = [line.split(" ", 2)[1:] for line in printed if line.startswith("AT ")]
    expected = by_hit((line, parse(pairs)) for line, pairs in stops)
    level = f"-O{options.level}"
    plain = machine_code(built(level))
    config = f"--config={snapshots.SCRIPT.with_name('coroutines.cfg')}"
    plugin = config if options.config else f"-fpass-plugin={os.environ['PLUGIN']}"
    variants = {"ours": [plugin, *VERIFY]}
    counts, wrong, unchanged = {}, {}, ["stock"] if options.config else ["ours", "stock"]
    for name, flags in (variants | {"stock": [], "ordinary": ["-DORDINARY"]}).items():
        program = built(level, "-g", *flags)
        asked = {stop: [*values, IS_SPILLED] for stop, values in expected.items()}
        seen = observe(program, "gdb", asked)
        verdicts = judge(expected, seen)
        counts[name] = Counter(verdicts.values())
        counts[name]["spilled"] = sum(
            seen[stop][IS_SPILLED] == 1 and verdicts.get((*stop, "wide.third")) == "right"
            for stop in expected
        )
        counts[name]["other-code"] = int(name in unchanged and machine_code(program) != plain)
        wrong[name] = {key for key, verdict in verdicts.items() if verdict == "wrong"}
    if only_ours := {key[::2] for key in wrong["ours"] - wrong["ordinary"]}:
        print(f"{source}: wrong by line and name: {sorted(only_ours)}", file=sys.stderr)
    counts["ours"]["wrong-alone"] = len(only_ours)
    counts["ours"]["never-spilled"] = int(not counts["ours"]["spilled"])
    return counts


def measure_seeds(measure, description, switches=None):
    """Measures the programs that the command line asks for, and adds up their counts by name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--level", default="2")
    for name, meaning in (switches or {}).items():
        parser.add_argument(name, action="store_true", help=meaning)
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda seed: measure(seed, options), seeds))
    return {name: sum((result[name] for result in results), Counter()) for name in results[0]}


def main():
    totals = measure_seeds(measure, __doc__, {"--config": "compile with coroutines.cfg"})
    for name, total in totals.items():
        kinds = ("right", "missing", "wrong", "spilled", "other-code")
        print(name, *(f"{kind}={total[kind]}" for kind in kinds))
    ours, stock, ordinary = totals.values()
    if ours["right"] < ordinary["right"] or ours["wrong"] > ordinary["wrong"]:
        sys.exit("coroutines show less than ordinary functions")
    if ours["wrong-alone"]:
        sys.exit("some values are wrong in a coroutine, and not in the ordinary function")
    if ours["never-spilled"]:
        sys.exit("some programs never show a large object while its frame's pointer is spilled")
    if ours["other-code"] and ours["other-code"] >= stock["other-code"]:
        sys.exit("-g changes the code as often as it does without the plugin")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
