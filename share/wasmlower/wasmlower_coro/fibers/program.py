"""A stopped process, and what its code says about how it switches stacks."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from ..debugger import Problem
from . import names
from .code import Code
from .flow import Flow
from .inspector import Inspector
from .layout import Layout, layout_of
from .rules import RULES, Rule

GLIBC_SWITCHES = ("swapcontext", "getcontext", "setcontext")
BOOST_SWITCHES = ("jump_fcontext", "ontop_fcontext")
ESCAPE = re.compile(rb"\0(setcontext|_?longjmp|siglongjmp|__longjmp_chk)\0")


class Base(Enum):
    """What is beneath a stack's outermost call."""

    UCONTEXT = auto()
    BOOST = auto()
    # The entry of a rule.
    RULE = auto()
    THREAD = auto()


# The code to which a fiber's function returns. It has no symbol in a stripped library. It may start
# with a landing pad for indirect branches, or a `nop` in place of one.
X86_BASES = {
    # mov %rbx, %rsp
    Base.UCONTEXT: rb"(\xf3\x0f\x1e\xfa)?\x48\x89\xdc",
    # xor %rdi, %rdi; call _exit
    Base.BOOST: rb"(\xf3\x0f\x1e\xfa)?\x48\x31\xff\xe8",
}
AARCH64_BASES = {
    # mov x0, x19; cbnz x0, setcontext
    Base.UCONTEXT: rb"(?s)(.[\x20\x24]\x03\xd5)?\xe0\x03\x13\xaa...[\xb4\xb5]",
    # mov x0, #0; bl _exit
    Base.BOOST: rb"(?s)(.[\x20\x24]\x03\xd5)?\x00\x00\x80\xd2...[\x94-\x97]",
}


class Switch(NamedTuple):
    """Several functions, if they share a layout."""

    layout: Layout
    starts: set[int]
    is_boost: bool


class Program:
    def __init__(self, inspector: Inspector) -> None:
        self.inspector, self.debugger = inspector, inspector.debugger
        self.machine, self.code = inspector.machine, Code(inspector)
        self.memory = self.code.memory
        self.regions = self.debugger.writable_regions()
        if not self.regions:
            raise Problem("the debugger does not know what memory this process has; dump its core")
        self.rules, self.notes = list(RULES.values()), list[str]()
        wanted = [*GLIBC_SWITCHES, *BOOST_SWITCHES, *(rule.switch for rule in self.rules)]
        self.functions = {name: self.code.functions_named(name) for name in wanted}
        self.flow = Flow(self.code, set[int]().union(*self.functions.values()))
        self.switches = self._read_switches()
        self.base_at = cache(self._base_at)
        self.rule_entered_at = cache(self._rule_entered_at)

    def may_call(self, pc: int, switch: str) -> bool:
        """Whether the call that returns to `pc` is known to lead to that function."""
        callee = self.code.callee_before(pc)
        return callee is not None and bool(self.flow.reach(callee).starts & self.functions[switch])

    @cached_property
    def can_escape(self) -> bool:
        """Whether it may call a function that leaves a stack and saves no context."""
        sections = map(self.code.section_at, self.functions["setcontext"])
        libraries = {section.file for section in sections if section}
        strings = self.code.contents(".dynstr")
        is_static = not any(b"\0setcontext\0" in strings.get(file, b"") for file in libraries)
        return is_static or any(ESCAPE.search(strings[file]) for file in strings.keys() - libraries)

    def _base_at(self, pc: int) -> Base | None:
        """For a return address that was planted on a new stack."""
        if not self.code.section_at(pc) or self.code.callee_before(pc) is not None:
            return None
        data = self.code.read(pc, 8 if self.machine.is_x86 else 12)
        if self.machine.is_x86 and data[:1] == b"\xeb":
            # With a shadow stack, Boost plants a short jump to that code.
            data = self.code.read(pc + 2 + data[1], 8)
        patterns = X86_BASES if self.machine.is_x86 else AARCH64_BASES
        return next((base for base, code in patterns.items() if re.match(code, data)), None)

    def _rule_entered_at(self, address: int) -> Rule | None:
        """The rule whose entry is the function there."""
        for rule in self.rules:
            if names.is_called(self.code.places(address)[-1].function, rule.entry):
                return rule
        return None

    def _read_switches(self) -> list[Switch]:
        switches: list[Switch] = []
        for name, starts in self.functions.items():
            if not starts and any(rule.switch == name for rule in self.rules):
                self.notes.append(f"a rule names `{name}`, and there is no such function")
            for start in sorted(starts) if name not in GLIBC_SWITCHES else []:
                try:
                    layout = layout_of(name, start, self.code)
                except Problem as problem:
                    self.notes.append(f"{problem}, so its fibers may be missing")
                    continue
                is_boost = name in BOOST_SWITCHES
                same = [s for s in switches if (s.layout, s.is_boost) == (layout, is_boost)]
                switches += [] if same else [Switch(layout, set(), is_boost)]
                (same or switches)[-1].starts.add(start)
        for name in (rule.entry for rule in self.rules):
            if not self.inspector.functions_named(name):
                self.notes.append(f"a rule names `{name}`, and there is no such function")
        return switches
