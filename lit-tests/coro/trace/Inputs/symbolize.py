"""Copies its input, with `function at file:line:column` in place of each `"FILE" OFFSET`."""

import subprocess
import sys

lines = sys.stdin.read().splitlines()
command = ["llvm-symbolizer", "--no-inlines", "--pretty-print", "--basenames", "--functions=short"]
queries = "".join(f"{line}\n" for line in lines if line.startswith('"'))
answers = iter(subprocess.check_output(command, input=queries, text=True).split("\n\n"))
for line in lines:
    print(next(answers) if line.startswith('"') else line)
