"""Runs one of Emscripten's own tests, as `ROOT MODE.NAME`. With `ROOT --list PATTERN MODE...` it
prints those whose source matches, in each of their variants.

Emscripten's runner has one directory for all single tests, so two of it cannot run at once.
"""

import ast
import importlib
import re
import sys
import unittest
from pathlib import Path


def module_of(mode):
    return importlib.import_module("test_other" if mode == "other" else "test_core")


def matching(mode, pattern):
    """A variant's name is that of its definition, and a suffix."""
    text = Path(module_of(mode).__file__).read_text()
    lines, sources = text.splitlines(), {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            first = min(item.lineno for item in [node, *node.decorator_list])
            sources[node.name] = "\n".join(lines[first - 1 : node.end_lineno])
    for name in unittest.defaultTestLoader.getTestCaseNames(getattr(module_of(mode), mode)):
        definition = max(
            (known for known in sources if name.startswith(known)), key=len, default=""
        )
        if re.search(pattern, sources.get(definition, ""), re.IGNORECASE):
            yield f"{mode}.{name}"


def run(mode, name):
    test, result = getattr(module_of(mode), mode)(name), unittest.TestResult()
    test.is_parallel = True
    unittest.TestSuite([test]).run(result)
    faults = (
        result.errors
        + result.failures
        + [(case, f"skipped: {why}") for case, why in result.skipped]
    )
    sys.exit("".join(text[-1500:] for _, text in faults) or None)


def main():
    root, first, *rest = sys.argv[1:]
    # Our own modules must not hide Emscripten's.
    sys.path[0:1] = [f"{root}/test", root]
    importlib.import_module("runner")
    if first == "--list":
        print(*(name for mode in rest[1:] for name in matching(mode, rest[0])))
    else:
        run(*first.split("."))


if __name__ == "__main__":
    main()
