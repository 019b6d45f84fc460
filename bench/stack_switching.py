"""What stack switching costs beside Binaryen's Asyncify, with no switch and for each switch."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from builds import DRIVERS, HERE, OUTPUT, Workload, call, clang, compile_each
from portable import ENGINES
from run_time import ROUNDS, median_ratio
from table import Table

MEASURED = {"lua", "json", "stl"}
DEPTHS = [1, 50]
# As in switches.c, where each yield is two switches.
SWITCHES = 2000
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
    wasm_opt = Path(os.environ["EM_BINARYEN_ROOT"]) / "bin/wasm-opt"
    call([wasm_opt, module, "-O2", *passes, "--strip-debug", "-o", module.with_stem(name)])
    return module.with_stem(name)


def show_idle(workloads: list[Workload]) -> None:
    columns = [f"{engine}: {who}" for engine in ENGINES for who in ("ours", "Asyncify", "noise")]
    times = Table("stack switching, no switch: time over portable's", ["workload", *columns])
    sizes = Table("stack switching: size over portable's", ["workload", "ours", "Asyncify"])
    for workload in workloads:
        workload = replace(workload, sources=[*workload.sources, DRIVERS / "may_suspend.c"])
        plain = build(workload, "portable")
        base, theirs = optimized(plain, "base"), optimized(plain, "asyncify", *ASYNCIFY)
        ours = optimized(build(workload, "portable-fibers"), "ours")
        ratios = [module.stat().st_size / base.stat().st_size for module in (ours, theirs)]
        sizes.add(workload.name, *(f"{ratio:.2f}" for ratio in ratios))
        for mode, name in workload.named_cases():
            if mode != workload.failing_case:
                print(f"Timing {name}", file=sys.stderr)
                runs = [run(mode, ROUNDS, [base, ours, theirs, base]) for run in ENGINES.values()]
                ratios = [median_ratio(own, first) for first, *rest in runs for own in rest]
                times.add(name, *(f"{ratio:.2f}" for ratio in ratios))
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


def show(workloads: list[Workload]) -> None:
    show_idle([workload for workload in workloads if workload.name in MEASURED])
    show_switches()
