"""Runs inside gdb: prints each number within the variables that each probe's caller shows."""

import contextlib
import itertools
import json

import gdb

NUMBERS = {gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_ENUM}
REFERENCES = {gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF}
MOST_PARTS = 64


def parts(name, value):
    """Yields each scalar with its path. Of a pointer, only whether it is null can be compared."""
    kind = value.type.strip_typedefs()
    if kind.code in REFERENCES and "." not in name:
        yield from parts(name, value.referenced_value())
    elif kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            if hasattr(field, "bitpos") and not field.artificial:
                label = name if field.is_base_class else f"{name}.{field.name}"
                yield from parts(label, value[field])
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        # Bytes are raw storage, which may hold an address.
        is_storage = str(kind.target().strip_typedefs()) == "unsigned char"
        for index in range(0 if is_storage else min(kind.range()[1] + 1, 4)):
            yield from parts(f"{name}[{index}]", value[index])
    elif value.is_optimized_out or "<synthetic pointer>" in value.format_string(raw=True):
        yield name, None
    elif kind.code == gdb.TYPE_CODE_PTR:
        yield name, int(value) != 0
    elif kind.code in NUMBERS or kind.code == gdb.TYPE_CODE_FLT:
        is_address = kind.code == gdb.TYPE_CODE_INT and int(value) >> 44 in (5, 7)
        yield name, "an address" if is_address else str(value)


def variables(frame, line):
    block, found = frame.block(), {}
    while block and not block.is_static:
        for symbol in block:
            is_declared = symbol.is_argument or (symbol.is_variable and symbol.line <= line)
            if is_declared and not symbol.name.startswith("__"):
                found.setdefault(symbol.name, symbol)
        block = None if block.function else block.superblock
    return found


def read(frame, line):
    values = {}
    for name, symbol in variables(frame, line).items():
        with contextlib.suppress(gdb.error):
            values.update(itertools.islice(parts(name, symbol.value(frame)), MOST_PARTS))
    return values


gdb.execute("set print thread-events off")
gdb.execute("break probe_at")
gdb.execute("run")
while gdb.selected_inferior().pid:
    line = int(gdb.parse_and_eval("line"))
    print("\nPROBE", json.dumps([line, read(gdb.selected_frame().older(), line)]))
    gdb.execute("continue")
