"""Shows suspended coroutines and fibers in gdb and lldb.

(gdb) source coro_frame.py
(lldb) command script import coro_frame.py
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

_HERE = Path(__file__).resolve().parent
sys.path.append(str(_HERE))

from wasmlower_coro.awaiters import add_rule as add_rule  # noqa: E402


def _register(adapter: str, *arguments: Any) -> None:
    """The package and each of its subpackages have one adapter for each debugger."""
    for path in sorted(_HERE.glob(f"wasmlower_coro/**/{adapter}.py")):
        import_module(".".join(path.relative_to(_HERE).with_suffix("").parts)).register(*arguments)


def __lldb_init_module(debugger: Any, _: object) -> None:
    _register("in_lldb", debugger)


if "gdb" in sys.modules:
    _register("in_gdb")
