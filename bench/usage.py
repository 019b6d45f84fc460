"""What a command costs the machine."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from builds import OUTPUT, Word


@dataclass(frozen=True, order=True)
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    printed: str


def usage_of(command: list[Word], directory: Path = OUTPUT) -> Usage:
    directory.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True) as child:
        printed = "".join(child.stdout or [])
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"error: this command failed: {shlex.join(map(str, command))}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed)
