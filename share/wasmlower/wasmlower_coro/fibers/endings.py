"""Whether a fiber whose stack is whole has finished all the same.

Most fibers end with a switch, after which they look suspended. Others end without writing
anything, so that an older context still fits their stack.
"""

from __future__ import annotations

from typing import NamedTuple

from ..debugger import Place
from .code import UNKNOWN
from .flow import Step
from .machine import WORD
from .names import is_called
from .program import Base, Program
from .rules import NEVER, Rule
from .stacks import Stack

BOOST_ENTRIES = ("boost::context::detail::fiber_entry", "boost::context::detail::context_entry")
BOOST_FIBER_EXITS = ("boost::fibers::context::terminate", "boost::fibers::context::suspend_with_cc")
# How much of a new stack must be zero for us to believe that nothing has run on it.
CLEAN_SIZE = 8192
# Of glibc's `__start_context`, at most.
START_CONTEXT_SIZE = 128
# Of the arguments that `makecontext` puts on the stack, at most.
ARGUMENTS_SIZE = 256
# Where a `ucontext_t` has the start of its stack, then flags, and then the size.
UC_STACK = 16
WITHOUT_DEBUG_INFO = "without debug info, a fiber's last switch looks like any other"


class Ending(NamedTuple):
    has_finished: bool = False
    # Why it may have.
    doubt: str = ""
    # Whether the library always runs a fiber to its end before it gives up the stack.
    is_tracked: bool = False


FINISHED = Ending(has_finished=True)


class Endings:
    def __init__(self, program: Program) -> None:
        self.program, self.code, self.flow = program, program.code, program.flow
        self._by_sites: dict[tuple[object, ...], Ending] = {}

    def of(self, stack: Stack) -> Ending:
        if stack.base == Base.UCONTEXT and self._has_returned(stack):
            return FINISHED
        if stack.context.is_new and not self._is_clean(stack):
            return Ending(doubt="a context is new and its stack is not, so it may have run already")
        is_ucontext, has_link = not stack.context.switch, bool(stack.bottom.registers.get("x19"))
        key = (stack.base, is_ucontext, has_link, *(call.site for call in stack.calls))
        if key not in self._by_sites:
            self._by_sites[key] = self._judge(stack, has_link)
        ending = self._by_sites[key]
        if ending == Ending() and not self._fits_base(stack):
            return Ending(doubt="a stack does not start as a fiber's does, so it may be left over")
        return ending

    def is_boost_exit(self, stack: Stack) -> bool:
        """Whether this is the last switch of a Boost fiber, after which its stack is released."""
        place = self.code.places(stack.context.pc - 1)[0]
        return self._may_be_boost_exit(stack) and _is_boost_entry(place) and place.line > 0

    def _may_be_boost_exit(self, stack: Stack) -> bool:
        is_outermost = stack.base == Base.BOOST and len(stack.calls) == 1
        return (
            is_outermost
            and not self.program.may_call(stack.context.pc, "jump_fcontext")
            and (not self._is_first_switch(stack))
        )

    def _is_first_switch(self, stack: Stack) -> bool:
        """For a call through a pointer. More than the end of the fiber follows its first switch."""
        is_indirect = self.code.callee_before(stack.context.pc) == UNKNOWN
        return is_indirect and Step.WORK in self.flow.next_steps(stack.context.pc)

    def _judge(self, stack: Stack, has_link: bool) -> Ending:
        places = [place for call in stack.calls for place in self.code.places(call.site)]
        rules = [
            r for r in self.program.rules if any(is_called(p.function, r.entry) for p in places)
        ]
        if stack.base == Base.RULE and not rules:
            rules += filter(None, [self.program.rule_entered_at(stack.bottom.pc)])
        if any(rule.exit and self._is_in(rule.exit, stack, places) for rule in rules):
            return FINISHED
        if not stack.base:
            return Ending(doubt="a backtrace ends early, at a function that has no unwind table")
        if stack.base == Base.BOOST and places and _is_boost_entry(places[-1]):
            return self._judge_boost(stack, places)
        if not stack.context.switch and (doubt := self._ucontext_doubt(stack, has_link)):
            return Ending(doubt=doubt)
        if stack.base == Base.THREAD:
            return Ending(is_tracked=True)
        if stack.base == Base.RULE:
            return Ending(doubt=self._rule_doubt(rules, places))
        if self._may_be_boost_exit(stack):
            return Ending(doubt=WITHOUT_DEBUG_INFO)
        if stack.base == Base.BOOST and places and "libboost_fiber" in places[-1].file:
            return Ending(is_tracked=True)
        is_nameless = stack.base == Base.BOOST and places and not places[-1].function
        if is_nameless and not any(p.function.startswith("boost::fibers::") for p in places):
            return Ending(doubt=WITHOUT_DEBUG_INFO)
        is_told = any(rule.exit for rule in rules)
        if not is_told and not stack.context.is_new and self._has_nothing_left(stack):
            return Ending(doubt="a fiber has nothing left to do, so its last switch may be its end")
        return Ending()

    def _judge_boost(self, stack: Stack, places: list[Place]) -> Ending:
        if self.is_boost_exit(stack) or any(
            self._is_in(f, stack, places) for f in BOOST_FIBER_EXITS
        ):
            return FINISHED
        is_coroutine = "boost::coroutines2::" in places[-1].function
        is_unclear = self._may_be_boost_exit(stack) and places[0].line <= 0
        if is_unclear or (is_coroutine and places[-1].line < 0):
            return Ending(doubt=WITHOUT_DEBUG_INFO)
        # Boost.Coroutine2 keeps a coroutine that has finished, suspended in a lambda of its own.
        user = next((p for p in places if not p.file.endswith("_fcontext.hpp")), places[0])
        if user.function.endswith("operator()"):
            if user.file.endswith("pull_control_block_cc.ipp"):
                return FINISHED
            if user.file.endswith("push_control_block_cc.ipp"):
                return Ending(
                    doubt="a `push_type` waits in the same function before and after it runs"
                )
        return Ending(is_tracked=True)

    def _ucontext_doubt(self, stack: Stack, has_link: bool) -> str:
        if not stack.context.is_new and self.program.may_call(stack.context.pc, "getcontext"):
            return "`getcontext` saved a context, and its fiber may have gone on since"
        if stack.base == Base.THREAD or not stack.calls:
            return ""
        if not stack.context.is_new and Step.LEAVE in self._next_steps(stack):
            return "a fiber may have been resumed, and then have left by a tail call of a switch"
        if self.program.machine.is_x86:
            return ""
        function = self.code.function_at(stack.calls[-1].site)
        if has_link and (not function or self.flow.can_return(function)):
            return "on AArch64, a fiber can return to its `uc_link` without a trace"
        if self.program.can_escape:
            return "on AArch64, a fiber can leave by `setcontext` or `longjmp` without a trace"
        return ""

    def _rule_doubt(self, rules: list[Rule], places: list[Place]) -> str:
        exits = [rule.exit for rule in rules if rule.exit]
        if not exits:
            return "a rule names no exit, so a fiber that has finished looks suspended"
        for name in (name for name in exits if name != NEVER):
            if not self.program.inspector.functions_named(name):
                return f"a rule names the exit `{name}`, and there is no such function"
            if all(place.line < 0 for place in places):
                return f"without debug info, a fiber may be in an inlined copy of `{name}`"
        return ""

    def _is_in(self, function: str, stack: Stack, places: list[Place]) -> bool:
        """A function that ends in a tail call is known only as what its caller called."""
        callees = (self.code.callee_before(call.pc) for call in stack.calls)
        called = [self.code.places(at)[-1] for at in callees if at and at != UNKNOWN]
        return any(is_called(place.function, function) for place in places + called)

    def _next_steps(self, stack: Stack) -> Step:
        """What the fiber can do when it is resumed, before it makes another call."""
        steps = Step.NOTHING
        for call in stack.calls:
            own = Step.WORK if call.is_interrupted else self.flow.next_steps(call.pc)
            steps |= own
            if Step.RETURN not in own:
                break
        return steps

    def _has_nothing_left(self, stack: Stack) -> bool:
        return Step.WORK not in self._next_steps(stack)

    def _fits_base(self, stack: Stack) -> bool:
        """Whether the outermost function has the place and the registers that a fiber starts with.

        If not, a later fiber has written a copy of the base's address over a return address."""
        if stack.base == Base.UCONTEXT and not stack.context.switch:
            start, _, size = self.program.memory.words(stack.context.address + UC_STACK, 3)
            if start < stack.bottom.sp < start + size - ARGUMENTS_SIZE:
                return False
        function = self.code.function_at(stack.calls[-1].site) if stack.calls else None
        # A function that cannot return need not save its caller's registers.
        if stack.base == Base.RULE or not function or not self.flow.can_return(function):
            return True
        registers, is_x86 = stack.bottom.registers, self.program.machine.is_x86
        if stack.base == Base.BOOST:
            entry = self.code.function_at(registers.get("rbx", 0))
            return bool(entry and self.flow.may_lead_to(entry.start, function))
        if is_x86:
            return 0 <= registers.get("rbx", 0) - stack.bottom.sp < ARGUMENTS_SIZE
        return registers.get("x29") == 0

    def _has_returned(self, stack: Stack) -> bool:
        """On x86, glibc then calls `setcontext`, with the stack pointer that it left in `rbx`."""
        pushed = self.program.memory.word(stack.bottom.registers.get("rbx", 0) - WORD)
        return 0 < pushed - stack.bottom.pc < START_CONTEXT_SIZE

    def _is_clean(self, stack: Stack) -> bool:
        memory, sp = self.program.memory, stack.calls[0].sp
        start = max(sp - CLEAN_SIZE, memory.word(stack.context.address + UC_STACK))
        return start < sp and memory.read(start, sp - start) == bytes(sp - start)


def _is_boost_entry(place: Place) -> bool:
    # gdb leaves out the namespaces of a function that gcc has made local.
    return any(is_called(place.function, name.rpartition("::")[2]) for name in BOOST_ENTRIES)
