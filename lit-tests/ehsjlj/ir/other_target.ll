; A module for another target is left alone.
; RUN: opt -S %s > %t.before
; RUN: %opt -passes=wasm-lower-em-ehsjlj -S %s | diff %t.before -
target triple = "x86_64-unknown-linux-gnu"

define void @protect(ptr %env) {
  %result = call i32 @setjmp(ptr %env)
  call void @longjmp(ptr %env, i32 1)
  unreachable
}

declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
