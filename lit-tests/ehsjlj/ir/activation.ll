; A loop after setjmp crosses into JavaScript once, unless the code cannot leave its frame.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>' -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>' -S %s | FileCheck %s --check-prefix=PLAIN
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js>' -pass-remarks=wasm-lower -pass-remarks-missed=wasm-lower \
; RUN:   -disable-output %s 2>&1 | FileCheck %s --check-prefix=REMARK
target triple = "wasm32-unknown-emscripten"

; REMARK: one wrapper per activation guards 1 call(s) after setjmp
; REMARK: keeps one wrapper per call, because it allocates on the stack at run time
; PLAIN-NOT: .guarded

; CHECK-LABEL: define void @decode(
; CHECK:     call cc99 void @__invoke_void_ptr(ptr @decode.guarded,
; CHECK-NOT: @step
define void @decode() {
  %env = alloca [39 x i32]
  %result = call i32 @setjmp(ptr %env)
  br label %loop
loop:
  %more = call i1 @step(ptr null)
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @allocates(
; CHECK: call ptr @llvm.stacksave
; CHECK: call cc99 i1 @__invoke_i1_ptr(ptr @step,
; CHECK: call void @llvm.stackrestore
define void @allocates(ptr %env, i32 %size) {
  %result = call i32 @setjmp(ptr %env)
  br label %loop
loop:
  %buffer = alloca i8, i32 %size
  %more = call i1 @step(ptr %buffer)
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define internal void @decode.guarded(
; CHECK: call i1 @step(ptr null)

declare i1 @step(ptr)
declare i32 @setjmp(ptr) returns_twice
