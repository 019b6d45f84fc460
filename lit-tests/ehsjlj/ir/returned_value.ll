; A result computed in the outlined part reaches the caller. This runs on every LLVM.
; REQUIRES: emscripten
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>' -S %s -o %t.ll
; RUN: FileCheck %s --input-file %t.ll
; RUN: llc -filetype=obj %t.ll -o %t.o
; RUN: %emlink %t.o -o %t.js
; RUN: %node %t.js | FileCheck %s --check-prefix=PRINTS --match-full-lines
target triple = "wasm32-unknown-emscripten"

@format = constant [7 x i8] c"%d %d\0A\00"

; CHECK: define internal {{.*}} @count_to.guarded(
; PRINTS: 30 105
define i32 @count_to(i32 %limit, i32 %fails_at) {
entry:
  %env = alloca [39 x i32], align 16
  %code = call i32 @setjmp(ptr %env)
  %first = icmp eq i32 %code, 0
  br i1 %first, label %loop, label %failed
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = call i32 @step(ptr %env, i32 %count, i32 %fails_at)
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %tens = mul i32 %next, 10
  ret i32 %tens
failed:
  %error = add i32 %code, 100
  ret i32 %error
}

define i32 @step(ptr %env, i32 %count, i32 %fails_at) {
  %fails = icmp eq i32 %count, %fails_at
  br i1 %fails, label %jump, label %advance
jump:
  call void @longjmp(ptr %env, i32 %count)
  unreachable
advance:
  %next = add i32 %count, 1
  ret i32 %next
}

define i32 @main(i32 %argc, ptr %argv) {
  %finished = call i32 @count_to(i32 3, i32 9)
  %failed = call i32 @count_to(i32 9, i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %finished, i32 %failed)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
