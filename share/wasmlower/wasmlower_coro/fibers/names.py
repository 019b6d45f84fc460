"""Function names, which each debugger spells in its own way."""

from __future__ import annotations

import re

# Their brackets do not pair, and their spaces do not follow a return type.
OPERATOR = re.compile(r"\boperator ?(\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?| [\w ]+)")
SUFFIX = re.compile(r"( \[clone [^]]*\]| \(\.[\w.]+\)| const| volatile| &&?)+$")


def plain(function: str) -> str:
    """Without the return type, the parameters, and the suffix of a compiler's copy."""
    name = SUFFIX.sub("", function)
    if re.fullmatch(r"\w+[.@].*", name):
        return re.split("[.@]", name)[0]
    masked = OPERATOR.sub(lambda match: "_" * len(match[0]), name)
    depth, start, parameters = 0, 0, len(name)
    for index, character in enumerate(masked):
        if depth == 0 and character == "(":
            parameters = index
        elif depth == 0 and character == " " and not masked.startswith(" const", index):
            start = index + 1
        depth += (character in "<({[") - (character in ">)}]")
    return name[start : parameters if masked.endswith(")") else None].removeprefix("::") or function


def is_called(function: str, wanted: str) -> bool:
    """`wanted` may leave out namespaces and template arguments."""
    bare, count = re.sub(r"\[abi:\w+\]", "", function), 1
    while count:
        bare, count = re.subn("<[^<>]*>", "", bare)
    return any(name == wanted or name.endswith(f"::{wanted}") for name in (function, bare))
