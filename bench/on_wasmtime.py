"""Times builds of one workload against each other on Wasmtime, as rounds.mjs does on Node.js."""

from functools import cache, partial
from pathlib import Path
from time import perf_counter

import wasmtime

from turns import Times, take_turns

ROUND_MS = 20
WARM_UP_ROUNDS = 3
# Where a module's code and memory lie changes its speed, so a round takes the mean of several.
COPIES = 4
# Fuel is exact, so a short run will do.
FUEL, FUELLED_SIZE = 1 << 62, 8


def new_engine(has_fuel: bool) -> wasmtime.Engine:
    config = wasmtime.Config()
    config.wasm_exceptions = True
    config.consume_fuel = has_fuel
    return wasmtime.Engine(config)


@cache
def compiled(path: Path, has_fuel: bool) -> bytes:
    return bytes(wasmtime.Module.from_file(new_engine(has_fuel), path).serialize())


class Instance:
    def __init__(self, path: Path, has_fuel: bool = False) -> None:
        engine = new_engine(has_fuel)
        module, linker = (
            wasmtime.Module.deserialize(engine, compiled(path, has_fuel)),
            wasmtime.Linker(engine),
        )
        self.store = wasmtime.Store(engine)
        if has_fuel:
            self.store.set_fuel(FUEL)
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


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> Times:
    instances = [[Instance(path) for _ in range(COPIES)] for path in modules]
    size = 1
    while max(copies[0].measure(mode, size)[1] for copies in instances) < ROUND_MS:
        size *= 2

    def turn(copy: Instance) -> tuple[object, float]:
        checksum, milliseconds = copy.measure(mode, size)
        return checksum, milliseconds / size

    builds = [[partial(turn, copy) for copy in copies] for copies in instances]
    times = take_turns(f"mode {mode} of {modules}", builds, WARM_UP_ROUNDS + rounds)
    return [own[WARM_UP_ROUNDS:] for own in times]


def fuel(module: Path, mode: int) -> int:
    """That of some units of work, without what a run of any size uses."""

    def used(size: int) -> int:
        instance = Instance(module, has_fuel=True)
        instance.measure(mode, size)
        return FUEL - instance.store.get_fuel()

    return used(2 * FUELLED_SIZE) - used(FUELLED_SIZE)


def memory_after(module: Path, mode: int, size: int) -> int:
    instance = Instance(module)
    instance.measure(mode, size)
    memory = instance.exports["memory"]
    assert isinstance(memory, wasmtime.Memory)
    return memory.data_len(instance.store)
