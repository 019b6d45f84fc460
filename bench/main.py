"""Measures the plugin beside stock LLVM. With no names it measures everything."""

import argparse

import compile_time
import coroutines
import fibers
import portable
from builds import all_workloads
from run_time import Report

OTHERS = {
    "portable": portable.show,
    "compile": compile_time.compare_with_stock,
    "growth": compile_time.show_growth,
    "fibers": fibers.show,
    "coroutines": coroutines.show,
}


def main() -> None:
    workloads = all_workloads()
    names = [workload.name for workload in workloads] + list(OTHERS)
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(names))
    chosen = parser.parse_args().names or names
    if unknown := set(chosen) - set(names):
        parser.error(f"unknown {', '.join(sorted(unknown))}; choose from {', '.join(names)}")

    if workloads := [workload for workload in workloads if workload.name in chosen]:
        report = Report()
        for workload in workloads:
            report.add(workload)
        report.show()
    for name, show in OTHERS.items():
        if name in chosen:
            show()


if __name__ == "__main__":
    main()
