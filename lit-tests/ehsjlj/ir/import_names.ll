; Wrappers are imported under Emscripten's names, whether or not llc has LLVM's own flags.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>' %s -o %t.bc
; RUN: llc -filetype=obj %t.bc -o - | obj2yaml | FileCheck %s
; RUN: llc -filetype=obj -enable-emscripten-cxx-exceptions -enable-emscripten-sjlj %t.bc -o - \
; RUN:   | obj2yaml | FileCheck %s
target triple = "wasm32-unknown-emscripten"

; CHECK-DAG: Field: invoke_iij
; CHECK-DAG: Field: invoke_viii
; CHECK-DAG: Field: invoke_vii{{$}}
; CHECK-NOT: Field: __invoke
define void @protect(ptr %env) {
  %result = call i32 @setjmp(ptr %env)
  %small = call i8 @narrow(i16 1, i64 2)
  call void (ptr, i32, ...) @variadic(ptr null, i32 1, double 2.0)
  call void @pointers(ptr null, ptr null)
  ret void
}

declare i8 @narrow(i16, i64)
declare void @variadic(ptr, i32, ...)
declare void @pointers(ptr, ptr)
declare i32 @setjmp(ptr) returns_twice
