"""`coro-next` in gdb."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, takewhile

import gdb

from ..debugger import Activation, Problem
from ..frames import Process
from ..gdb_basics import addresses_of, as_cxx, frames_from, function_block, in_att_syntax, output
from ..in_gdb import Gdb
from . import operands
from .gdb_calls import (
    QuickGdb,
    activation_of,
    calls_of_process,
    calls_of_thread,
    first_argument,
    marks_of,
)
from .stepping import Call, Code, Row, Running, Step, Stop


class GdbThread:
    """The selected one."""

    def __init__(self) -> None:
        self.pc = gdb.newest_frame().pc()
        self._frames: dict[Activation, gdb.Frame] = {}

    def call(self) -> Call:
        return _call_of(gdb.newest_frame())

    def first_argument(self) -> int | None:
        return first_argument(gdb.newest_frame())

    def instruction_at(self, address: int) -> tuple[str, int]:
        architecture = gdb.newest_frame().architecture()
        with in_att_syntax(architecture):
            (found,) = architecture.disassemble(address)
        return str(found["asm"]), int(str(found["length"]))

    def activations(self, start: gdb.Frame | None = None) -> Iterator[Activation]:
        for frame in frames_from(start or gdb.newest_frame()):
            if activation := activation_of(frame):
                self._frames[activation] = frame
                yield activation

    def running(self, activation: Activation) -> Running:
        frame = self._frames[activation]
        block, caller = function_block(frame.block()), _caller_of(frame)
        assert block
        return Running(activation, _call_of(frame), _code_of(block), caller.pc() if caller else 0)

    def copies_of(self, function: int) -> list[Code]:
        own = _functions_at(function)[-1]
        code, name = _code_of(own), _linkage_name(own)
        # gdb 13 finds copies by the function's symbol, and later releases only by its lines.
        file = own.function.symtab.fullname() if own.function else ""
        lines = sorted({row.line for row in code.rows} - {0})
        found = (addresses_of(spec) for spec in [f"'{name}'", *(f"'{file}':{n}" for n in lines)])
        blocks = [block for address in chain(*found) for block in _functions_at(address)[:-1]]
        copies = {(b.start, b.end): b for b in blocks if _linkage_name(b) == name}
        return [code, *map(_code_of, copies.values())]

    def process(self) -> Process:
        return Process(QuickGdb(calls_of_process()), walks_heap=False)


def _caller_of(frame: gdb.Frame) -> gdb.Frame | None:
    """The frame that is returned to, which is none that gdb has made up for a tail call."""
    frames = frames_from(frame)
    next((own for own in frames if own.type() != gdb.INLINE_FRAME), None)
    return next((other for other in frames if other.type() != gdb.TAILCALL_FRAME), None)


def _call_of(frame: gdb.Frame) -> Call:
    caller = _caller_of(frame)
    return Call(gdb.selected_thread().global_num, int(caller.read_register("sp")) if caller else 0)


def _linkage_name(block: gdb.Block) -> str:
    return block.function.linkage_name if block.function else ""


def _functions_at(address: int) -> list[gdb.Block]:
    """Innermost first. All but the last have been inlined."""
    blocks, block = [], function_block(gdb.block_for_pc(address))
    while block:
        blocks.append(block)
        block = function_block(block.superblock)
    return blocks


def _code_of(block: gdb.Block) -> Code:
    tables: dict[str, gdb.Symtab] = {}

    @cache
    def statements(file: str, line: int) -> set[int]:
        return {entry.pc for entry in tables[file].linetable().line(line) or []}

    def is_own(other: gdb.Block) -> bool:
        return (other.start, other.end, _linkage_name(other)) == identity

    identity = block.start, block.end, _linkage_name(block)
    rows, address = list[Row](), block.start
    while address < block.end:
        place, functions = gdb.find_pc_line(address), _functions_at(address)
        depth = next((depth for depth, other in enumerate(functions) if is_own(other)), None)
        if place.symtab and depth is not None:
            tables[place.symtab.filename] = place.symtab
            # The symbol of an inlined function has the line of its call.
            callee = functions[depth - 1].function if depth else None
            is_statement = address in statements(place.symtab.filename, place.line)
            rows.append(Row(address, (callee or place).line, bool(callee), is_statement))
        address = max(place.last or 0, address) + 1
    is_inlined = function_block(block.superblock) is not None
    heading = next((symbol.line for symbol in block if symbol.name == "__coro_frame"), 0)
    return Code(
        None if is_inlined else block.start, heading or gdb.find_pc_line(block.start).line, rows
    )


class Run:
    """Lets the program run until a step stops it, or something else does."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.stop: Stop | None = None
        self.has_header_changed = False
        # Whether it has stopped in an inlined copy, which is yet to be looked at.
        self.is_in_copy = False

    def go(self) -> Stop | None:
        with ExitStack() as cleanup:
            for address in self.step.breakpoints:
                cleanup.callback(_delete, LineBreakpoint(self, address))
            if self.step.frame:
                self._watch_header(self.step.frame.address, cleanup)
            is_users_stop = _continue()
            while self.is_in_copy and not self.stop and not self.has_header_changed:
                self.is_in_copy = False
                _reveal_inlined_frames()
                self.stop = self.step.at_breakpoint(GdbThread())
                if self.stop or is_users_stop:
                    break
                is_users_stop = _continue()
        if self.has_header_changed and not self.stop:
            with as_cxx():
                return self.step.at_watchpoint(GdbThread())
        return self.stop

    def _watch_header(self, address: int, cleanup: ExitStack) -> None:
        with as_cxx():
            watchpoint = HeaderWatchpoint(self, address)
        cleanup.callback(_delete, watchpoint)
        # Otherwise gdb would run the program an instruction at a time.
        if watchpoint.type != gdb.BP_HARDWARE_WATCHPOINT:
            raise Problem("coro-next needs a hardware watchpoint, and none is available")


class LineBreakpoint(gdb.Breakpoint):
    def __init__(self, run: Run, address: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.run, self.silent = run, True

    def stop(self) -> bool:
        if gdb.newest_frame().pc() in self.run.step.inlined_lines:
            self.run.is_in_copy = True
            return True
        self.run.stop = self.run.stop or self.run.step.at_breakpoint(GdbThread())
        return self.run.stop is not None


class HeaderWatchpoint(gdb.Breakpoint):
    def __init__(self, run: Run, address: int) -> None:
        super().__init__(f"*(void **){address:#x}@2", gdb.BP_WATCHPOINT, gdb.WP_WRITE, True)
        self.run, self.silent = run, True

    def stop(self) -> bool:
        self.run.has_header_changed = True
        return True


def _reveal_inlined_frames() -> None:
    """gdb hides those that start at the pc, until a `step`, which then executes nothing."""
    frames = frames_from(gdb.newest_frame())
    shown = 1 + len(list(takewhile(lambda frame: frame.type() == gdb.INLINE_FRAME, frames)))
    for _ in _functions_at(gdb.newest_frame().pc())[shown:]:
        with gdb.with_parameter("suppress-cli-notifications", True):
            output("step")


def _continue() -> bool:
    """Whether the program has stopped for a breakpoint of the user's, perhaps beside ours."""
    visible = (other for other in gdb.breakpoints() if other.visible)
    before = [(b, _stops_of(b), {place.address for place in b.locations}) for b in visible]
    with ExitStack() as cleanup:
        events = list[gdb.StopEvent]()
        gdb.events.stop.connect(record := events.append)
        cleanup.callback(gdb.events.stop.disconnect, record)
        gdb.execute("continue")
    # In non-stop mode, gdb does not select the thread that has stopped.
    if events and (thread := events[-1].inferior_thread):
        thread.switch()
    return bool(gdb.selected_thread()) and any(
        gdb.newest_frame().pc() in addresses and _stops_of(breakpoint) != stops
        for breakpoint, stops, addresses in before
    )


def _stops_of(breakpoint: gdb.Breakpoint) -> int | None:
    """An ignored hit moves from one count to the other, and a temporary breakpoint is deleted."""
    return breakpoint.hit_count + breakpoint.ignore_count if breakpoint.is_valid() else None


def _delete(breakpoint: gdb.Breakpoint) -> None:
    if breakpoint.is_valid():
        breakpoint.delete()


def _first_step(operand: str) -> Step:
    # This refuses if there is no process.
    debugger = Gdb()
    connection = gdb.selected_inferior().connection
    if connection and connection.type == "core":
        raise Problem("a core dump cannot be stepped")
    thread = GdbThread()
    if operand:
        process = Process(debugger)
        frame = operands.suspended(operand, calls_of_thread(), process)
        return Step.of_suspended(frame, thread, process)
    if activation := next(thread.activations(gdb.selected_frame()), None):
        return Step.of_running(activation, thread, thread.process())
    raise Problem("no coroutine is running here; use `next`, or name one")


def coro_next(operand: str) -> None:
    with as_cxx():
        stop = Stop(sequel=_first_step(operand))
    while stop.sequel:
        # Without a stop of ours, gdb has said why the program has stopped.
        if not (found := Run(stop.sequel).go()):
            return
        stop = found
        if stop.message:
            gdb.write(f"{stop.message}\n")
    _select_coroutine(stop)
    gdb.execute("frame")


def _select_coroutine(stop: Stop) -> None:
    """A line may start with code that has been inlined into it."""
    for frame in frames_from(gdb.newest_frame()):
        is_inlined = frame.type() == gdb.INLINE_FRAME
        if marks_of(frame) and not (is_inlined and stop.is_in_call):
            return frame.select()
        if not is_inlined:
            return
