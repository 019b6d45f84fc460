"""Prints a module of LLVM 22 for another version, or with `record` in 22's own marker."""

import re
import sys
from pathlib import Path

path, spelling = sys.argv[1:]
text = Path(path).read_text()
if spelling == "record":
    marker = r"call void @llvm.dbg.coroframe_entry\(metadata (.*), metadata (.*), metadata (.*)\)"
    marker += ", !dbg (.*)"
    text = re.sub(marker, r"#dbg_declare_value(\1, \2, \3, \4)", text)
elif int(spelling) < 22:
    text = re.sub(r"void (\(ptr, i1, \.\.\.\) )?@llvm.coro.end", r"i1 \1@llvm.coro.end", text)
print(text)
