; A call has no wrapper if no setjmp reaches it, or if its callee provably cannot unwind.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>' -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>' -S %s | FileCheck %s --check-prefix=PLAIN
target triple = "wasm32-unknown-emscripten"

; CHECK-LABEL: define void @jumps_back(
; CHECK:      call void @unknown()
; CHECK:      call void @__wasm_setjmp(
; CHECK:      call void @calls_a_leaf()
; CHECK:      call cc99 void @__invoke_void(ptr @interposable)
; PLAIN-LABEL: define void @jumps_back(
; PLAIN:      @__invoke_void(ptr @unknown)
; PLAIN:      @__invoke_void(ptr @calls_a_leaf)
; PLAIN:      @__invoke_void(ptr @interposable)
define void @jumps_back(ptr %env) {
  call void @unknown()
  %result = call i32 @setjmp(ptr %env)
  call void @calls_a_leaf()
  call void @interposable()
  ret void
}

; CHECK-LABEL: define i32 @nothing_jumps(
; CHECK-NEXT: call void @leaf()
; CHECK-NEXT: ret i32 0
define i32 @nothing_jumps(ptr %env) {
  %result = call i32 @setjmp(ptr %env)
  call void @leaf()
  ret i32 %result
}

define void @leaf() {
  ret void
}

define void @calls_a_leaf() {
  call void @leaf()
  ret void
}

define weak void @interposable() {
  ret void
}

declare void @unknown()
declare i32 @setjmp(ptr) returns_twice
