"""What `wasmlower-opt --lower-exceptions` costs on Yosys, which is a large program in C++."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import wasmtime

from builds import DRIVERS, OUTPUT, Word, call
from on_wasmtime import new_engine
from run_time import median_ratio
from table import Table
from turns import take_turns
from usage import usage_of

DIRECTORY = OUTPUT / "yosys"
SCRIPT = "read_verilog /in/design.v; synth -top top; write_json /out/netlist.json"
ROUNDS = 9


def code_bytes(module: Path) -> int:
    objdump = Path(os.environ["NATIVE_CLANG"]).with_name("llvm-objdump")
    sections = [line.split() for line in call([objdump, "-h", module]).splitlines()]
    return next(int(words[2], 16) for words in sections if words[1:2] == ["CODE"])


def synthesize(engine: wasmtime.Engine, module: wasmtime.Module) -> tuple[object, float]:
    """Returns the netlist and the milliseconds."""
    wasi, store, linker = wasmtime.WasiConfig(), wasmtime.Store(engine), wasmtime.Linker(engine)
    wasi.argv = ["yosys", "-q", "-p", SCRIPT]
    wasi.inherit_stderr()
    share = Path(os.environ["YOSYS_DIR"]) / "share"
    for own, guest in [
        (share, "/share"),
        (DRIVERS, "/in"),
        (DIRECTORY, "/out"),
        (DIRECTORY, "/tmp"),
    ]:
        wasi.preopen_dir(str(own), guest)
    store.set_wasi(wasi)
    linker.define_wasi()
    start = linker.instantiate(store, module).exports(store)["_start"]
    assert isinstance(start, wasmtime.Func)
    before = time.process_time()
    try:
        start(store)
    except wasmtime.ExitTrap as ending:
        if ending.code != 0:
            raise
    return (DIRECTORY / "netlist.json").read_text(), (time.process_time() - before) * 1000


def show() -> None:
    original, lowered = Path(os.environ["YOSYS_DIR"]) / "yosys.wasm", DIRECTORY / "lowered.wasm"
    command: list[Word] = [os.environ["OPT"], original, "--lower-exceptions"]
    both = usage_of([*command, "--asyncify", "-o", DIRECTORY / "both.wasm"], DIRECTORY)
    call([*command, "-o", lowered])

    print("Compiling Yosys twice, which takes some minutes", file=sys.stderr)
    engine = new_engine(has_fuel=False)
    modules = [wasmtime.Module.from_file(engine, path) for path in (original, lowered)]
    before, after = take_turns(
        "Yosys", [[partial(synthesize, engine, module)] for module in modules], ROUNDS
    )
    table = Table("lowering exceptions in Yosys", ["figure", "value"])
    table.add("code, over the original's", f"{code_bytes(lowered) / code_bytes(original):.3f}")
    table.add("time on Wasmtime, over the original's", f"{median_ratio(after, before):.3f}")
    table.add("seconds to rewrite with both passes", f"{both.cpu_seconds:.1f}")
    table.add("megabytes for that", f"{both.peak_megabytes:.0f}")
    table.show()
