"""Runs real programs with lowered threads on Wasmi, and compares each with its native build."""

import os
import subprocess
from functools import partial
from pathlib import Path

import suite
from toolchain import Failure, call

ROOT = Path(__file__).parents[2]
TARGET = "wasm32-wasip1-threads"
CONFIG = Path(os.environ["PORTABLE_CONFIG"])
TREE = CONFIG.parents[2]


def lower(module):
    call([TREE / "bin/wasmlower-opt", module, "--lower-threads", "-o", module])


def compare(native, module, arguments, directory, given=b""):
    """Returns their output."""
    ours, theirs = (
        subprocess.run([*start, *arguments], input=given, capture_output=True, cwd=directory)
        for start in ([os.environ["WASMI"], "--dir=.", module], [native])
    )
    if ours.returncode or theirs.returncode or ours.stdout != theirs.stdout or not ours.stdout:
        raise Failure(f"with {arguments} it differs from native:\n{ours.stderr}\n{theirs.stderr}")
    return ours.stdout


def rayon(profile, directory):
    """No registry here has Rust's library for the target, so cargo builds that too."""
    bin = Path(os.environ["RUST_WITH_SOURCES"]) / "bin"
    build = [bin / "cargo", "build", "--locked", f"--profile={profile}", "--target-dir", directory]
    build += ["--manifest-path", ROOT / "examples/cargo-threads/Cargo.toml"]
    variables = os.environ | {"RUSTC": str(bin / "rustc"), "RUSTC_BOOTSTRAP": "1"}
    call(build, env=variables)
    flags = [f"-L{TREE / 'lib/wasmlower/sysroot/lib' / TARGET}", "-Clinker=wasm-ld"]
    variables["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags)
    call([*build, f"--target={TARGET}", "-Zbuild-std=std,panic_abort"], env=variables)
    folder = "debug" if profile == "dev" else profile
    lower(module := directory / TARGET / folder / "primes.wasm")
    compare(directory / folder / "primes", module, [], directory)


def zstd(directory):
    root = Path(os.environ["ZSTD_SOURCE"])
    parts = ["lib/common", "lib/compress", "lib/decompress", "programs"]
    sources = [path for part in parts for path in sorted((root / part).glob("*.c"))]
    sources = [path for path in sources if not path.stem.startswith(("bench", "dibio", "zstdcli_"))]
    flags = ["-O2", "-w", "-pthread", "-DZSTD_MULTITHREAD", "-DZSTD_DISABLE_ASM"]
    flags += ["-DZSTD_NOBENCH", "-DZSTD_NODICT", "-DZSTD_NOTRACE", "-DBACKTRACE_ENABLE=0"]
    native, module = directory / "zstd", directory / "zstd.wasm"
    call([os.environ["NATIVE_CLANG"], *flags, "-O0", *sources, "-o", native])
    flags += [f"--target={TARGET}", f"--config={CONFIG.with_stem('portable-fibers')}"]
    # WASI has no signals, processor time or owners of files.
    flags += ["-D_WASI_EMULATED_SIGNAL", "-D_WASI_EMULATED_PROCESS_CLOCKS"]
    flags += ["-lwasi-emulated-signal", "-lwasi-emulated-process-clocks"]
    flags += ["-Dchown(...)=0", "-Dfchown(...)=0", "-Wl,-z,stack-size=262144"]
    call(["clang", *flags, *sources, "-o", module])

    text = b"".join(path.read_bytes() for path in sources) * 4
    (directory / "text").write_bytes(text)
    for options in (
        ["-T4", "--block-size=1MiB", "-3"],
        ["-T2", "--block-size=512KiB", "--long=22", "-5"],
    ):
        packed = compare(native, module, [*options, "-c", "text"], directory)
        compare(native, module, options, directory, text)
        if compare(native, module, ["-d"], directory, packed) != text:
            raise Failure("it does not unpack what it has packed")


def main():
    steps = {"zstd": zstd} | {f"rayon {p}": partial(rayon, p) for p in ("dev", "release")}
    tests = [suite.Test(name, step) for name, step in steps.items()]
    suite.run("threaded_programs", tests, suite.parse_arguments(__doc__))


if __name__ == "__main__":
    main()
