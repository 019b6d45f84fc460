"""The workloads."""

import os
from pathlib import Path

from builds import DRIVERS, OUTPUT, Workload

WASM_SETJMP = "-sSUPPORT_LONGJMP=wasm"


def only_header(name: str, path: Path) -> str:
    """A flag that finds `path` as `name`. The rest of the host's headers are not for Wasm."""
    link = OUTPUT / "include" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(path)
    return f"-isystem{link.parent}"


def decoder(name: str, *flags: str) -> Workload:
    sources = [DRIVERS / "decoder.c", DRIVERS / "decoder_mix.c"]
    return Workload(name, sources, {0: "no errors", 1: "every image fails"}, 1, list(flags))


def lua(name: str, *flags: str) -> Workload:
    directory = Path(os.environ["LUA_DIR"])
    sources = [DRIVERS / "lua.c", *sorted(directory.glob("*.c"))]
    cases = {0: "compute", 1: "pcall", 2: "half of the pcalls fail"}
    port = ["-include", str(DRIVERS / "lua_wasi.h")]
    return Workload(name, sources, cases, 2, [f"-I{directory}", *port, *flags])


def cxx(name: str, cases: dict[int, str], failing_case: int, *flags: str) -> Workload:
    return Workload(name, [DRIVERS / f"{name}.cpp"], cases, failing_case, ["-fexceptions", *flags])


def json_parser() -> Workload:
    headers = only_header("nlohmann", Path(os.environ["JSON_DIR"]))
    return cxx("json", {0: "valid", 2: "malformed"}, 2, headers)


def libpng() -> Workload:
    png, zlib = Path(os.environ["PNG_DIR"]), Path(os.environ["ZLIB_DIR"])
    sources = [source for source in sorted(png.glob("png*.c")) if source.stem != "pngtest"]
    sources += [source for source in sorted(zlib.glob("*.c")) if not source.stem.startswith("gz")]
    settings = only_header("pnglibconf.h", png / "scripts/pnglibconf.h.prebuilt")
    flags = [f"-I{png}", f"-I{zlib}", settings]
    return Workload("png", [DRIVERS / "image.c", *sources], {0: "valid", 1: "cut off"}, 1, flags)


def mujs() -> Workload:
    directory = Path(os.environ["MUJS_DIR"])
    sources = [*directory.glob("js*.c"), directory / "regexp.c", directory / "utf.c"]
    cases = {0: "compute", 1: "throws"}
    return Workload("mujs", [DRIVERS / "script.c", *sorted(sources)], cases, 1, [f"-I{directory}"])


def muparser() -> Workload:
    directory = Path(os.environ["MUPARSER_DIR"])
    unused = {"muParserDLL", "muParserInt", "muParserTest"}
    sources = [
        source for source in sorted(directory.glob("src/*.cpp")) if source.stem not in unused
    ]
    flags = ["-fexceptions", f"-I{directory}/include"]
    return Workload(
        "muparser", [DRIVERS / "formulas.cpp", *sources], {0: "valid", 1: "malformed"}, 1, flags
    )


def untuned_for_switching() -> list[Workload]:
    """Programs that no decision about stack switching was measured on."""
    duktape, yaml = (Path(os.environ[name]) for name in ("DUKTAPE_DIR", "YAML_DIR"))
    script = [DRIVERS / "script_duktape.c", duktape / "src/duktape.c"]
    parser = [DRIVERS / "yaml.cpp", *sorted(yaml.glob("src/*.cpp"))]
    return [
        Workload("duktape", script, {0: "compute"}, -1, [f"-I{duktape}/src"]),
        Workload("yaml", parser, {0: "valid"}, -1, ["-fexceptions", f"-I{yaml}/include"]),
    ]


def all_workloads() -> list[Workload]:
    """Nothing was tuned on the last two."""
    toml = only_header("toml++", Path("/usr/include/toml++"))
    return [
        decoder("decoder"),
        decoder("decoder-wasm", WASM_SETJMP),
        lua("lua"),
        lua("lua-wasm", WASM_SETJMP),
        lua("lua-c++", "-xc++", "-fexceptions"),
        json_parser(),
        cxx("stl", {0: "containers", 1: "throws", 2: "recursion"}, 1),
        libpng(),
        cxx("toml", {0: "valid", 1: "malformed"}, 1, toml),
        mujs(),
        muparser(),
    ]
