"""`wasmlower-opt --asyncify` beside Binaryen's, in builds that differ in nothing else."""

import json
import os
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from builds import DRIVERS, HERE, OUTPUT, Word, Workload, call, compile_each
from programs import json_parser, lua, untuned_for_switching
from run_time import ROUNDS, median_ratio, on_node
from table import Table
from usage import usage_of

BUILDS = ["plain", "ours", "Binaryen"]
RUBY_PASS = ["--asyncify", "--pass-arg=asyncify-ignore-imports"]
RUBY_PROCESSES = 5
# As in script.rb.
RUBY_SWITCHES = 20_000
WAITING: list[Word] = [
    DRIVERS / "waiting_malloc.c",
    "-sASYNCIFY_IMPORTS=may_wait",
    "-sEXPORTED_RUNTIME_METHODS=HEAP32,wasmExports",
]


class Tables:
    def __init__(self) -> None:
        ratio = "ours/Binaryen"
        self.sizes = Table(
            "asyncify: added size", ["program", "plain, kB", "ours", "Binaryen", ratio]
        )
        self.times = Table("asyncify: added time", ["workload", "ours", "Binaryen", ratio])
        columns = ["ours, bytes", "Binaryen, bytes", "ours, ns", "Binaryen, ns"]
        self.switches = Table("asyncify: frames, and one switch", ["program", *columns])
        self.rewrites = Table(
            "asyncify: time to rewrite", ["program", "ours, s", "Binaryen, s", ratio]
        )

    def add_sizes(self, name: str, modules: list[Path]) -> None:
        plain, ours, theirs = (module.stat().st_size for module in modules)
        self.sizes.add(name, f"{plain / 1000:.0f}", *added(ours / plain, theirs / plain))

    def add_rewrite(self, name: str, module: Path, *flags: str) -> None:
        """Binaryen's pass optimises what it has instrumented, as it does in these builds."""
        command: list[Word] = [
            module,
            "-o",
            OUTPUT / "rewritten.wasm",
            "--optimize-level=2",
            *flags,
        ]
        ours, theirs = (
            usage_of([os.environ[tool], *command]).cpu_seconds for tool in ("OPT", "WASM_OPT_6")
        )
        self.rewrites.add(name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.3f}")


def added(ours: float, theirs: float) -> list[str]:
    return [f"{ours - 1:+.0%}", f"{theirs - 1:+.0%}", f"{(ours - 1) / (theirs - 1):.2f}"]


def emcc(*arguments: Word, build: str = "plain") -> None:
    """That of Emscripten 6, which has the newest Binaryen."""
    root = call(
        [
            "env",
            f"WASMLOWER_WASM_OPT={os.environ['WASM_OPT_6']}",
            os.environ["OPT"],
            "--binaryen-root",
        ]
    )
    binaryen = root.strip() if build == "ours" else Path(os.environ["WASM_OPT_6"]).parents[1]
    program = Path(os.environ["WASM_OPT_6"]).parents[1] / "share/emscripten/emcc"
    flags = ["-O2", "-w", "-Wno-version-check", *["-sASYNCIFY"] * (build != "plain")]
    call(["env", "-u", "EM_CACHE", f"EM_BINARYEN_ROOT={binaryen}", program, *flags, *arguments])


def add_under_emcc(tables: Tables, workload: Workload) -> None:
    directory = OUTPUT / workload.name / "asyncify"
    objects = compile_each(workload, directory, partial(emcc, *workload.flags))

    def link(build: str, name: str, exports: str, *flags: Word) -> Path:
        own = [flag for flag in workload.flags if flag.startswith("-f")]
        own += [f"-sDEFAULT_TO_CXX={workload.is_cxx:d}", f"-sEXPORTED_FUNCTIONS={exports}"]
        own += ["--no-entry", "-sINCOMING_MODULE_JS_API=wasmBinary", "-sALLOW_MEMORY_GROWTH"]
        emcc(*own, *flags, *objects, "-o", directory / f"{name}.mjs", build=build)
        return directory / f"{name}.mjs"

    modules = [link(build, build, "_bench") for build in BUILDS]
    tables.add_sizes(workload.name, [module.with_suffix(".wasm") for module in modules])
    tables.add_rewrite(
        workload.name, modules[0].with_suffix(".wasm"), "--asyncify", "--all-features"
    )
    for mode, name in workload.named_cases():
        print(f"Timing {name}", file=sys.stderr)
        plain, *others = on_node(mode, ROUNDS, modules)
        tables.times.add(name, *added(*(median_ratio(own, plain) for own in others)))

    waiting = [link(build, f"waiting-{build}", "_bench,_malloc", *WAITING) for build in BUILDS[1:]]
    figures = json.loads(call([os.environ["NODE"], HERE / "switches.mjs", *waiting]))
    tables.switches.add(workload.name, *(f"{own[kind]:.0f}" for kind in (0, 1) for own in figures))


def link_ruby(name: str, stub: str, *wrapped: str) -> Path:
    """Returns the module before Asyncify."""
    build, module = Path(os.environ["RUBY_BUILD"]), OUTPUT / f"ruby/{name}.wasm"
    module.parent.mkdir(parents=True, exist_ok=True)
    # The link has no variable of its own for further inputs.
    libraries = [str(DRIVERS / stub), *(f"-Wl,--wrap={symbol}" for symbol in wrapped)]
    (build / "miniruby").unlink(missing_ok=True)
    call(["make", "-C", build, "miniruby", f"OUTFLAG={' '.join(libraries)} -o"])
    return Path(shutil.move(build / "miniruby", module))


def add_ruby(tables: Tables) -> None:
    def finish(module: Path, build: str) -> Path:
        tool = os.environ["OPT" if build == "ours" else "WASM_OPT_6"]
        command: list[Word] = [tool, *RUBY_PASS * (build != "plain"), "-O3", module]
        call(
            [
                "env",
                f"WASMLOWER_WASM_OPT={os.environ['WASM_OPT_6']}",
                *command,
                "-o",
                module.with_stem(build),
            ]
        )
        return module.with_stem(build)

    def run(module: Path, case: str) -> float:
        node: list[Word] = [os.environ["NODE"], "--no-warnings", HERE / "wasi.mjs"]
        return float(
            call([*node, module, "-e", (DRIVERS / "script.rb").read_text(), case]).split()[-1]
        )

    def best(modules: list[Path], case: str) -> list[float]:
        print(f"Timing ruby: {case}", file=sys.stderr)
        rounds = [[run(module, case) for module in modules] for _ in range(RUBY_PROCESSES)]
        return [min(own) for own in zip(*rounds, strict=True)]

    print("Building ruby", file=sys.stderr)
    floor = link_ruby("floor", "ruby_floor.c", "_rb_wasm_setjmp", "rb_wasm_scan_locals")
    linked = link_ruby("linked", "ruby_frames.c", "rb_wasm_handle_scan_unwind")
    modules = [finish(floor if build == "plain" else linked, build) for build in BUILDS]
    tables.add_sizes("ruby", modules)
    tables.add_rewrite("ruby", linked, *RUBY_PASS)
    for case in ("calls", "strings"):
        plain, ours, theirs = best(modules, case)
        tables.times.add(f"ruby: {case}", *added(ours / plain, theirs / plain))
    switches = [time * 1e6 / RUBY_SWITCHES for time in best(modules[1:], "switch")]
    frames = [run(module, "frames") for module in modules[1:]]
    tables.switches.add("ruby", *(f"{figure:.0f}" for figure in frames + switches))


def sqlite() -> Workload:
    directory = Path(os.environ["SQLITE_DIR"])
    sources = [DRIVERS / "sqlite.c", directory / "sqlite3.c"]
    return Workload("sqlite", sources, {0: "in memory"}, -1, [f"-I{directory}"])


def show() -> None:
    tables = Tables()
    add_ruby(tables)
    add_under_emcc(tables, sqlite())
    add_under_emcc(tables, replace(lua("lua"), cases={0: "compute"}))
    add_under_emcc(tables, replace(json_parser(), cases={0: "valid"}))
    for workload in untuned_for_switching():
        add_under_emcc(tables, workload)
    for table in (tables.sizes, tables.times, tables.switches, tables.rewrites):
        table.show()
