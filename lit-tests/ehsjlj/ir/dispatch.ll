; All calls and setjmps of a function share one dispatch, and a setjmp in a loop leaves it reducible.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>' -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<wasm>' -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>,print<cycles>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=CYCLES
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>,print<cycles>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=CYCLES
; RUN: %opt -passes='wasm-lower-em-ehsjlj<wasm>,print<cycles>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=CYCLES
target triple = "wasm32-unknown-emscripten"

; CHECK:     call void @__wasm_setjmp(ptr %first, i32 1, ptr %setjmp.frame)
; CHECK:     call void @__wasm_setjmp(ptr %second, i32 2, ptr %setjmp.frame)
; CHECK:     call i32 @__wasm_setjmp_test(
; CHECK-NOT: call i32 @__wasm_setjmp_test(
; CHECK-NOT: setjmp(ptr) #

; CYCLES-NOT: entries({{[^)]+ }}
; CYCLES:     entries(loop)
; CYCLES-NOT: entries({{[^)]+ }}
define void @two(ptr %first, ptr %second) {
entry:
  %a = call i32 @setjmp(ptr %first)
  %start = call i32 @step(i32 %a)
  br label %loop
loop:
  %value = phi i32 [ %start, %entry ], [ %next, %loop ]
  %before = call i32 @step(i32 %value)
  %b = call i32 @_setjmp(ptr %second)
  %sum = add i32 %before, %b
  %next = call i32 @step(i32 %sum)
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare i32 @step(i32)
declare i32 @setjmp(ptr) returns_twice
declare i32 @_setjmp(ptr) returns_twice
