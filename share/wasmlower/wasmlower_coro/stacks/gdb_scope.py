"""The names of an expression, in gdb."""

from __future__ import annotations

import re
from itertools import count

import gdb

from ..debugger import Debugger, Object
from ..frames import RESUME
from ..gdb_basics import addresses_of, function_block, output
from .expressions import Names


class GdbScope:
    def __init__(self, debugger: Debugger) -> None:
        self.debugger, self._numbers = debugger, count()

    def spell(self, subject: Object) -> str:
        return self._hold(self.debugger.value_of(subject))

    def spell_static(self, name: str, function: int, scopes: list[str]) -> str | None:
        if not (block := _outermost_block(function)):
            return None
        own = [symbol for symbol in block if symbol.name == name]
        others = (gdb.lookup_symbol(scope + name, block.static_block)[0] for scope in scopes)
        for symbol in filter(None, [*own, *others]):
            if symbol.is_function:
                # By name, so that gdb still chooses among overloads.
                return None if self.is_local(name) else symbol.name.partition("(")[0]
            if symbol.is_variable or symbol.is_constant:
                if not symbol.needs_frame and symbol.addr_class != gdb.SYMBOL_LOC_OPTIMIZED_OUT:
                    return self._hold(symbol.value())
            elif not symbol.is_argument:
                return symbol.name
        return None

    def homes_of(self, name: str) -> list[str]:
        return re.findall(rf"(?m)^(.*)::{name}\b", output(f"info variables -q ::{name}$"))

    def ramp_may_declare(self, name: str, function: int) -> bool:
        resume = _outermost_block(function)
        symbol = RESUME.split(resume.function.linkage_name)[0] if resume and resume.function else ""
        blocks = filter(None, map(_outermost_block, addresses_of(f"'{symbol}'")))
        ramp = next((b for b in blocks if b.function and b.function.linkage_name == symbol), None)
        return not ramp or any(own.name.rpartition("::")[2] == name for own in ramp)

    def spell_global(self, name: str, function: int) -> str:
        return f"::{name}"

    def is_local(self, name: str) -> bool:
        try:
            block = gdb.selected_frame().block()
        except RuntimeError:
            return False
        symbol, is_member = gdb.lookup_symbol(name, block)
        return is_member or bool(symbol and (symbol.is_variable or symbol.is_argument))

    def text_of(self, expression: str, names: Names) -> str:
        return output(f"output ({names.bind(expression)})").rstrip("\n")

    def _hold(self, value: gdb.Value) -> str:
        # A convenience variable is a copy, but a pretty-printer or a method may need the address.
        name, address = f"_coro_{next(self._numbers)}", value.address
        gdb.set_convenience_variable(name, value if address is None else address)
        return f"${name}" if address is None else f"(*${name})"


def _outermost_block(address: int) -> gdb.Block | None:
    """That of the function there, and of none that has been inlined into it."""
    block = gdb.block_for_pc(address)
    while block and block.superblock and not block.superblock.is_static:
        block = block.superblock
    return function_block(block)
