"""The commands. Each takes an inspector and the text after its name, and returns what to print."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from textwrap import indent
from typing import Any

from ..commands import MOST_ADDRESSES, MOST_FRAMES
from ..commands import Command as DebuggerCommand
from ..debugger import Place, Problem
from ..groups import place_text
from ..table import shorten
from ..wording import count_of, noted
from .census import Census, Fiber
from .inspector import Inspector, Variables
from .lookup import context_of
from .program import Base, Program
from .rules import RULES, Rule
from .stacks import Call, state_of


def fiber_list(inspector: Callable[[], Inspector], arguments: str) -> list[str]:
    """Find all suspended fibers, and group them by backtrace.

    Usage: fiber-list [-all] [-full]
    A context that may be stale is listed as unconfirmed, and is not counted.
    With -all, it prints every address and every line of a group.
    With -full, it prints the variables of a group's first fiber."""
    options = set(arguments.split())
    if options - {"-all", "-full"}:
        raise Problem("usage: fiber-list [-all] [-full]")
    census, lines = Census(Program(inspector())), list[str]()
    for group in _groups(census):
        shown = group if "-all" in options else group[:MOST_ADDRESSES]
        addresses = [f"{fiber.address:#x}" for fiber in shown] + ["..."] * (len(shown) < len(group))
        lines.append(f"{count_of(len(group), _noun(group[0]))} at {', '.join(addresses)}:")
        most = None if "-all" in options else MOST_FRAMES
        lines += [*_backtrace(group[0], census.program, "-full" in options, most), ""]
    counted = [f for f in census.fibers if not f.doubts and f.stack.base != Base.THREAD]
    lines.append(f"{count_of(len(counted), 'suspended fiber')} in all")
    notes = []
    if unconfirmed := sum(bool(fiber.doubts) for fiber in census.fibers):
        notes.append(f"that leaves out {count_of(unconfirmed, 'unconfirmed context')}")
    for runner in census.threads.runners:
        if not runner.base:
            notes.append(
                f"thread {runner.number} cannot be unwound; a file or a rule may be missing"
            )
        elif runner.base != Base.THREAD:
            notes.append(f"thread {runner.number} is running a fiber, which `bt` shows")
    if not census.fibers and not census.program.rules:
        notes.append("fibers other than those of ucontext and Boost.Context need a `fiber-rule`")
    return lines + noted(notes + _caveats(counted) + census.notes())


def fiber_backtrace(inspector: Callable[[], Inspector], arguments: str) -> list[str]:
    """Print the stack of a suspended fiber.

    Usage: fiber-backtrace [-full] EXPR
    EXPR is an address from fiber-list, a ucontext_t, or an object that holds a fiber's context.
    With -full, it prints each frame's variables too."""
    expression = re.sub(r"^-full\b|\s-full$", "", arguments)
    if not expression.strip():
        raise Problem("usage: fiber-backtrace [-full] EXPR")
    program = Program(inspector())
    subject = program.debugger.evaluate(expression.strip())
    census = Census(program)
    address, field = context_of(subject, census)
    if address in census.refusals:
        raise Problem(census.refusals[address])
    fiber = next(fiber for fiber in census.fibers if fiber.address == address)
    notes = [f"this is the context that `{field}` points to"] if field else []
    lines = _backtrace(fiber, program, is_full=expression != arguments)
    return lines + noted(notes + _caveats([] if fiber.doubts else [fiber]))


def fiber_rule(_: Callable[[], Inspector], arguments: str) -> list[str]:
    """Say how a library switches between its fibers.

    Usage: fiber-rule SWITCH ENTRY [EXIT]
    SWITCH is the function that saves registers and changes stacks.
    ENTRY is the outermost function of each fiber.
    EXIT is the function in which a fiber ends, or `never`. Without it, fibers are unconfirmed."""
    try:
        words = shlex.split(arguments)
    except ValueError:
        words = []
    if len(words) not in (2, 3):
        raise Problem("usage: fiber-rule SWITCH ENTRY [EXIT]")
    RULES[words[0], words[1]] = Rule(words[0], words[1], words[2] if words[2:] else None)
    return []


Command = Callable[[Callable[[], Inspector], str], list[str]]
COMMANDS: dict[str, Command] = {
    "fiber-list": fiber_list,
    "fiber-backtrace": fiber_backtrace,
    "fiber-rule": fiber_rule,
}


def commands_with(inspector_of: Callable[[Any], Inspector]) -> dict[str, DebuggerCommand]:
    def adapt(command: Command) -> DebuggerCommand:
        @wraps(command)
        def run(debugger: Callable[[], Any], arguments: str) -> list[str]:
            return command(lambda: inspector_of(debugger()), arguments)

        return run

    return {name: adapt(command) for name, command in COMMANDS.items()}


def _groups(census: Census) -> list[list[Fiber]]:
    """The largest first, then the stacks of threads, and then what is unconfirmed."""
    groups: dict[tuple[object, ...], list[Fiber]] = {}
    for fiber in census.fibers:
        places = (place for call in fiber.stack.calls for place in _places(call, census.program))
        groups.setdefault((_noun(fiber), fiber.doubts, *places), []).append(fiber)
    return sorted(
        groups.values(),
        key=lambda group: (bool(group[0].doubts), group[0].stack.base == Base.THREAD, -len(group)),
    )


def _noun(fiber: Fiber) -> str:
    if fiber.doubts:
        return "unconfirmed context"
    if fiber.stack.base == Base.THREAD:
        return "thread stack"
    return "new fiber" if fiber.stack.context.is_new else "fiber"


def _backtrace(fiber: Fiber, program: Program, is_full: bool, most: int | None = None) -> list[str]:
    stack, lines, notes = fiber.stack, list[str](), list[str]()
    calls = _up_to_main(stack.calls, program)
    # The parameters of a function that has not started are not where debug info says.
    has_variables = is_full and not stack.context.is_new
    variables = _variables(calls[:most], program) if has_variables else {}
    frames = [
        (place, variables.get((index, depth)))
        for index, call in enumerate(calls)
        for depth, place in enumerate(_places(call, program))
    ]
    for number, (place, values) in enumerate(frames[:most]):
        lines.append(f"#{number} {_spell(place)}")
        lines += [indent(f"{name} = {text}", "    ") for name, text in values or []]
        if has_variables and values is None and place.line >= 0:
            notes.append(f"the debugger cannot show the variables of #{number}")
    if most and len(frames) > most:
        notes.append(f"there is more, which `fiber-backtrace {fiber.address:#x}` prints")
    if not frames:
        notes.append("no frame is left, because the fiber's function ended in a call of the switch")
    if stack.context.is_new and not fiber.doubts:
        notes.append("this fiber has not started")
    return lines + noted(notes + [f"unconfirmed: {doubt}" for doubt in fiber.doubts])


def _up_to_main(calls: list[Call], program: Program) -> list[Call]:
    functions = [program.code.places(call.site)[-1].function for call in calls]
    return calls[: functions.index("main") + 1] if "main" in functions else calls


def _variables(calls: list[Call], program: Program) -> dict[tuple[int, int], Variables]:
    """By call and by depth of inlining. Where the debugger unwinds otherwise, it starts again."""
    found: dict[tuple[int, int], Variables] = {}
    states, index = [state_of(call, program) for call in calls], 0
    while index < len(calls):
        first = index
        # A signal's handler was not called by the function that it interrupted.
        ends = (end for end in range(first + 1, len(calls)) if calls[end].is_interrupted)
        run = states[first : next(ends, None)]
        with closing(program.inspector.views(run)) as views:
            for state, view in zip(run, views, strict=False):
                if (view.pc, view.sp) != (state.pc, state.registers["sp"]):
                    break
                scopes = view.variables()
                if len(scopes) == len(program.code.places(calls[index].site)):
                    found |= {(index, depth): scope for depth, scope in enumerate(scopes)}
                index += 1
        index += index == first
    return found


def _places(call: Call, program: Program) -> list[Place]:
    """A function that has no name goes by its address."""
    places = program.code.places(call.site)
    return places if places[0].function else [places[0]._replace(function=f"{call.pc:#x}")]


def _spell(place: Place) -> str:
    if place.line < 0:
        return f"{shorten(place.function)} in {Path(place.file).name or '??'}"
    return place_text(place)


def _caveats(fibers: list[Fiber]) -> list[str]:
    if all(fiber.is_tracked for fiber in fibers):
        return []
    return ["a fiber that the program has given up looks suspended while its memory is allocated"]
