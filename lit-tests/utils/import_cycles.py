"""Fails if the modules of a Rust crate import each other in a cycle.

A module imports another if a `use` or a path in its code names something in it. To declare a child
with `mod` is no import. Unit tests at the end of a file are left out.
"""

import argparse
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

NOT_CODE = re.compile(
    r"""//[^\n]*|r#".*?"\#|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|pub\(in [^)]*\)"""
    r"|\#\[cfg\(test\)\]\s*mod \w+ \{.*",
    re.S,
)
INNERMOST_LIST = re.compile(r"([\w:]+)::\{([^{}]*)\}")


def module_of(path, root):
    parts = path.relative_to(root).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts


def paths_in(text):
    def expand(found):
        return ", ".join(f"{found[1]}::{item.strip()}" for item in found[2].split(","))

    code = NOT_CODE.sub("", text)
    while INNERMOST_LIST.search(code):
        code = INNERMOST_LIST.sub(expand, code)
    return [path.split("::") for path in re.findall(r"\w+(?:::(?:\w+|\*))+", code)]


def resolve(path, here, modules):
    """The innermost module of this crate that `path` leads into, or `here` if it names none."""
    module = here
    for segment in path:
        if segment == "crate":
            module = ()
        elif segment == "super":
            module = module[:-1]
        elif (*module, segment) in modules:
            module = (*module, segment)
        elif segment != "self":
            break
    return module


def find_cycle(root):
    modules = {module_of(path, root): path for path in root.rglob("*.rs")}
    if not modules:
        sys.exit(f"{root} has no Rust files")
    imports = {
        path: {modules[resolve(used, here, modules)] for used in paths_in(path.read_text())}
        - {path}
        for here, path in modules.items()
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return " -> ".join(str(path) for path in reversed(error.args[1]))
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="+", type=Path, help="the `src` directory of each")
    cycles = filter(None, map(find_cycle, parser.parse_args().crates))
    sys.exit("\n".join(f"import cycle: {cycle}" for cycle in cycles) or None)
