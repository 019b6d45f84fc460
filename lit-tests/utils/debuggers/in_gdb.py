"""Runs inside gdb: prints what the caller of each probe shows for the expressions in $PROBES."""

import json
import os

import gdb

wanted = json.loads(os.environ["PROBES"])


def read(expression):
    try:
        value = gdb.parse_and_eval(expression)
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
            value = value.referenced_value()
        # gdb's name for a field that lies past the last piece of a location.
        if "<synthetic pointer>" in str(value):
            return None
        is_float = value.type.strip_typedefs().code == gdb.TYPE_CODE_FLT
        return float(value) if is_float else int(value)
    except gdb.error:
        return None


gdb.execute("break probe_at")
gdb.execute("run")
while gdb.selected_inferior().pid:
    line = str(read("line"))
    gdb.selected_frame().older().select()
    print("PROBE", json.dumps([line, {text: read(text) for text in wanted.get(line, [])}]))
    gdb.execute("continue")
