"""Decides which contexts are suspended fibers.

A context stays in memory after it has been resumed. Contexts whose stacks have the same bottom are
*rivals*: at most one of them is the fiber's present state.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from .. import scan
from .contexts import Context, all_contexts
from .endings import Endings
from .program import Base, Program
from .stacks import Stack, unwind
from .storage import Storage
from .threads import Threads

FREED, FINISHED = "this fiber's memory has been freed", "this fiber has finished"
STALE = "this context is stale: its fiber has been resumed since it was saved"
OVERWRITTEN = "this context does not fit its stack: its fiber has gone on, or the stack is damaged"


class Fiber(NamedTuple):
    stack: Stack
    # Why it is unconfirmed. It is suspended if there is no reason.
    doubts: tuple[str, ...]
    # Whether we would know if the program had given it up.
    is_tracked: bool

    @property
    def address(self) -> int:
        return self.stack.context.address


class Census:
    def __init__(self, program: Program) -> None:
        self.program, self.endings, self.threads = program, Endings(program), Threads(program)
        self.storage = Storage(program, self.threads)
        self.contexts = {context.address: context for context in all_contexts(program)}
        # For the address of each context that is not a fiber, the reason.
        self.refusals: dict[int, str] = {}
        groups = self._rivals()
        # For the address of each context that fits its stack, the bottom of that.
        self.bottoms = {s.context.address: at for at, rivals in groups.items() for s in rivals}
        self._uncertain = self._possibly_running(sorted(groups))
        self._pointed = self._look_for_pointers(groups)
        fibers = (fiber for rivals in groups.values() for fiber in self._settle(rivals))
        self.fibers = sorted(fibers, key=lambda fiber: fiber.address)

    def notes(self) -> list[str]:
        """About the process as a whole."""
        huge = (region for region in self.program.regions if len(region) > scan.LARGEST_REGION)
        notes = [f"the {len(r) >> 30} GiB at {r.start:#x} were not searched" for r in huge]
        return self.program.notes + notes

    def _rivals(self) -> dict[int, list[Stack]]:
        """By the bottoms of their stacks. This leaves out what is surely not suspended."""
        groups: dict[int, list[Stack]] = {}
        guesses = [context for context in self.contexts.values() if context.is_guess]
        # Any return address may be a guess, and unwinding from each would take quadratic time.
        likely = self.storage.pointed_to({c.address for c in guesses if c.is_on_stack})
        for context in list(self.contexts.values()):
            if context.is_guess and context.is_on_stack and context.address not in likely:
                del self.contexts[context.address]
            elif stack := self._whole_stack(context):
                groups.setdefault(stack.bottom.sp, []).append(stack)
        return groups

    def _whole_stack(self, context: Context) -> Stack | None:
        if any(map(self.storage.is_free, (context.address, context.registers["sp"]))):
            reason = FREED
        elif not (stack := unwind(context, self.program)) or (context.is_guess and not stack.base):
            reason = OVERWRITTEN
        elif runner := self.threads.running_on(stack):
            reason = f"this fiber is running, in thread {runner.number}; `bt` shows it there"
        elif stack.base == Base.THREAD and all(r.base == Base.THREAD for r in self.threads.runners):
            reason = "this is the stack of a thread that has ended"
        else:
            return stack
        self.refusals[context.address] = reason
        return None

    def _possibly_running(self, bottoms: list[int]) -> dict[int, int]:
        """A thread whose stack does not unwind may be on the nearest stack above it."""
        found, region_at = {}, self.storage.region_at
        for runner in (runner for runner in self.threads.runners if not runner.base):
            sp = runner.stack_pointers[0]
            index = bisect_left(bottoms, sp)
            if index < len(bottoms) and region_at(bottoms[index]) == region_at(sp):
                found[bottoms[index]] = runner.number
        return found

    def _look_for_pointers(self, groups: dict[int, list[Stack]]) -> set[int]:
        """A context on a stack can be resumed only through a pointer to it.

        Looking for those takes another pass over memory, so we do that only where it matters."""
        return self.storage.pointed_to(
            {
                stack.context.address
                for rivals in groups.values()
                for stack in rivals
                if stack.context.is_on_stack and (len(rivals) > 1 or _is_ruled(stack))
            }
        )

    def _settle(self, rivals: list[Stack]) -> list[Fiber]:
        chosen = self._choose(rivals)
        self.refusals |= {stack.context.address: STALE for stack in rivals}
        fibers = []
        for stack in chosen:
            ending = self.endings.of(stack)
            if ending.has_finished:
                self.refusals[stack.context.address] = FINISHED
                continue
            del self.refusals[stack.context.address]
            doubts = [ending.doubt, *self._doubts(stack, ending.is_tracked)]
            if len(chosen) > 1:
                doubts.append("several contexts fit one stack, and at most one of them is current")
            fibers.append(Fiber(stack, tuple(filter(None, doubts)), ending.is_tracked))
        return fibers

    def _choose(self, rivals: list[Stack]) -> list[Stack]:
        """Those that may be current."""
        if len(rivals) == 1:
            return rivals
        for last in filter(self.endings.is_boost_exit, rivals):
            if all(self._is_older(stack, last) for stack in rivals):
                return [last]
        left = [stack for stack in rivals if not stack.context.is_guess] or rivals
        held = [s for s in left if not s.context.is_on_stack or s.context.address in self._pointed]
        left = held or left
        # `getcontext` is followed by a switch, or by nothing that suspends.
        switched = [s for s in left if not self.program.may_call(s.context.pc, "getcontext")]
        copies = {(s.context.pc, *s.context.registers.values()): s for s in switched or left}
        return list(copies.values())

    def _is_older(self, stack: Stack, last: Stack) -> bool:
        """A new fiber with the same entry would have overwritten `last` at its first switch.

        But Boost starts a fiber with whatever was on the stack in its registers, so each switch may
        save a copy of a part of `last`. Such a copy is below the entry's true stack pointer."""
        entry, outermost = last.calls[-1], stack.calls[-1]
        is_same = outermost.site in (self.program.code.function_at(entry.site) or ())
        return is_same and (
            outermost.sp == entry.sp or outermost.sp < entry.sp and len(stack.calls) == 1
        )

    def _doubts(self, stack: Stack, is_tracked: bool) -> list[str]:
        context, doubts = stack.context, []
        if number := self._uncertain.get(stack.bottom.sp):
            doubts.append(f"thread {number} cannot be unwound, and may be running one of these")
        if context.is_guess:
            doubts.append("a call through a pointer may or may not have been a call of the switch")
        if context.is_on_stack and _is_ruled(stack) and context.address not in self._pointed:
            doubts.append("nothing points to a context, so it may be left over")
        if not is_tracked and self.storage.may_be_free(context.registers["sp"]):
            doubts.append("the allocator is not glibc's, so a stack may have been freed")
        if self.storage.may_be_cached(context.address):
            doubts.append("a context is in a small block that looks as if it had been freed")
        return doubts


def _is_ruled(stack: Stack) -> bool:
    return bool(stack.context.switch and not stack.context.switch.is_boost)
