"""A thread for lldb that has a fiber's registers.

lldb cannot change the registers of a core dump, and we will not change those of a live process. So
the thread belongs to a scripted process that reads the real one's memory. That is in a debugger of
its own, so that no stop hook runs and no IDE hears of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import lldb  # type: ignore[import-not-found]
from lldb.plugins import scripted_process  # type: ignore[import-not-found]

from ..debugger import Problem
from .inspector import Inspector
from .machine import WORD, Registers

# lldb sets these for whichever debugger last ran Python.
GLOBALS = ("debugger", "debugger_unique_id", "target", "process", "thread", "frame")
X86_PC, AARCH64_PC = 16, 32


class MirrorProcess(scripted_process.ScriptedProcess):  # type: ignore[misc]
    # lldb makes the instance, and can pass it only JSON.
    inspector: ClassVar[Inspector]
    registers: ClassVar[Registers]
    # Words that differ from the real process's, by address.
    patches: ClassVar[dict[int, int]]

    def __init__(self, context: Any, arguments: Any) -> None:
        super().__init__(context, arguments)
        self.threads = {1: MirrorThread(self, arguments)}

    def read_memory_at_address(self, address: int, size: int, error: Any) -> Any:
        read = self.inspector.debugger.read(address, size)
        content, data = (
            bytearray(read or self.inspector.read_constant(address, size)),
            lldb.SBData(),
        )
        for slot, word in self.patches.items():
            if address <= slot <= address + len(content) - WORD:
                content[slot - address : slot - address + WORD] = word.to_bytes(WORD, "little")
        if content:
            data.SetDataWithOwnership(error, bytes(content), lldb.eByteOrderLittle, WORD)
        else:
            error.SetErrorString(f"cannot read memory at {address:#x}")
        return data

    def is_alive(self) -> bool:
        return True

    def get_scripted_thread_plugin(self) -> str:
        return f"{__name__}.{MirrorThread.__name__}"


class MirrorThread(scripted_process.ScriptedThread):  # type: ignore[misc]
    def __init__(self, process: Any, arguments: Any) -> None:
        super().__init__(process, arguments)
        self.tid = 1

    def get_stop_reason(self) -> dict[str, Any]:
        return {"type": lldb.eStopReasonTrace, "data": {}}

    def get_register_info(self) -> dict[str, Any]:
        is_x86 = MirrorProcess.inspector.machine.is_x86
        roles = {"pc": "pc", "sp": "sp", "rbp": "fp", "x29": "fp", "x30": "ra"}
        spelling = {"pc": "rip", "sp": "rsp"} if is_x86 else {"x29": "fp", "x30": "lr"}
        registers = [
            {"name": spelling.get(name, name), "bitsize": 8 * WORD, "offset": WORD * index}
            | {"encoding": "uint", "format": "hex", "set": 0, "ehframe": number, "dwarf": number}
            | ({"generic": roles[name]} if name in roles else {})
            for index, (number, name) in enumerate(_registers().items())
        ]
        return {"sets": ["General Purpose Registers"], "registers": registers}

    def get_register_context(self) -> bytes:
        values = (MirrorProcess.registers.get(name, 0) for name in _registers().values())
        return b"".join(value.to_bytes(WORD, "little") for value in values)


def _registers() -> dict[int, str]:
    """Only those that were saved, so that lldb shows no value from another."""
    machine, saved = MirrorProcess.inspector.machine, MirrorProcess.registers
    names = machine.registers | {X86_PC if machine.is_x86 else AARCH64_PC: "pc"}
    return {number: name for number, name in names.items() if name in saved}


@contextmanager
def mirror_thread(
    inspector: Inspector, real: Any, entry: int, pc: int, registers: Registers
) -> Iterator[Any]:
    """The thread is at `entry`, the start of some function, and that returns to `pc`.

    Were it at `pc`, lldb would look at the instruction after the call, not at the call."""
    sp = registers["sp"] - inspector.machine.call_size
    MirrorProcess.inspector = inspector
    MirrorProcess.registers = registers | {"pc": entry, "sp": sp, "x30": pc}
    MirrorProcess.patches = {sp: pc} if inspector.machine.is_x86 else {}
    before = {name: getattr(lldb, name, None) for name in GLOBALS}
    debugger = lldb.SBDebugger.Create(False)
    try:
        debugger.SetAsync(False)
        debugger.HandleCommand(f"script import {__name__}")
        yield _launch(debugger, real).GetThreadAtIndex(0)
    finally:
        lldb.SBDebugger.Destroy(debugger)
        vars(lldb).update(before)


def _launch(debugger: Any, real: Any) -> Any:
    target = debugger.CreateTargetWithFileAndTargetTriple("", real.triple)
    for module in real.modules:
        target.AddModule(module)
    options, error = lldb.SBLaunchInfo(None), lldb.SBError()
    options.SetProcessPluginName("ScriptedProcess")
    options.SetScriptedProcessClassName(f"{__name__}.{MirrorProcess.__name__}")
    process = target.Launch(options, error)
    if error.Fail():
        raise Problem(f"lldb cannot show a fiber's variables: {error.GetCString()}")
    for section in (section for module in real.modules for section in module.sections):
        if (address := section.GetLoadAddress(real)) != lldb.LLDB_INVALID_ADDRESS:
            target.SetSectionLoadAddress(section, address)
    return process
