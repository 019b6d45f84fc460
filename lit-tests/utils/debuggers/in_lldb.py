"""Runs inside lldb: prints what the caller of each probe shows for the expressions in $PROBES."""

import json
import os

import lldb


def read(frame, expression):
    value = frame.GetValueForVariablePath(expression)
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    if value.GetError().Fail() or value.GetValue() is None:
        return None
    flags = value.GetType().GetTypeFlags()
    if flags & lldb.eTypeIsFloat:
        return float(value.GetValue())
    return value.GetValueAsSigned() if flags & lldb.eTypeIsSigned else value.GetValueAsUnsigned()


def __lldb_init_module(debugger, _):
    wanted = json.loads(os.environ["PROBES"])
    debugger.SetAsync(False)
    target = debugger.GetSelectedTarget()
    target.BreakpointCreateByName("probe_at")
    launch = lldb.SBLaunchInfo([])
    # A container may not let us turn address randomisation off.
    launch.SetLaunchFlags(0)
    process = target.Launch(launch, lldb.SBError())
    while process.GetState() == lldb.eStateStopped:
        probe, caller = process.GetSelectedThread().frames[:2]
        line = str(read(probe, "line"))
        print("PROBE", json.dumps([line, {t: read(caller, t) for t in wanted.get(line, [])}]))
        process.Continue()
