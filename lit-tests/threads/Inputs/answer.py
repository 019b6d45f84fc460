"""Runs a command, answers each line `?` that it writes, and prints the other lines."""

import itertools
import subprocess
import sys
import time

numbers = itertools.count(1)
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
with subprocess.Popen(sys.argv[1:], text=True, **pipes) as program:
    for line in program.stdout:
        if line == "?\n":
            # The program must wait for this, and not find it there.
            time.sleep(0.05)
            print("answer", next(numbers), file=program.stdin, flush=True)
        else:
            print(line, end="")
sys.exit(program.returncode)
