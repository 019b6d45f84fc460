; On wasm64 an address is 64 bits wide, and a label, a value and a selector are not.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>' -S %s | FileCheck %s
target triple = "wasm64-unknown-emscripten"

; CHECK: @__THREW__ = external thread_local global i64
; CHECK: @__threwValue = external thread_local global i32
; CHECK: call void @__wasm_setjmp(ptr %env, i32 1,
; CHECK: declare void @emscripten_longjmp(i64, i32)
; CHECK: "wasm-import-name"="invoke_vji"
define void @protect(ptr %env) {
  %result = call i32 @setjmp(ptr %env)
  call void @work(ptr %env, i32 %result)
  ret void
}

declare void @work(ptr, i32)
declare i32 @setjmp(ptr) returns_twice
