"""Registers the frame provider and the commands with lldb."""

from __future__ import annotations

import inspect
from typing import Any

import lldb  # type: ignore[import-not-found]

from ..debugger import Problem
from ..frames import Process
from ..in_lldb import Lldb
from . import expressions, lldb_stepping, stepping
from .lldb_calls import calls_of_thread
from .lldb_scope import LldbScope


def coro_print(_debugger: Any, arguments: str, context: Any, result: Any, _names: Any) -> None:
    try:
        debugger, thread = Lldb(context), context.GetThread()
        scope = LldbScope(debugger, thread.GetFrameAtIndex(0), may_run=True)
        calls = calls_of_thread(thread)
        lines = expressions.coro_print(arguments.strip(), calls, Process(debugger), scope)
        result.write("".join(f"{line}\n" for line in lines))
    except Problem as problem:
        result.SetError(str(problem))


def coro_next(_debugger: Any, operand: str, context: Any, result: Any, _names: Any) -> None:
    try:
        lldb_stepping.coro_next(operand.strip(), context, result)
    except Problem as problem:
        result.SetError(str(problem))


coro_print.__doc__ = inspect.getdoc(expressions.coro_print)
coro_next.__doc__ = inspect.cleandoc(stepping.MANUAL)


def register(debugger: Any) -> None:
    # lldb looks functions and classes up by name, from the modules that it has imported.
    debugger.HandleCommand(f"script import {__name__}")
    debugger.HandleCommand(f"command script add -o -f {__name__}.coro_print coro-print")
    debugger.HandleCommand(f"command script add -o -s current -f {__name__}.coro_next coro-next")
    if hasattr(lldb.SBTarget, "RegisterScriptedFrameProvider"):
        # Older releases lack what it imports.
        from . import lldb_provider

        lldb_provider.register(debugger)
