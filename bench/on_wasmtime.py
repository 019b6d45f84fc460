"""Times builds of one workload against each other on Wasmtime, as rounds.mjs does on Node.js."""

import sys
from functools import cache
from pathlib import Path
from time import perf_counter

import wasmtime

ROUND_MS = 20
WARM_UP_ROUNDS = 3
# Where a module's code and memory lie changes its speed, so a round takes the mean of several.
COPIES = 4


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.wasm_exceptions = True
    return wasmtime.Engine(config)


@cache
def compiled(path: Path) -> bytes:
    return bytes(wasmtime.Module.from_file(new_engine(), path).serialize())


class Instance:
    def __init__(self, path: Path) -> None:
        engine = new_engine()
        module, linker = (
            wasmtime.Module.deserialize(engine, compiled(path)),
            wasmtime.Linker(engine),
        )
        self.store = wasmtime.Store(engine)
        self.store.set_wasi(wasmtime.WasiConfig())
        linker.define_wasi()
        linker.define_unknown_imports_as_traps(module)
        self.exports = linker.instantiate(self.store, module).exports(self.store)
        self.call("_initialize")

    def call(self, name: str, *arguments: int) -> object:
        function = self.exports[name]
        assert isinstance(function, wasmtime.Func)
        return function(self.store, *arguments)

    def measure(self, mode: int, size: int) -> tuple[object, float]:
        """Returns the checksum and the milliseconds."""
        start = perf_counter()
        return self.call("bench", mode, size), (perf_counter() - start) * 1000


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> list[list[float]]:
    """Returns the milliseconds per unit of work that each module took in each round."""
    copies = [(build, Instance(path)) for _ in range(COPIES) for build, path in enumerate(modules)]
    times = [[0.0] * rounds for _ in modules]
    size = 1
    while max(copy.measure(mode, size)[1] for _, copy in copies[: len(modules)]) < ROUND_MS:
        size *= 2
    for number in range(-WARM_UP_ROUNDS, rounds):
        # Each build gets its turn at going first.
        first = number % len(copies)
        checksums = set()
        for build, copy in copies[first:] + copies[:first]:
            checksum, milliseconds = copy.measure(mode, size)
            checksums.add(checksum)
            if number >= 0:
                times[build][number] += milliseconds / size / COPIES
        if len(checksums) > 1:
            sys.exit(f"error: the builds disagree in mode {mode}: {modules}")
    return times


def memory_after(module: Path, mode: int, size: int) -> int:
    instance = Instance(module)
    instance.measure(mode, size)
    memory = instance.exports["memory"]
    assert isinstance(memory, wasmtime.Memory)
    return memory.data_len(instance.store)
