"""Where control can go from an instruction. That tells a stack from its leftovers."""

from __future__ import annotations

import re
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

from .code import UNKNOWN, Code, Instruction

CALL = re.compile(r"callq?|blr?(a[ab]z?)?")
JUMP = re.compile(r"jmpq?|b|br(a[ab]z?)?")
BRANCH = re.compile(r"j\w+|b\.\w+|[ct]bn?z")
RETURN = re.compile(r"ret(q|a[ab])?")
TRAP = re.compile(r"ud[12f]\w*|hlt|int3|brk")
FATAL = re.compile(r"abort|__assert_fail|__stack_chk_fail|std::terminate")
# These reach their targets by a return.
THUNK = re.compile(r"__x86_indirect_thunk|__llvm_retpoline")
X86_READS = re.compile(r"cmp[bwlq]?|test[bwlq]?|nop\w*")


class Step(Flag):
    """What a function may do next."""

    NOTHING = 0
    # It calls, loops, or writes outside its own frame.
    WORK = auto()
    RETURN = auto()
    # It jumps to a switch, so that it leaves no return address on the stack.
    LEAVE = auto()


class Reach(NamedTuple):
    """The functions that can be on the stack in place of one that was called."""

    starts: frozenset[int]
    # Whether a jump through a pointer may add any other.
    is_open: bool


class Flow:
    def __init__(self, code: Code, switches: set[int]) -> None:
        self.code, self.switches = code, switches
        self.reach = cache(self._reach)
        self.may_lead_to = cache(self._may_lead_to)
        self.next_steps = cache(self._next_steps)
        self.can_return = cache(self._can_return)
        self._jumps_out = cache(self._find_jumps_out)

    def _may_lead_to(self, callee: int, function: range) -> bool:
        """Whether a call of `callee` can be the one that runs `function`."""
        if callee in (UNKNOWN, function.start):
            return True
        reach = self.reach(callee)
        if reach.is_open or function.start in reach.starts:
            return True
        # Only an exception may lead to the part of a function that was moved away as cold.
        name = self._name_at(function.start)
        return bool(name) and any(self._name_at(start) == name for start in reach.starts)

    def _reach(self, callee: int) -> Reach:
        starts, pending, is_open = set[int](), [callee], False
        while pending:
            address = pending.pop()
            function = None if address in self.switches else self.code.function_at(address)
            start = function.start if function else address
            if start not in starts:
                starts.add(start)
                if function and not THUNK.match(self._name_at(start)):
                    pending += self._jumps_out(function)
                else:
                    is_open |= address not in self.switches
        return Reach(frozenset(starts), is_open)

    def _find_jumps_out(self, function: range) -> set[int]:
        jumps = (i for i in self.code.instructions(function) if _is_jump_or_branch(i))
        return {self.code.behind_stub(at) for at in map(target_of, jumps) if at not in function}

    def _can_return(self, function: range) -> bool:
        has_return = any(RETURN.fullmatch(i.mnemonic) for i in self.code.instructions(function))
        return has_return or bool(self._jumps_out(function))

    def _next_steps(self, pc: int) -> Step:
        """What can happen after a call has returned to `pc`, up to the next call."""
        function = self.code.function_at(pc - 1)
        if not function:
            return Step.WORK
        instructions = self.code.instructions(function)
        index_of = {instruction.address: index for index, instruction in enumerate(instructions)}
        steps, seen, pending = Step.NOTHING, set[int](), [index_of.get(pc, len(instructions))]
        while pending:
            index = pending.pop()
            if index in seen or index == len(instructions):
                continue
            seen.add(index)
            instruction = instructions[index]
            mnemonic, target = instruction.mnemonic, target_of(instruction)
            if RETURN.fullmatch(mnemonic):
                steps |= Step.RETURN
            elif CALL.fullmatch(mnemonic):
                steps |= Step.NOTHING if self._is_fatal(target) else Step.WORK
            elif _is_jump_or_branch(instruction):
                if target in index_of:
                    pending.append(index_of[target])
                    steps |= Step.WORK if target == instruction.address else Step.NOTHING
                elif self.reach(self.code.behind_stub(target)).starts & self.switches:
                    steps |= Step.WORK | Step.LEAVE
                else:
                    steps |= Step.WORK | Step.RETURN
                pending += [] if JUMP.fullmatch(mnemonic) else [index + 1]
            elif not TRAP.fullmatch(mnemonic):
                steps |= Step.WORK if self._writes_outside(instruction) else Step.NOTHING
                pending.append(index + 1)
        return steps

    def _writes_outside(self, instruction: Instruction) -> bool:
        _, mnemonic, operands = instruction
        if self.code.machine.is_x86:
            last = operands[-1] if operands else ""
            is_memory = "(" in last or ":" in last
            return is_memory and "(%rsp" not in last and not X86_READS.fullmatch(mnemonic)
        return mnemonic.startswith("st") and not any("[sp" in operand for operand in operands)

    def _is_fatal(self, callee: int) -> bool:
        # The stub of a function that has never been called does not lead to it yet.
        symbol = self.code.inspector.symbol_around(callee) if callee != UNKNOWN else None
        return bool(symbol and FATAL.fullmatch(re.split("[@(]", symbol.name)[0]))

    def _name_at(self, address: int) -> str:
        return self.code.places(address)[-1].function if address != UNKNOWN else ""


def target_of(instruction: Instruction) -> int:
    last = instruction.operands[-1] if instruction.operands else ""
    return int(last, 16) if re.fullmatch("0x[0-9a-f]+", last) else UNKNOWN


def _is_jump_or_branch(instruction: Instruction) -> bool:
    return bool(JUMP.fullmatch(instruction.mnemonic) or BRANCH.fullmatch(instruction.mnemonic))
