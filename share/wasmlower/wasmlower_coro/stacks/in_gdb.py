"""Registers the frame filter and the commands with gdb."""

from __future__ import annotations

import inspect
from collections.abc import Callable

import gdb

from ..debugger import Problem
from ..frames import Process
from ..gdb_basics import as_cxx
from ..in_gdb import Gdb
from . import expressions, gdb_stepping, stepping
from .gdb_calls import calls_of_thread
from .gdb_dap import IdeAwareFilter
from .gdb_scope import GdbScope


class Command(gdb.Command):
    def __init__(self, name: str, category: int, manual: str, run: Callable[[str], None]) -> None:
        self.__doc__, self.run = inspect.cleandoc(manual), run
        super().__init__(name, category, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            self.run(argument.strip())
        except (Problem, gdb.error) as problem:
            raise gdb.GdbError(str(problem)) from None


def _print(arguments: str) -> None:
    with as_cxx():
        debugger = Gdb()
        lines = expressions.coro_print(
            arguments, calls_of_thread(), Process(debugger), GdbScope(debugger)
        )
    gdb.write("".join(f"{line}\n" for line in lines))


def register() -> None:
    gdb.frame_filters[IdeAwareFilter.name] = IdeAwareFilter()
    Command("coro-print", gdb.COMMAND_DATA, expressions.coro_print.__doc__ or "", _print)
    Command("coro-next", gdb.COMMAND_RUNNING, stepping.MANUAL, gdb_stepping.coro_next)
