"""Measures the plugin beside LLVM's own lowering. With no names it measures everything."""

import argparse

import compile_time
from builds import all_workloads
from run_time import Report


def main() -> None:
    workloads = all_workloads()
    names = [workload.name for workload in workloads] + ["compile", "growth"]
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
    if "compile" in chosen:
        compile_time.compare_with_stock()
    if "growth" in chosen:
        compile_time.show_growth()


if __name__ == "__main__":
    main()
