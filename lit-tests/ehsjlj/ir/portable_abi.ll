; Objects that users have stored rely on these names and layouts. See docs/portable-abi.md.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc -filetype=obj %t.ll -o %t.o
; RUN: llvm-nm %t.o | FileCheck %s --check-prefix=SYMBOLS
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20"
target triple = "wasm32-unknown-wasi"

; SYMBOLS-DAG: W __wasmlower_portable_v1_lowered.catches
; SYMBOLS-DAG: W __wasmlower_portable_v1_lowered.odd "name"
; SYMBOLS-DAG: U __wasmlower_portable_v1_throw
@"odd \22name\22" = alias void (), ptr @catches

@first = external constant ptr
@second = external constant ptr

; CHECK: @wasmlower.clauses = {{.*}} [ptr inttoptr (i32 4 to ptr), ptr @first, ptr inttoptr (i32 3 to ptr), ptr @second, ptr null]

declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: define i32 @catches(
; CHECK: [[OUTER:%.*]] = load volatile i32, ptr addrspace(1) @__wasmlower_portable_v1_takers
; CHECK: or i32 [[OUTER]], 1
; CHECK: %exception = call ptr @__wasmlower_portable_v1_catch(ptr @wasmlower.clauses)
; CHECK: [[FIELD:%.*]] = getelementptr inbounds i8, ptr %exception, i32 4
; CHECK: load i32, ptr [[FIELD]]
; CHECK: store volatile i32 [[OUTER]], ptr addrspace(1) @__wasmlower_portable_v1_takers
; CHECK: call void @__wasmlower_portable_v1_pass_on(i32 [[OUTER]])
define i32 @catches() personality ptr @__gxx_personality_v0 {
  invoke void @__cxa_throw(ptr null, ptr @first, ptr null) to label %never unwind label %pad
never:
  unreachable
pad:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr @first filter [1 x ptr] [ptr @second]
  %selector = extractvalue { ptr, i32 } %thrown, 1
  ret i32 %selector
}

; CHECK-LABEL: define i32 @jumps(
; CHECK: or i32 {{.*}}, 2
; CHECK: [[SERIAL:%.*]] = add i32 %last_serial, 1
; CHECK: store ptr %setjmp.frame, ptr %buffer
; CHECK: [[LABEL:%.*]] = getelementptr inbounds i8, ptr %buffer, i32 4
; CHECK: store i32 1, ptr [[LABEL]]
; CHECK: [[NEXT:%.*]] = getelementptr inbounds i8, ptr [[LABEL]], i32 4
; CHECK: store i32 [[SERIAL]], ptr [[NEXT]]
; CHECK: call void @__wasmlower_portable_v1_longjmp(ptr %buffer, i32 7)
; CHECK: getelementptr inbounds i8, ptr %setjmp.frame, i32 1
; CHECK: load volatile i32, ptr addrspace(1) @__wasmlower_portable_v1_jump_serial
; CHECK: load volatile i32, ptr addrspace(1) @__wasmlower_portable_v1_jump_label
; CHECK: load volatile i32, ptr addrspace(1) @__wasmlower_portable_v1_jump_value
define i32 @jumps(ptr %buffer) {
  %result = call i32 @setjmp(ptr %buffer)
  call void @longjmp(ptr %buffer, i32 7)
  ret i32 %result
}
