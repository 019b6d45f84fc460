"""Counts a module's sleeps in the host, on a clock that moves only during those."""

import struct
import sys

import wasmtime

store = wasmtime.Store()
wasi, linker, sleeps = wasmtime.WasiConfig(), wasmtime.Linker(store.engine), []
wasi.argv = sys.argv[1:]
store.set_wasi(wasi)
linker.define_wasi()
linker.allow_shadowing = True


def clock_time_get(caller, _clock, _precision, address):
    caller["memory"].write(caller, struct.pack("<Q", sum(sleeps)), address)
    return 0


def poll_oneoff(caller, subscriptions, _events, _count, written):
    sleeps.extend(
        struct.unpack("<Q", caller["memory"].read(caller, subscriptions + 24, subscriptions + 32))
    )
    caller["memory"].write(caller, bytes(4), written)
    return 0


module = wasmtime.Module.from_file(store.engine, sys.argv[1])
for item in module.imports:
    if own := {"clock_time_get": clock_time_get, "poll_oneoff": poll_oneoff}.get(item.name):
        linker.define_func(item.module, item.name, item.type, own, access_caller=True)
linker.instantiate(store, module).exports(store)["_start"](store)
print(len(sleeps), "sleeps in the host")
