"""Gives a test's `// COMMAND:` lines to gdb and to lldb, live and on a core dump.

The program is stopped in the caller of its first probe. What each debugger prints goes to
FileCheck, with the test as the pattern.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from snapshots import SCRIPT
from toolchain import Failure, call

# A container may not let us turn address randomisation off.
LLDB_SETTINGS = ["target.disable-aslr", "interpreter.stop-command-source-on-error"]
LLDB_SETTINGS += ["interpreter.echo-commands"]


def in_gdb(commands, program, core):
    start = ["up"] if core.exists() else ["break probe_at", "run", f"gcore {core}", "up"]
    words = [
        word for command in [f"source {SCRIPT}", *start, *commands] for word in ("-ex", command)
    ]
    words = ["-x", Path(__file__).with_name("debuggers") / "printers.py", *words]
    return ["gdb", "-nx", "-batch", *words, program, *([core] if core.exists() else [])]


def in_lldb(commands, program, core):
    start = [f"settings set {name} false" for name in LLDB_SETTINGS]
    start += [f"command script import '{SCRIPT}'", *([] if core else ["b probe_at", "run"]), "up"]
    script = program.with_suffix(".lldb")
    script.write_text("\n".join([*commands, "quit"]))
    words = [word for command in [*start, f"command source '{script}'"] for word in ("-o", command)]
    return ["lldb", "-x", "-b", *words, *(["-c", core] if core else []), program]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("checks", nargs=argparse.REMAINDER, help="for FileCheck")
    options = parser.parse_args()

    commands = re.findall(r"// COMMAND: (.*)", options.test.read_text())
    program, core = options.program, options.program.with_suffix(".core")
    core.unlink(missing_ok=True)
    # The first run dumps the core.
    for debugger, dump in [(in_gdb, core), (in_gdb, core), (in_lldb, None), (in_lldb, core)]:
        command = debugger(commands, program, dump)
        printed = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ).stdout
        print(printed, file=sys.stderr)
        checks = ["FileCheck", options.test, "--implicit-check-not=Traceback", *options.checks]
        call(checks, input=printed)
    core.unlink()


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
