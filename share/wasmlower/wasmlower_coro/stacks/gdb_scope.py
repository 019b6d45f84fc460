"""The names of an expression, in gdb."""

from __future__ import annotations

from itertools import count

import gdb

from ..debugger import Debugger, Object
from ..gdb_basics import output
from .expressions import Names
from .gdb_calls import function_block


class GdbScope:
    def __init__(self, debugger: Debugger) -> None:
        self.debugger, self._numbers = debugger, count()

    def spell(self, subject: Object) -> str:
        return self._hold(self.debugger.value_of(subject))

    def spell_static(self, name: str, function: int, scopes: list[str]) -> str | None:
        block = gdb.block_for_pc(function)
        while block and block.superblock and not block.superblock.is_static:
            block = block.superblock
        if not (block := function_block(block)):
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
