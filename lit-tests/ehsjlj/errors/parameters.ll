; RUN: rm -f %t.bc
; RUN: not %opt -passes='wasm-lower-em-ehsjlj<js;fast>' %s -o %t.bc 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; RUN: not test -e %t.bc
; UNKNOWN: error: {{.*}}parameters.ll: wasm-lower-em-ehsjlj: unknown parameter `fast`; use js, wasm,

; RUN: not %opt -passes='wasm-lower-em-ehsjlj<js;wasm>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=TWO
; TWO: `js` cannot be combined with `wasm`; remove one of them

; RUN: not %opt -passes=wasm-lower-em-ehsjlj -wasmlower-unwind=yes -disable-output %s 2>&1 | FileCheck %s --check-prefix=OPTION
; OPTION: unknown value `yes` for -wasmlower-unwind; use auto, js, wasm

; RUN: not %opt -passes='wasm-lower-em-ehsjlj<wasm>' -enable-emscripten-cxx-exceptions -disable-output %s 2>&1 | FileCheck %s --check-prefix=MIXED
; MIXED: Wasm setjmp cannot be combined with -enable-emscripten-cxx-exceptions; use -fwasm-exceptions
target triple = "wasm32-unknown-emscripten"
