"""What stack switching costs beside Binaryen's Asyncify, with no switch and for each switch."""

import gzip
import json
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time

import wasmtime

from builds import DRIVERS, HERE, OUTPUT, Word, Workload, call, clang, compile_each
from portable import ENGINES
from programs import untuned_for_switching
from run_time import ROUNDS, median_ratio
from table import Table

MEASURED = {"lua", "json", "stl"}
DEPTHS = [1, 50]
# As in switches.c, where each yield is two switches.
SWITCHES = 2000
WIDTHS = [50, 500]
INCLUDE = f"-I{HERE.parent / 'include'}"
ASYNCIFY = ["--asyncify", "--pass-arg=asyncify-imports@env.wait", "-O2"]


def build(workload: Workload, config: str) -> Path:
    path = Path(os.environ["PORTABLE_CONFIG"]).with_stem(config)
    flags = ["-w", "--target=wasm32-wasip1", f"--config={path}"]
    module = OUTPUT / workload.name / f"switching-{config}/linked.wasm"
    objects = compile_each(
        workload, module.parent, partial(clang, INCLUDE, *workload.flags, *flags)
    )
    mode = f"--driver-mode={'g++' if workload.is_cxx else 'gcc'}"
    clang(*flags, mode, *objects, "-mexec-model=reactor", "-Wl,--export=bench", "-o", module)
    return module


def optimized(module: Path, name: str, *passes: str) -> Path:
    """Every build goes through wasm-opt, because Asyncify's must."""
    return transformed(module, name, "-O2", *passes)


def transformed(module: Path, name: str, *passes: str) -> Path:
    call([os.environ["WASM_OPT_6"], module, *passes, "--strip-debug", "-o", module.with_stem(name)])
    return module.with_stem(name)


def share(base: float, ours: float, theirs: float) -> str:
    """What we add, over what Asyncify does."""
    return f"{(ours - base) / (theirs - base):.2f}"


def show_idle(workloads: list[Workload]) -> None:
    headings = ("ours", "Asyncify", "share", "noise")
    columns = [f"{engine}: {heading}" for engine in ENGINES for heading in headings]
    times = Table("stack switching, no switch: time over portable's", ["workload", *columns])
    sizes = Table(
        "stack switching: size over portable's",
        ["workload", "ours", "Asyncify", "share", "after gzip"],
    )
    for workload in workloads:
        workload = replace(workload, sources=[*workload.sources, DRIVERS / "may_suspend.c"])
        plain = build(workload, "portable")
        base, theirs = optimized(plain, "base"), optimized(plain, "asyncify", *ASYNCIFY)
        ours = optimized(build(workload, "portable-fibers"), "ours")
        contents = [module.read_bytes() for module in (base, ours, theirs)]
        ratios = [f"{len(own) / len(contents[0]):.2f}" for own in contents[1:]]
        zipped = (len(gzip.compress(own)) for own in contents)
        sizes.add(workload.name, *ratios, share(*map(len, contents)), share(*zipped))
        for mode, name in workload.named_cases():
            if mode != workload.failing_case:
                print(f"Timing {name}", file=sys.stderr)
                cells = list[str]()
                for run in ENGINES.values():
                    first, *rest = run(mode, ROUNDS, [base, ours, theirs, base])
                    mine, peer, again = (median_ratio(own, first) for own in rest)
                    cells += [f"{mine:.2f}", f"{peer:.2f}", share(1, mine, peer), f"{again:.2f}"]
                times.add(name, *cells)
    times.show()
    sizes.show()


def show_switches() -> None:
    program = Workload("switches", [DRIVERS / "switches.c"], {}, -1, [])
    sources = [*program.sources, DRIVERS / "asyncify_fibers.c"]
    peer = replace(program, sources=sources, flags=["-DFOR_ASYNCIFY", "-D__WASMLOWER_FIBERS__"])
    modules = [
        optimized(build(program, "portable-fibers"), "ours"),
        optimized(build(peer, "portable"), "asyncify", *ASYNCIFY),
    ]
    columns = ["engine", "depth", "ours, ns", "Asyncify, ns", "times as fast"]
    table = Table("stack switching: one switch", columns)
    for engine, run in ENGINES.items():
        for depth in DEPTHS:
            ours, theirs = run(depth, ROUNDS, modules)
            costs = [f"{median(times) * 1e6 / SWITCHES:.1f}" for times in (ours, theirs)]
            table.add(engine, str(depth), *costs, f"{median_ratio(theirs, ours):.2f}")
    table.show()


def show_waits() -> None:
    program = Workload("waits", [DRIVERS / "waits.c"], {}, -1, [])
    plain = build(program, "portable")
    modules = [optimized(build(program, "portable-fibers"), "ours")]
    modules += [optimized(plain, "asyncify", *ASYNCIFY), optimized(plain, "base")]
    table = Table(
        "stack switching: one wait for the host, ns", ["calls", "ours", "Asyncify", "JSPI"]
    )
    for depth in DEPTHS:
        node: list[Word] = [os.environ["NODE"], "--no-warnings", HERE / "waits.mjs"]
        rounds = json.loads(call([*node, str(depth), *modules]))
        table.add(f"depth {depth}", *(f"{median(times):.0f}" for times in rounds))
    table.show()


def wide_function(width: int) -> Workload:
    """Each of its calls may suspend, and each result is live to the end."""
    lines = ["#include <wasmlower/fiber.h>", "volatile int sink;"]
    lines += ['__attribute__((import_module("env"), import_name("wait")))']
    lines += ["WASMLOWER_SUSPENDPOINT int ask(int);", "void bench(void) {"]
    lines += [f"int v{at} = ask({at});" for at in range(width)]
    source = OUTPUT / f"wide-{width}.c"
    source.write_text("\n".join([*lines, *(f"sink = v{at};" for at in range(width)), "}"]))
    return Workload(source.stem, [source], {}, -1, [])


def milliseconds_to_compile(module: Path) -> float:
    config, times = wasmtime.Config(), list[float]()
    config.parallel_compilation = False
    engine = wasmtime.Engine(config)
    for _ in range(3):
        start = process_time()
        wasmtime.Module.from_file(engine, module)
        times.append(process_time() - start)
    return min(times) * 1000


def show_wide_functions() -> None:
    columns = ["sites and values", "ours", "wasmlower-opt", "Asyncify"]
    table = Table("stack switching: ms for Wasmtime to compile a wide function", columns)
    for width in WIDTHS:
        plain, ours = (build(wide_function(width), c) for c in ("portable", "portable-fibers"))
        call([os.environ["OPT"], plain, *ASYNCIFY[:-1], "-o", plain.with_stem("rewritten")])
        modules = [ours, plain.with_stem("rewritten")]
        for name, built in [
            (f"{width}", [*modules, transformed(plain, "asyncify", *ASYNCIFY[:-1])]),
            (
                f"{width}, after wasm-opt",
                [
                    *(optimized(m, f"{m.stem}-O2") for m in modules),
                    optimized(plain, "asyncify-O2", *ASYNCIFY),
                ],
            ),
        ]:
            table.add(name, *(f"{milliseconds_to_compile(module):.0f}" for module in built))
    table.show()


def show(workloads: list[Workload]) -> None:
    tuned = [workload for workload in workloads if workload.name in MEASURED]
    show_idle([*tuned, *untuned_for_switching()])
    show_switches()
    show_waits()
    show_wide_functions()
