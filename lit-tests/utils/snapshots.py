"""Collects what the coroutine commands print of a program, and takes that text apart."""

import ast
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from toolchain import call

SCRIPT = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower/coro_frame.py"
DRIVER = Path(__file__).with_name("debuggers") / "snapshots.py"
REFERENCE = r"@0x[0-9a-f]+(?: <.*?>)?: "
TOKEN = re.compile(
    r"""(?P<label>(?:<.*?>|\[\d+\]|[\w.$:<>]+) = )|(?P<open>[{(])|(?P<close>[})])
    |(?P<gone><optimized\ out>)|(?P<address>0x[0-9a-f]+)(?:\ "(?:\\.|[^"])*")?
    |(?P<string>"(?:\\.|[^"])*")|(?P<character>'(?:\\.|[^'])+')
    |(?P<number>-?\d[\d.e+-]*|true|false)(?:\ '(?:\\.|[^'])+')?|(?P<word>[\w:]+)""".replace(
        " = ", r"\ =\ "
    ),
    re.X,
)


class Word(str):
    """An enumerator, or part of a pretty-printer's summary."""


@dataclass
class Snapshot:
    backtrace: str
    locals: str
    ruled: str | None = None
    listed: str | None = None

    def places(self, text=None):
        """The function, file and line of each line of the backtrace."""
        found = re.findall(r"^#\d+ (.*) at (.*):(\d+)$", text or self.backtrace, re.M)
        return [(function, Path(file).name, int(line)) for function, file, line in found]

    def variables(self):
        """The text of each. That of a reference is its target's."""
        return dict(re.findall(rf"^(\w+) = (?:{REFERENCE})?(.*(?:\n[ }}].*)*)", self.locals, re.M))


def leaves(text):
    """Each scalar or string in a value, with its path. One that is gone is None."""
    path, label = [], ""
    for position, token in enumerate(TOKEN.finditer(text)):
        kind, word = token.lastgroup, token[token.lastgroup]
        if kind == "label":
            label = word.removesuffix(" = ")
            continue
        if kind == "open":
            path.append(label)
        elif kind == "close":
            path = path[:-1]
        else:
            yield ".".join(filter(None, [*path, label or f"#{position}"])), scalar(kind, word)
        label = ""


def scalar(kind, word):
    if kind == "address":
        return "an address" if int(word, 16) else 0
    if kind == "character":
        text = ast.literal_eval(word.replace(r"\e", r"\x1b"))
        return ord(text) if len(text) == 1 else text
    if kind == "number":
        return {"true": 1, "false": 0}[word] if word.isalpha() else float(word)
    return {"gone": None, "string": word[1:-1]}.get(kind, 0 if word == "nullptr" else Word(word))


def take(debugger, program, symbols, *, core=None, cores=None, rule=None, most=10**6, env=None):
    """`cores` gives the file to dump at some stops. With `core`, there is one snapshot of that."""
    if debugger == "gdb":
        command = [
            "gdb",
            "-nx",
            "-batch",
            "-x",
            SCRIPT,
            "-x",
            DRIVER,
            program,
            *filter(None, [core]),
        ]
    else:
        imports = [
            "-o",
            f"command script import '{SCRIPT}'",
            "-o",
            f"command script import '{DRIVER}'",
        ]
        command = ["lldb", "-x", "-b", *imports, *(["-c", core] if core else []), program]
    cores = {number: str(path) for number, path in (cores or {}).items()}
    output = program.with_suffix(".snapshots")
    output.write_text("")
    request = {
        "symbols": symbols,
        "cores": cores,
        "rule": rule,
        "most": most,
        "output": str(output),
    }
    call(command, env=os.environ | (env or {}) | {"REQUEST": json.dumps(request)}, timeout=900)
    return [Snapshot(**json.loads(line)) for line in output.read_text().splitlines()]
