"""Types a test's commands into a debugger, and gives what it prints to FileCheck.

A line `// COMMAND: ...` is for both debuggers, and `// GDB-COMMAND: ...` or `// LLDB-COMMAND: ...`
for one. The checks are `CHECK`, and `GDB` or `LLDB`. If $GDB_WITH_DAP names a second, newer gdb,
that is tested too.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower/coro_frame.py"
# A container may not let us turn address randomisation off.
LLDB_SETTINGS = ["target.disable-aslr false", "interpreter.stop-command-source-on-error false"]
LLDB_SETTINGS += ["auto-confirm true"]


def in_gdb(gdb: str, commands: list[str], program: Path, core: Path | None) -> list[str | Path]:
    words = [word for command in [f"source {SCRIPT}", *commands] for word in ("-ex", command)]
    return [gdb, "-nx", "-batch", *words, program, *([core] if core else [])]


def in_lldb(commands: list[str], program: Path, core: Path | None) -> list[str | Path]:
    script = program.with_suffix(".lldb")
    script.write_text("\n".join([*commands, "quit"]))
    # Before there is a target, as from ~/.lldbinit.
    start = [*(f"settings set {s}" for s in LLDB_SETTINGS), f"command script import '{SCRIPT}'"]
    words = [word for command in start for word in ("-O", command)]
    words += ["-o", f"command source -e false '{script}'"]
    return ["lldb", "-x", "-b", *words, *(["-c", str(core)] if core else []), program]


def check(command: list[str | Path], test: Path, prefix: str) -> None:
    printed = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ).stdout
    print(printed, file=sys.stderr)
    checks = [f"--check-prefixes=CHECK,{prefix}", "--allow-unused-prefixes"]
    checks += [f"--implicit-check-not={text}" for text in ("Traceback", "Python Exception")]
    if subprocess.run(["FileCheck", test, *checks], input=printed, text=True).returncode:
        sys.exit(f"{command[0]} printed something else")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("--stop", default="probe_at", help="where to start")
    parser.add_argument("--core", action="store_true", help="also from a core dump of that stop")
    options = parser.parse_args()

    def commands(prefix: str) -> list[str]:
        return re.findall(rf"// (?:{prefix}-)?COMMAND: (.*)", options.test.read_text())

    program, start = options.program, [f"b {options.stop}", "run"]
    core = program.with_suffix(".core")
    dump = [f"gcore {core}"] if options.core else []
    # We read instructions in the other syntax, whichever the user has chosen.
    for_gdb = [*start, "set disassembly-flavor intel", *dump]
    for_lldb = [*start, "settings set target.x86-disassembly-flavor intel"]
    for gdb in filter(None, ["gdb", os.environ.get("GDB_WITH_DAP")]):
        check(in_gdb(gdb, for_gdb + commands("GDB"), program, None), options.test, "GDB")
        if options.core:
            check(in_gdb(gdb, commands("GDB"), program, core), options.test, "GDB")
    check(in_lldb(for_lldb + commands("LLDB"), program, None), options.test, "LLDB")
    if options.core:
        check(in_lldb(commands("LLDB"), program, core), options.test, "LLDB")
        core.unlink()


if __name__ == "__main__":
    main()
