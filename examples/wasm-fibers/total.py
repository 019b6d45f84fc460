"""Runs total.c on Wasmtime, and answers each question after the export has returned."""

import sys

import wasmtime

store = wasmtime.Store()
store.set_wasi(wasmtime.WasiConfig())
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
questions = []


def price(item):
    questions.append((wasm["wasmlower_suspend"](store), item))
    return 0


i32 = wasmtime.ValType.i32()
linker.define_func("shop", "price", wasmtime.FuncType([i32], [i32]), price)
wasm = linker.instantiate(store, wasmtime.Module.from_file(store.engine, sys.argv[1])).exports(
    store
)
wasm["_initialize"](store)

wasm["total"](store, 3)
while wasm["wasmlower_is_suspended"](store):
    call, item = questions.pop()
    wasm["wasmlower_resume_i32"](store, call, 100 * item)
print("total:", wasm["wasmlower_result_i32"](store))
