"""Compares what the fiber commands print with what a program says of itself, through known.h.

It runs gdb and lldb, on the live process and on a core dump. An AArch64 program runs in qemu, which
dumps the core. The test's `// COMMAND:` lines follow, and all the output goes to FileCheck.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

SCRIPT = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower/coro_frame.py"
SYSROOT = "/usr/aarch64-linux-gnu"
# A container may not let us turn address randomisation off.
LLDB_SETTINGS = ["target.disable-aslr", "interpreter.stop-command-source-on-error"]
LLDB_SETTINGS += ["interpreter.echo-commands"]
FRAME = re.compile(r"(?m)^#\d+ (.*?)(?: at \S+:(\d+)| in \S+)((?:\n    .*)*)")
# A register, a frame or a target. lldb reports the stop of another thread at any time.
STATE = re.compile(r"(?m)^(?: *[a-z]\w* +(?:= )?0x|#\d|frame #|[* ] target #).*")


class Frame(NamedTuple):
    function: str
    line: str
    variables: dict[str, str]


def output_of(command: list[object], **options: object) -> str:
    words = list(map(str, command))
    return subprocess.run(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=300,
        **options,
    ).stdout


def in_gdb(program: Path, commands: list[str], start: list[str], is_arm: bool) -> str:
    start = [*[f"set sysroot {SYSROOT}"] * is_arm, f"file '{program}'", *start, f"source {SCRIPT}"]
    state = ["echo <state\\n", "info registers", "frame", "echo state>\\n"]
    words = [word for each in [*start, "up", *state, *commands, *state] for word in ("-ex", each)]
    # Reading glibc's debug info would take most of the time.
    gdb = ["gdb-multiarch" if is_arm else "gdb", "-nx", "-iex", "set debug-file-directory"]
    return output_of([*gdb, "-batch", *words])


def in_lldb(program: Path, commands: list[str], core: Path | None, is_arm: bool) -> str:
    start = [f"settings set {name} false" for name in LLDB_SETTINGS]
    start += ["settings set symbols.enable-external-lookup false"]
    start += [f"platform select remote-linux --sysroot {SYSROOT}"] * is_arm
    start += [f"target create '{program}'" + (f" -c '{core}'" if core else "")]
    start += [f"command script import '{SCRIPT}'"]
    state = ["script print('<state')", "register read", "frame info", "target list"]
    state += ["script print(lldb.frame, 'state>')"]
    script = program.with_suffix(".lldb")
    script.write_text("\n".join(["up", *state, *commands, *state, "quit"]))
    words = [word for each in start for word in ("-o", each)]
    source = f"command source '{script}'"
    words += ["-o", source] if core else ["-o", "run", "-k", source]
    return output_of(["lldb", "-x", "-b", *words])


def dump_with_qemu(program: Path, core: Path) -> str:
    # The limit keeps the kernel from writing all of qemu's own core too.
    directory, limit = program.with_suffix(".cores"), 32 << 20
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    printed = output_of(
        ["qemu-aarch64", "-L", SYSROOT, "-s", "256K", program],
        cwd=directory,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)),
    )
    (dumped,) = directory.glob("qemu_*.core")
    dumped.replace(core)
    shutil.rmtree(directory)
    return printed


def shown_frames(backtrace: str) -> list[Frame]:
    return [
        Frame(function, line, dict(re.findall(r"(?m)^    (\w+) = (.*)", variables)))
        for function, line, variables in FRAME.findall(backtrace)
    ]


def check(told: str, printed: str) -> None:
    """A fiber is known by the variable `id` in its frames."""
    states = dict(re.findall(r"(?m)^fiber (\d+) (\w+)", told))
    known: dict[str, dict[str, Frame]] = defaultdict(dict)
    for id, function, line, rest in re.findall(r"(?m)^frame (\d+) (\w+) (\d+) (.*)", told):
        known[id][function] = Frame(function, line, dict(re.findall(r"(\w+)=(\S+)", rest)))
    assert states, "the program has declared no fiber"
    listed = {}
    for noun, backtrace in re.findall(r"(?ms)^<fiber ([a-z ]+)\n(.*?)^fiber>", printed):
        frames = [frame for frame in shown_frames(backtrace) if "id" in frame.variables]
        ids = [frame.variables["id"] for frame in frames if frame.variables["id"].isdigit()]
        id, state = "".join(ids[:1]), "unconfirmed" if "unconfirmed" in noun else "suspended"
        if id and listed.get(id) != "suspended":
            listed[id] = state
        # The variables of a stale context may have been overwritten.
        if id and (state == "suspended" or states.get(id) == state):
            expected = list(reversed(known[id].values()))
            frames = [f for f in frames if f.function.rpartition("::")[2] in known[id]]
            actual = [
                Frame(e.function, f.line, {name: f.variables.get(name) for name in e.variables})
                for e, f in zip(expected, frames, strict=True)
            ]
            assert actual == expected, f"fiber {id} is {expected}, not {actual}"
    allowed = {"gone": [None], "stale": [None, "unconfirmed"]}
    allowed["alive"] = ["suspended", "unconfirmed"]
    for id in states.keys() | listed.keys():
        state = states.get(id, "stale")
        assert listed.get(id) in allowed.get(state, [state]), f"{id} is {state}: {listed.get(id)}"
    assert "cannot show the variables" not in printed
    before, after = map(STATE.findall, re.findall(r"(?s)<state\n(.*?)state>", printed))
    assert len(before) > 8, "the debugger has printed no registers"
    assert before == after, "the commands have changed the registers or the selected frame"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="gdb-live, gdb-core, lldb-live or lldb-core, with commas")
    parser.add_argument("test", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("checks", nargs=argparse.REMAINDER, help="for FileCheck")
    options = parser.parse_args()

    program, core = options.program, options.program.with_suffix(".core")
    text, is_arm = options.test.read_text(), program.read_bytes()[18] == 183
    rules, commands = (re.findall(rf"// {tag}: (.*)", text) for tag in ("RULE", "COMMAND"))
    each_fiber = Path(__file__).with_name("each_fiber.py")
    for_gdb = [*rules, f"source {each_fiber}", *commands]
    for_lldb = [*rules, f"command script import '{each_fiber}'", *commands]
    ways = options.only.split(",") if options.only else ["gdb-core", "lldb-core"]
    ways += [] if options.only or is_arm else ["gdb-live", "lldb-live"]
    if is_arm:
        told = dump_with_qemu(program, core)
    else:
        # This run dumps the core.
        start = ["run", f"gcore {core}"]
        told = in_gdb(program, for_gdb if "gdb-live" in ways else [], start, False)
    for way in ways:
        if way == "gdb-live":
            printed = told
        elif way == "gdb-core":
            printed = in_gdb(program, for_gdb, [f"core {core}"], is_arm)
        else:
            printed = in_lldb(program, for_lldb, core if way == "lldb-core" else None, is_arm)
        print(f"--- {way}\n{printed}", file=sys.stderr)
        check(told, printed)
        checks = ["FileCheck", options.test, "--implicit-check-not=Traceback", *options.checks]
        subprocess.run(checks, input=printed.partition("<listed>")[2], text=True, check=True)
    core.unlink()


if __name__ == "__main__":
    main()
