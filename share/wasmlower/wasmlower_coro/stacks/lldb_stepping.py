"""`coro-next` in lldb.

An IDE must stay free to interrupt the program, so the command only resumes it. Callbacks
decide whether it stops, and a stop hook or a listener clears up.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from threading import Thread
from typing import Any, ClassVar

import lldb  # type: ignore[import-not-found]

from ..debugger import Activation, Problem
from ..frames import Process
from ..in_lldb import Lldb
from . import operands
from .lldb_calls import (
    QuickLldb,
    activation_of,
    add_stop_hook,
    calls_of_thread,
    first_argument,
    frames_in,
    marks_of,
    output_of,
)
from .stepping import Call, Code, Row, Running, Step, Stop

STATEMENT = re.compile(r"(?m)^(0x\w+): .*is_start_of_statement = TRUE(?!.*is_terminal)")


class LldbThread:
    def __init__(self, thread: Any) -> None:
        self.thread, self.top = thread, thread.GetFrameAtIndex(0)
        self.target = thread.GetProcess().GetTarget()
        self.pc: int = self.top.GetPC()
        self._frames: dict[Activation, Any] = {}
        self._tables: dict[str, set[int]] = {}

    def call(self) -> Call:
        return Call(self.thread.GetIndexID(), self.top.GetCFA())

    def first_argument(self) -> int | None:
        return first_argument(self.top)

    def instruction_at(self, address: int) -> tuple[str, int]:
        target = self.target
        flavor = "att" if target.triple.startswith("x86") else None
        found = target.ReadInstructions(target.ResolveLoadAddress(address), 1, flavor)[0]
        return f"{found.GetMnemonic(target)} {found.GetOperands(target)}", found.GetByteSize()

    def activations(self, first: int = 0) -> Iterator[Activation]:
        for frame in frames_in(self.thread):
            if frame.idx >= first and (activation := activation_of(frame)):
                self._frames[activation] = frame
                yield activation

    def running(self, activation: Activation) -> Running:
        frame = self._frames[activation]
        base = frame.GetCFA()
        older = (f for f in frames_in(self.thread) if f.idx > frame.idx and not f.IsArtificial())
        caller = next((other.GetPC() for other in older if other.GetCFA() != base), 0)
        code = self._code_of(frame.GetFrameBlock())
        return Running(activation, Call(self.thread.GetIndexID(), base), code, caller)

    def copies_of(self, function: int) -> list[Code]:
        own = self.target.ResolveLoadAddress(function).GetFunction()
        found = self.target.FindFunctions(own.GetMangledName() or own.GetName())
        copies = [context.block for context in found if context.block.IsInlined()]
        return [self._code_of(block) for block in [own.GetBlock(), *copies]]

    def process(self) -> Process:
        calls = [call for t in self.thread.GetProcess() for call in calls_of_thread(t)]
        return Process(QuickLldb(lldb.SBExecutionContext(self.top), calls), walks_heap=False)

    def _code_of(self, block: Any) -> Code:
        rows, depth = list[Row](), len(_inlined_around(block))
        statements = self._statements(block.GetRangeStartAddress(0).GetCompileUnit())
        for index in range(block.GetNumRanges()):
            address = block.GetRangeStartAddress(index).GetLoadAddress(self.target)
            end = block.GetRangeEndAddress(index).GetLoadAddress(self.target)
            while address < end:
                place = self.target.ResolveLoadAddress(address)
                entry, callees = place.GetLineEntry(), _inlined_around(place.GetBlock())[depth:]
                line = callees[0].GetInlinedCallSiteLine() if callees else entry.GetLine()
                rows.append(Row(address, line, bool(callees), address in statements))
                following = entry.GetEndAddress().GetLoadAddress(self.target)
                address = max(following if entry.IsValid() else 0, address + 1)
        declared = block.GetVariables(self.target, False, True, False)
        lines = (v.GetDeclaration().GetLine() for v in declared if v.name == "__coro_frame")
        heading = next(lines, rows[0].line)
        start = block.GetRangeStartAddress(0).GetFunction().GetStartAddress()
        return Code(None if block.IsInlined() else start.GetLoadAddress(self.target), heading, rows)

    def _statements(self, unit: Any) -> set[int]:
        """Only a command tells which rows of a line table start a statement."""
        path = unit.GetFileSpec().fullpath
        if path not in self._tables:
            table = output_of(f'target modules dump line-table -v "{path}"', self.target)
            self._tables[path] = {int(address, 16) for address in STATEMENT.findall(table)}
        return self._tables[path]


def _inlined_around(block: Any) -> list[Any]:
    """The blocks of inlined functions, outermost first."""
    blocks = []
    while (block := block.GetContainingInlinedBlock()).IsValid():
        blocks.append(block)
        block = block.GetParent()
    return blocks[::-1]


class Run:
    """Lets the program run until a step stops it, or something else does."""

    current: ClassVar[Run | None] = None

    def __init__(self, target: Any, step: Step) -> None:
        self.target, self.step = target, step
        # The thread in which the step is over.
        self._stopped: Any = None
        self._stop = Stop()
        self._messages = list[str]()
        self._breakpoint: Any = None
        self._watchpoints = list[Any]()
        self._exits, self._idle = set[int](), set[int]()
        self._unhook = ""

    def start(self) -> None:
        if Run.current:
            Run.current.end()
        Run.current, anywhere = self, lldb.SBFileSpecList()
        try:
            self._unhook = add_stop_hook(StepHook, self.target)
            self._breakpoint = self.target.BreakpointCreateFromScript(
                f"{__name__}.{Resolver.__name__}", lldb.SBStructuredData(), anywhere, anywhere
            )
            self._breakpoint.SetScriptCallbackFunction(f"{__name__}.{at_breakpoint.__name__}")
            self._arm()
            # Once the process has gone, lldb refuses to delete a watchpoint.
            for found in self.target.FindSymbols("_exit", lldb.eSymbolTypeCode):
                self._exits.add(found.symbol.addr.GetLoadAddress(self.target))
                self._breakpoint.AddLocation(found.symbol.addr)
        except BaseException:
            self.end()
            raise

    def end(self) -> None:
        if Run.current is not self:
            return
        Run.current = None
        if self._breakpoint:
            self.target.BreakpointDelete(self._breakpoint.GetID())
        self._delete_watchpoints()
        if self._unhook:
            output_of(self._unhook, self.target)

    def should_stop(self, thread: Any, judge: Callable[[Step, LldbThread], Stop | None]) -> bool:
        if thread.GetFrameAtIndex(0).GetPC() in self._exits:
            self._delete_watchpoints()
        try:
            if self._stopped or not (stop := judge(self.step, LldbThread(thread))):
                self._disable_idle()
                return False
            self._stop = stop
            self._messages += [stop.message] * bool(stop.message)
            if stop.sequel:
                self.step = stop.sequel
                self._arm()
                return False
        except Problem as problem:
            self._messages.append(f"coro-next cannot go on: {problem}")
        self._stopped = thread
        return True

    def report(self, output: Any) -> None:
        output.Print("".join(f"{message}\n" for message in self._messages))
        if self._stopped:
            # lldb keeps this, and would otherwise say that the breakpoint has been deleted.
            self._stopped.GetStopDescription(1)
            _select_coroutine(self._stopped, self._stop)

    def _arm(self) -> None:
        """A callback cannot delete its caller, so earlier steps leave breakpoints until the end."""
        for address in self.step.breakpoints:
            self._breakpoint.AddLocation(self.target.ResolveLoadAddress(address))
        self._disable_idle()
        for watchpoint in self._watchpoints:
            watchpoint.SetEnabled(False)
        if frame := self.step.frame:
            self._watch(frame.address)
            self._watch(frame.address + self.target.addr_size)

    def _disable_idle(self) -> None:
        """Each hit costs lldb milliseconds."""
        idle = self.step.idle_breakpoints
        for address in idle ^ self._idle:
            self._breakpoint.FindLocationByAddress(address).SetEnabled(address not in idle)
        self._idle = idle

    def _delete_watchpoints(self) -> None:
        while self._watchpoints:
            self.target.DeleteWatchpoint(self._watchpoints.pop().GetID())

    def _watch(self, address: int) -> None:
        # lldb would hand the user's watchpoint to us, and we would delete it.
        if any(other.GetWatchAddress() == address for other in self.target.watchpoint_iter()):
            raise Problem(f"coro-next must watch {address:#x}; delete your watchpoint there")
        options, error = lldb.SBWatchpointOptions(), lldb.SBError()
        options.SetWatchpointTypeWrite(lldb.eWatchpointWriteTypeOnModify)
        added = self.target.WatchpointCreateByAddress(
            address, self.target.addr_size, options, error
        )
        if error.Fail() or not added.IsValid():
            raise Problem(f"coro-next needs two hardware watchpoints: {error.GetCString()}")
        self._watchpoints.append(added)
        callback = f"{__name__}.{at_watchpoint.__name__}"
        output_of(f"watchpoint command add -F {callback} {added.GetID()}", self.target)


class Resolver:
    """Only a breakpoint that has one of these can be given addresses of a script's choosing."""

    def __init__(self, _breakpoint: Any, _arguments: Any, _names: Any) -> None:
        pass

    def __callback__(self, _context: Any) -> None:
        pass

    def get_short_help(self) -> str:
        return "coro-next"


class StepHook:
    def __init__(self, _target: Any, _arguments: Any, _names: Any) -> None:
        pass

    def handle_stop(self, _context: Any, output: Any) -> bool:
        if run := Run.current:
            try:
                run.report(output)
            finally:
                run.end()
        return True


def at_breakpoint(frame: Any, _location: Any, _names: Any) -> bool:
    return bool(Run.current and Run.current.should_stop(frame.GetThread(), Step.at_breakpoint))


def at_watchpoint(frame: Any, _watchpoint: Any, _names: Any) -> bool:
    return bool(Run.current and Run.current.should_stop(frame.GetThread(), Step.at_watchpoint))


def _select_coroutine(thread: Any, stop: Stop) -> None:
    """A line may start with code that has been inlined into it."""
    thread.GetProcess().SetSelectedThread(thread)
    for frame in frames_in(thread):
        if marks_of(frame) and not (frame.IsInlined() and stop.is_in_call):
            thread.SetSelectedFrame(frame.idx)
            return
        if not frame.IsInlined():
            return


def _end_when_stopped(run: Run, listener: Any) -> None:
    """No stop hook runs if the process is interrupted, or ends."""
    event = lldb.SBEvent()
    while Run.current is run:
        if listener.WaitForEvent(1, event) and not lldb.SBProcess.GetRestartedFromEvent(event):
            state = lldb.SBProcess.GetStateFromEvent(event)
            if state not in (lldb.eStateRunning, lldb.eStateStepping):
                run.end()


def _first_step(operand: str, context: Any) -> Step:
    # This refuses if there is no process.
    debugger = Lldb(context)
    if context.GetProcess().GetCoreFile().IsValid():
        raise Problem("a core dump cannot be stepped")
    thread, selected = LldbThread(context.GetThread()), context.GetFrame()
    if not operand and selected.IsSynthetic():
        operand = "".join(re.findall(r"^\[awaiter (\d+)", selected.name)) or "0"
    if operand:
        process = Process(debugger)
        frame = operands.suspended(operand, list(thread.activations()), process)
        return Step.of_suspended(frame, thread, process)
    if activation := next(thread.activations(selected.idx), None):
        return Step.of_running(activation, thread, thread.process())
    raise Problem("no coroutine is running here; use `next`, or name one")


def coro_next(operand: str, context: Any, result: Any) -> None:
    run, process = Run(context.GetTarget(), _first_step(operand, context)), context.GetProcess()
    run.start()
    debugger = context.GetTarget().GetDebugger()
    listener = lldb.SBListener("coro-next")
    if debugger.GetAsync():
        process.GetBroadcaster().AddListener(listener, lldb.SBProcess.eBroadcastBitStateChanged)
    debugger.GetCommandInterpreter().HandleCommand("process continue", context, result)
    if debugger.GetAsync() and result.Succeeded():
        Thread(target=_end_when_stopped, args=(run, listener), daemon=True).start()
    else:
        run.end()
