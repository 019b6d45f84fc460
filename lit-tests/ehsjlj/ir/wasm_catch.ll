; Under `wasm`, a guarded call unwinds to a catch of the longjmp tag.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<wasm>' -S %s | FileCheck %s
target triple = "wasm32-unknown-emscripten"

; CHECK-LABEL: define void @protect(
; CHECK-SAME: personality ptr @__gxx_wasm_personality_v0
; CHECK:      invoke void @work()
; CHECK-NEXT:   unwind label %longjmp.dispatch
; CHECK:      longjmp.dispatch:
; CHECK-NEXT: catchswitch within none [label %longjmp.catch] unwind to caller
; CHECK:      catchpad
; CHECK-NEXT: call ptr @llvm.wasm.catch(i32 1)
; CHECK:      call i32 @__wasm_setjmp_test(
; CHECK:      call void @__wasm_longjmp(
define void @protect(ptr %env) {
  call void @before() nounwind
  %result = call i32 @setjmp(ptr %env)
  call void @work() nounwind
  ret void
}

; CHECK-LABEL: define void @fail(
; CHECK-NEXT: call void @__wasm_longjmp(ptr %env, i32 3)
define void @fail(ptr %env) {
  call void @longjmp(ptr %env, i32 3)
  unreachable
}

declare void @before() nounwind
declare void @work() nounwind
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
