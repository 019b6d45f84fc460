"""Loads the plugin into the tools of each other LLVM, in every way, and expects our error."""

import os
import subprocess
import sys
from pathlib import Path

from toolchain import call

plugin = os.environ["PLUGIN"]
directory, ours, *prefixes = sys.argv[1:]
WAYS = [
    ["opt", f"-load-pass-plugin={plugin}", "-passes=fiber-suspend-split", os.devnull, "-o", "out"],
    ["llc", f"-load={plugin}", os.devnull, "-o", "out"],
    ["clang", f"-fpass-plugin={plugin}", "-c", "-xc", os.devnull, "-o", "out"],
    ["clang", f"-fplugin={plugin}", "-mllvm", "-wasmlower-fiber=all", "-c", "-xc", os.devnull],
    ["ld.lld", "-mllvm", f"-load={plugin}", os.devnull],
    ["wasm-ld", "-mllvm", f"-load={plugin}", os.devnull],
]

failures = []
for prefix in prefixes:
    tools = Path(prefix) / "bin"
    theirs = call([tools / "llvm-config", "--version"]).stdout.split(".")[0]
    expected = f"was built for LLVM {ours}, but this program uses LLVM {theirs};"
    for tool, *arguments in WAYS:
        command = [tools / tool, *arguments]
        done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        left = os.listdir(directory)
        if done.returncode != 1 or expected not in done.stderr or left:
            failures.append(f"{command}: exit {done.returncode}, left {left}\n{done.stderr[:400]}")
sys.exit("\n".join(failures) or None)
