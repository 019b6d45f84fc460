"""Looks at each coroutine in the tests of Asio and of QCoro, just before it is resumed.

Neither the libraries nor their tests are changed. At -O2, the backtrace must be the one that a rule
written for the library gives, and with the values it must be among those seen at -O0. There are two
builds at -O0, which fill uninitialised memory differently, and a value counts only if they agree.
There are two at -O2 too, with coroutines.cfg and with only the plugin.
"""

import os
import re
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from threading import Lock

import snapshots
import suite
from coroutine_libraries import ASIO_TESTS, QCORO_TESTS, build_qcoro, moc
from toolchain import Failure, call

ASIO_RULE = "awaitable_frame caller_"
QCORO_RULE = "TaskPromise mAwaitingCoroutines._M_impl._M_start._M_fr_ptr"
# A consumer that has never returned to its caller is still on the stack at -O0. Only this rule then
# shows that it awaits its generator.
GENERATOR_RULE = "AsyncGeneratorPromise m_consumerCoroutine"
CLOCK = Path(__file__).with_name("debuggers") / "clock.cpp"
# QCoro counts the ticks of a timer in this field, so two runs may agree on it only by chance.
TICKS = "mTick"
MOST_STOPS = 300
# For each config file, the share of the variables that are used later that must be shown.
LEAST_SHARES = {"coroutines": 0.98, "plugin": 0.9}
totals, lock = Counter(), Lock()


def build(source, flags, program, config="plugin"):
    call(
        [
            "clang++",
            "-std=c++20",
            "-w",
            "-g",
            f"--config={snapshots.SCRIPT.with_name(config)}.cfg",
            source,
            *flags,
            CLOCK,
            "-pthread",
            "-o",
            program,
        ]
    )
    # That of a coroutine which never suspends is empty, and has the address of the next function.
    symbols = call(["llvm-nm", "--print-size", program]).stdout
    return re.findall(r"^\w+ (?!0+ )\w+ t (\S+\.resume)$", symbols, re.M)


def place_of(snapshot, text=None):
    """The debuggers cut long names short, so those are left out."""
    return tuple(place[1:] for place in snapshot.places(text))


def values_of(taken):
    """For each place, variable and part, the values that it had.

    What a pretty-printer writes around those differs between the debuggers, and is left out.
    """
    values = defaultdict(set)
    # One that is resumed within its own `await_suspend` is still on the stack, and is shown as that
    # call has it. coroutine_libraries.py checks those values.
    for snapshot in (s for s in taken if s.places() and "is running" not in s.locals):
        for name, text in snapshot.variables().items():
            for path, value in snapshots.leaves(text):
                if isinstance(value, snapshots.Word) or re.search(r"#[1-9]", path) or path == TICKS:
                    continue
                is_address = isinstance(value, float) and int(value) >> 44 in (5, 7)
                values[place_of(snapshot)[0], name, path].add("an address" if is_address else value)
    return values


def is_used_after(snapshot, name):
    """Whether the source mentions the variable again before the end of the function."""
    file, line = re.search(r"(?m)^#\d+ .* at (.*):(\d+)$", snapshot.backtrace).groups()
    lines = Path(file).read_text().splitlines() if Path(file).exists() else [""] * int(line)
    # It is this suspend's result that initialises the variable.
    if re.search(rf"\b{name} =", lines[int(line) - 1]):
        return False
    rest = "\n".join(lines[int(line) - 1 :]).partition(";")[2]
    # The other arm of an `if` around the suspend cannot follow it, and this macro reads nothing.
    depth = len(lines[int(line) - 1]) - len(lines[int(line) - 1].lstrip())
    rest = re.sub(rf"(?ms)^( {{0,{max(depth - 1, 0)}}})\}} else .*?^\1\}}$", "", rest)
    rest = rest.replace(f"Q_UNUSED({name})", "")
    end_of_lambda = rf"\n {{0,{max(depth - 1, 0)}}}\}}[,)(]"
    rest = re.split(rf"\n(?:    )?\}};?\n\n|{end_of_lambda}", rest)[0]
    return bool(re.search(rf"(?<![\w.>]){name}\b", rest))


def faults_in(taken, unoptimized, truth, counts):
    chains = {place_of(s, text) for s in unoptimized for text in (s.backtrace, s.ruled)}
    starts = {chain[:1] for chain in chains}
    for snapshot in taken:
        counts["stops"] += 1
        counts["awaiters-by-name-alone"] += snapshot.backtrace.count("note: nothing but")
        counts["awaiters"] += max(len(snapshot.places()) - 1, 0)
        if not snapshot.places():
            yield snapshot.backtrace
        elif "cannot read the promise" in snapshot.backtrace:
            counts["unreadable-promises"] += 1
        elif snapshot.ruled and snapshot.places() != snapshot.places(snapshot.ruled):
            yield f"{snapshot.backtrace}is not what the rule gives:\n{snapshot.ruled}"
        elif place_of(snapshot)[:1] in starts and place_of(snapshot) not in chains:
            yield f"{snapshot.backtrace}was not seen at -O0"
    for key, values in values_of(taken).items():
        if key in truth and (wrong := values - truth[key] - {None}):
            yield f"{key} is {wrong}, and at -O0 it is {truth[key]}"
        counts["values"] += key in truth and values != {None}


def count_used(taken, unoptimized, truth, config, counts):
    """Counts each variable once for each suspend, if it has a value at -O0."""

    def shown(snapshots):
        return {
            (place_of(snapshot)[0], name): snapshot
            for snapshot in snapshots
            if "is running" not in snapshot.locals
            for name, text in snapshot.variables().items()
            if text != "<optimized out>"
        }

    optimized, places = (
        shown(taken),
        {place_of(s)[:1] for s in taken if "is running" not in s.locals},
    )
    initialized = {key[:2] for key in truth}
    for (place, name), snapshot in shown(unoptimized).items():
        if (place,) in places and (place, name) in initialized and is_used_after(snapshot, name):
            counts[f"{config}-used-{'shown' if (place, name) in optimized else 'missing'}"] += 1
            if (place, name) not in optimized:
                print(f"{place[0]}:{place[1]}: {name} is missing with {config}.cfg")


def compare(prepare, rule, directory):
    source, flags = prepare(directory)
    program, take = directory / "program", partial(snapshots.take, most=MOST_STOPS)
    plain = []
    for fill, byte in [("zero", "255"), ("pattern", "85")]:
        symbols = build(source, [*flags, f"-ftrivial-auto-var-init={fill}"], program)
        extra = GENERATOR_RULE if source.stem == "qcoroasyncgenerator" else None
        plain.append(take("gdb", program, symbols, rule=extra, env={"MALLOC_PERTURB_": byte}))
    one, other = map(values_of, plain)
    truth = {
        key: values
        for key, values in one.items()
        if other.get(key) == values and None not in values
    }
    for config in LEAST_SHARES:
        symbols = build(source, [*flags, "-O2", "-fverify-intermediate-code"], program, config)
        judge(program, symbols, rule, config, plain, truth)


def judge(program, symbols, rule, config, plain, truth):
    take = partial(snapshots.take, most=MOST_STOPS)
    cores = {number: program.with_name(f"core.{number}") for number in (2, 7)}
    live = take("gdb", program, symbols, rule=rule, cores=cores)
    if not live:
        raise Failure("no coroutine was resumed")
    counts, faults = Counter(), []
    count_used(live, plain[0], truth, config, counts)
    runs = {"gdb": live, "lldb": take("lldb", program, symbols, rule=rule)}
    for core in filter(Path.exists, cores.values()):
        for debugger, taken in runs.items():
            taken += take(debugger, program, symbols, rule=rule, core=core)
        core.unlink()
    for debugger, taken in runs.items():
        own = Counter()
        faults += [
            f"{config}.cfg, {debugger}: {fault}"
            for fault in faults_in(taken, [*plain[0], *plain[1]], truth, own)
        ]
        counts.update({f"{debugger}-{kind}": number for kind, number in own.items()})
    with lock:
        totals.update(counts)
    if faults:
        raise Failure("\n".join(list(dict.fromkeys(faults))[:20]))


def asio_test(name, _):
    root = Path(os.environ["ASIO_SOURCE"])
    return root / f"src/tests/unit/experimental/{name}.cpp", [f"-I{root}/include"]


def boost_asio_program(_):
    root = Path(__file__).parents[2]
    support = root / "lit-tests/coro/run/Inputs"
    return root / "bench/workloads/asio.cpp", [f"-I{support}", support / "support.cpp"]


def qcoro_test(name, flags, directory):
    source = Path(os.environ["QCORO_SOURCE"]) / f"tests/{name}.cpp"
    (directory / f"{name}.moc").write_text(moc(source))
    return source, [f"-I{directory}", *flags]


def main():
    options = suite.parse_arguments(__doc__)
    qcoro = build_qcoro(options.directory / "shared", "-g", f"-fpass-plugin={os.environ['PLUGIN']}")
    prepared = {"boost/asio": (boost_asio_program, ASIO_RULE)}
    for name in ASIO_TESTS:
        rule = ASIO_RULE if "coro/" not in name else None
        prepared[f"asio/{name}"] = (partial(asio_test, name), rule)
    # No coroutine of that test suspends.
    for name in (name for name in QCORO_TESTS if name != "qcorowaitfor"):
        prepared[f"qcoro/{name}"] = (partial(qcoro_test, name, qcoro), QCORO_RULE)
    tests = [suite.Test(name, partial(compare, *how)) for name, how in prepared.items()]
    try:
        suite.run("suspended_libraries", tests, options)
    except SystemExit as end:
        print(*(f"{kind}={number}" for kind, number in sorted(totals.items())))
        for config, least in LEAST_SHARES.items():
            shown, missing = totals[f"{config}-used-shown"], totals[f"{config}-used-missing"]
            if not end.code and shown <= least * (shown + missing):
                sys.exit(f"{config}.cfg shows too few of the variables that are used later")
        raise


if __name__ == "__main__":
    main()
