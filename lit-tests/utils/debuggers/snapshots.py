"""Runs inside gdb or lldb: records what the commands show of a coroutine at each stop.

$REQUEST names the symbols at which to stop, whose first argument is the frame, and the stops at
which gdb is to dump core. At those, and on a core dump, it records coro-list too. With a `rule`,
each backtrace is printed a second time by that rule.
"""

import itertools
import json
import os
import signal
import sys

from wasmlower_coro import awaiters

request = json.loads(os.environ["REQUEST"])


def overlook_innermost_call(debugger_class):
    """At the first instruction of its resume function, a coroutine is still as it was suspended."""
    activations = debugger_class.activations

    def outer_activations(self):
        calls = list(activations(self))
        innermost = next((call for call in calls if call.is_selected), None)
        return [call for call in calls if call is not innermost]

    if any(symbol.endswith(".resume") for symbol in request["symbols"]):
        debugger_class.activations = outer_activations


def report(run, frame, lists):
    shown = {name: run(f"coro-{name} {frame}") for name in ("backtrace", "locals")}
    if lists:
        shown["listed"] = run("coro-list")
    if request["rule"]:
        run(f"coro-rule {request['rule']}")
        shown["ruled"] = run(f"coro-backtrace {frame}")
        awaiters._rules.clear()
    with open(request["output"], "a") as output:
        print(json.dumps(shown), file=output)


def in_gdb():
    import gdb
    from wasmlower_coro.in_gdb import Gdb

    def run(command):
        try:
            return gdb.execute(command, to_string=True)
        except gdb.error as error:
            return f"error: {error}"

    overlook_innermost_call(Gdb)
    gdb.execute("set print thread-events off")
    gdb.execute("set print static-members off")
    gdb.execute("set print symbol off")
    if gdb.selected_inferior().pid:
        return report(run, int(gdb.parse_and_eval("$rdi")), lists=True)
    for symbol in request["symbols"]:
        gdb.Breakpoint(f"*'{symbol}'", internal=True).silent = True
    gdb.execute("run")
    for number in itertools.takewhile(
        lambda _: gdb.selected_inferior().pid, range(request["most"])
    ):
        if (number_of_signal := int(gdb.parse_and_eval("$_siginfo.si_signo"))) != signal.SIGTRAP:
            raise gdb.GdbError(f"the program has received {signal.Signals(number_of_signal).name}")
        report(run, int(gdb.parse_and_eval("$rdi")), lists=str(number) in request["cores"])
        if core := request["cores"].get(str(number)):
            gdb.execute(f"gcore {core}", to_string=True)
        gdb.execute("continue")


def __lldb_init_module(debugger, _):
    import lldb
    from wasmlower_coro.in_lldb import Lldb

    def run(command):
        result = lldb.SBCommandReturnObject()
        context = lldb.SBExecutionContext(target.GetProcess().GetSelectedThread().frames[0])
        debugger.GetCommandInterpreter().HandleCommand(command, context, result)
        return result.GetOutput() or result.GetError()

    def argument(thread):
        return thread.GetFrameAtIndex(0).FindRegister("rdi").GetValueAsUnsigned()

    overlook_innermost_call(Lldb)
    debugger.SetAsync(False)
    target = debugger.GetSelectedTarget()
    if target.GetProcess().IsValid():
        return report(run, argument(target.GetProcess().GetSelectedThread()), lists=True)
    for symbol in target.GetModuleAtIndex(0):
        if (symbol.GetMangledName() or symbol.GetName()) in request["symbols"]:
            target.BreakpointCreateBySBAddress(symbol.GetStartAddress())
    launch = lldb.SBLaunchInfo([])
    # A container may not let us turn address randomisation off.
    launch.SetLaunchFlags(0)
    process = target.Launch(launch, lldb.SBError())
    for number in range(request["most"]):
        if process.GetState() == lldb.eStateStopped:
            report(
                run, argument(process.GetSelectedThread()), lists=str(number) in request["cores"]
            )
            process.Continue()


if "gdb" in sys.modules:
    in_gdb()
