"""Commands that show suspended coroutines: coro-locals, coro-backtrace, coro-list and coro-rule.

(gdb) source coro_frame.py
(lldb) command script import coro_frame.py
"""

import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent))

from wasmlower_coro.awaiters import add_rule as add_rule  # noqa: E402


def __lldb_init_module(debugger: Any, _: object) -> None:
    from wasmlower_coro import in_lldb

    in_lldb.register(debugger)


if "gdb" in sys.modules:
    from wasmlower_coro import in_gdb

    in_gdb.register()
