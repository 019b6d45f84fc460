"""Measures the plugin beside its peers. With no names it measures every part.

Unless some workloads are left out, it also writes what it measured to docs/benchmarks.md.
"""

import argparse
from collections.abc import Callable

import asyncify
import chart
import compile_time
import coroutines
import fibers
import launcher
import portable
import stack_switching
import table
import threads
import tracing
import yosys
from builds import Workload
from programs import WASM_SETJMP, all_workloads
from run_time import Report

WITHOUT_WORKLOADS: dict[str, Callable[[], None]] = {
    "setjmps": compile_time.compare_many_setjmps,
    "huge": compile_time.show_huge_functions,
    "growth": compile_time.show_growth,
    "fibers": fibers.show,
    "coroutines": coroutines.show,
    "tracing": tracing.show,
    "plain-c": portable.show_plain_c,
    "asyncify": asyncify.show,
    "yosys": yosys.show,
}
PARTS = ["emcc", "emcc-lto", "port", "portable", "table", "switching", "threads"]
PARTS += ["compile", "launcher", *WITHOUT_WORKLOADS]


def parse_arguments(workloads: list[str]) -> tuple[list[str], list[str]]:
    """Returns the chosen parts and workloads."""
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    kinds = f"parts: {', '.join(PARTS)}; workloads: {', '.join(workloads)}"
    parser.add_argument("names", nargs="*", help=kinds)
    names = set(parser.parse_args().names)
    if unknown := names - {*PARTS, *workloads}:
        parser.error(f"unknown {', '.join(sorted(unknown))}; choose from the {kinds}")
    parts = [part for part in PARTS if part in names] or (["emcc"] if names else PARTS)
    return parts, [name for name in workloads if name in names] or workloads


def show_emcc(workloads: list[Workload]) -> None:
    report = Report("emcc")
    for workload in workloads:
        report.add(workload)
        if WASM_SETJMP not in workload.flags:
            report.add_smallest(workload)
    report.show()


def show_emcc_lto(workloads: list[Workload]) -> None:
    report = Report("emcc -flto")
    for workload in workloads:
        if workload.sources[0].suffix == ".cpp":
            report.add_link_time(workload)
    report.show()


def main() -> None:
    workloads = all_workloads()
    parts, names = parse_arguments([workload.name for workload in workloads])
    is_complete = len(names) == len(workloads)
    workloads = [workload for workload in workloads if workload.name in names]
    programs = [workload for workload in workloads if WASM_SETJMP not in workload.flags]

    # First, as a child's peak memory counts ours, which Wasmtime makes large.
    for name, show in WITHOUT_WORKLOADS.items():
        if name in parts:
            show()
    if "emcc" in parts:
        show_emcc(workloads)
    if "emcc-lto" in parts:
        show_emcc_lto(programs)
    if "port" in parts:
        portable.show_under_emcc(programs)
    if "table" in parts:
        portable.show_shared_table(programs)
    if "portable" in parts:
        portable.show(programs)
    if "switching" in parts:
        stack_switching.show(programs)
    if "threads" in parts:
        threads.show(programs)
    if "compile" in parts:
        compile_time.compare_workloads(programs)
    if "launcher" in parts:
        launcher.show(programs)
    if is_complete:
        table.write_to_page()
        chart.draw()


if __name__ == "__main__":
    main()
