"""Shows suspended coroutines and fibers in gdb and lldb.

(gdb) source coro_frame.py
(lldb) command script import coro_frame.py

gdb also loads it with each file that was compiled with coroutines.cfg, so it may run many times.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

_HERE = Path(__file__).resolve().parent
if str(_HERE) not in sys.path:
    sys.path.append(str(_HERE))

import wasmlower_coro  # noqa: E402
from wasmlower_coro.awaiters import add_rule as add_rule  # noqa: E402

# Python keeps the first package of that name, which may be that of another installation.
_LOADED = Path(wasmlower_coro.__path__[0]).resolve().parent
if _LOADED != _HERE:
    print(f"note: {_HERE / 'coro_frame.py'} is not used, as the one in {_LOADED} was loaded first")


def _register(adapter: str, *arguments: Any) -> None:
    """The package and each of its subpackages have one adapter for each debugger."""
    for path in sorted(_LOADED.glob(f"wasmlower_coro/**/{adapter}.py")):
        name = ".".join(path.relative_to(_LOADED).with_suffix("").parts)
        import_module(name).register(*arguments)


def __lldb_init_module(debugger: Any, _: object) -> None:
    # One process can have several debuggers, each with its own commands.
    if not debugger.GetCommandInterpreter().UserCommandExists("coro-list"):
        _register("in_lldb", debugger)


if "gdb" in sys.modules and "wasmlower_coro.in_gdb" not in sys.modules:
    _register("in_gdb")
