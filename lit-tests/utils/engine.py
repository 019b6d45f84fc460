"""Runs a module, one with threads, or a component, on Wasmtime without exception handling.

Unlike wasi.py, it hands the program its own streams and environment, so it can serve as a build
system's emulator.
"""

import argparse
import ctypes
import itertools
import os
import sys
import threading
from pathlib import Path

import wasmtime
from wasmtime import _ffi, component

TRAPPED = 134
COMPONENT_VERSION = b"\x0d\x00\x01\x00"


class SharedMemory(wasmtime.SharedMemory):
    """The package's own class cannot be given to a linker, because it adds a pointer too many."""

    def _as_extern(self):
        kind = ctypes.c_ubyte(_ffi.WASMTIME_EXTERN_SHAREDMEMORY.value)
        return _ffi.wasmtime_extern_t(kind, _ffi.wasmtime_extern_union(sharedmemory=self.ptr()))


def new_store(engine, options):
    wasi = wasmtime.WasiConfig()
    wasi.argv = [options.module, *options.arguments]
    wasi.inherit_env(), wasi.inherit_stdin(), wasi.inherit_stdout(), wasi.inherit_stderr()
    for directory in options.dir:
        wasi.preopen_dir(directory, directory)
    store = wasmtime.Store(engine)
    store.set_wasi(wasi)
    return store


def end_process_unless_returning(function, *arguments):
    """A trap or an exit in any thread ends them all."""
    try:
        return function(*arguments)
    except wasmtime.ExitTrap as exit:
        os._exit(exit.code)
    except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(TRAPPED)


def run_component(engine, options):
    store, linker = new_store(engine, options), component.Linker(engine)
    linker.add_wasip2()
    instance = linker.instantiate(store, component.Component.from_file(engine, options.module))
    interface = instance.get_export_index(store, "wasi:cli/run@0.2.0")
    run = instance.get_func(store, instance.get_export_index(store, "run", interface))
    return int(end_process_unless_returning(run, store).tag != "ok")


def run_module(engine, options):
    """Each thread is an instance, and they share the memory that the module imports."""
    module = wasmtime.Module.from_file(engine, options.module)
    memories = [item for item in module.imports if isinstance(item.type, wasmtime.MemoryType)]
    shared = [(item, SharedMemory(engine, item.type)) for item in memories]
    ids = itertools.count(1)

    def call_in_new_instance(name, *arguments):
        store, linker = new_store(engine, options), wasmtime.Linker(engine)
        linker.define_wasi()
        number = wasmtime.ValType.i32()
        linker.define_func("wasi", "thread-spawn", wasmtime.FuncType([number], [number]), spawn)
        for item, memory in shared:
            linker.define(store, item.module, item.name, memory)
        export = linker.instantiate(store, module).exports(store)[name]
        end_process_unless_returning(export, store, *arguments)

    def spawn(argument):
        arguments = ("wasi_thread_start", next(ids), argument)
        threading.Thread(target=call_in_new_instance, args=arguments, daemon=True).start()
        return arguments[1]

    call_in_new_instance("_start")
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", action="append", default=[], help="one that the program may use")
    parser.add_argument("--exceptions", action="store_true", help="allow exception handling")
    parser.add_argument("module")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    config = wasmtime.Config()
    config.wasm_exceptions = options.exceptions
    config.shared_memory = True
    is_component = Path(options.module).read_bytes()[4:8] == COMPONENT_VERSION
    os._exit((run_component if is_component else run_module)(wasmtime.Engine(config), options))


if __name__ == "__main__":
    main()
