; A call through a pointer loses its guard only if nothing outside the module can supply the pointer.
; RUN: %opt -passes='called-value-propagation,wasm-lower-em-ehsjlj<portable>' -S %s | FileCheck %s
target triple = "wasm32-unknown-wasi"

@name = private constant [2 x i8] c"a\00"
@quiet = internal constant [2 x { ptr, ptr }] [{ ptr, ptr } { ptr @name, ptr @one }, { ptr, ptr } { ptr null, ptr @two }]
@mixed = internal constant [2 x ptr] [ptr @one, ptr @unknown]
@numbered = internal constant [2 x ptr] [ptr @one, ptr inttoptr (i32 5 to ptr)]
@replaceable = weak constant ptr @one
@exported = global ptr @one
@private = internal global ptr @one

declare void @unknown()

define internal void @one() {
  ret void
}

define internal void @two() {
  ret void
}

define void @switch_over() {
  store ptr @two, ptr @private
  ret void
}

; CHECK-LABEL: define void @known(
; CHECK-NOT: _unwinding
; CHECK: ret void
define void @known(i32 %index, i1 %which, ptr %flag) {
  %entry = getelementptr [2 x { ptr, ptr }], ptr @quiet, i32 0, i32 %index, i32 1
  %from_table = load ptr, ptr %entry
  call void %from_table()
  %chosen = select i1 %which, ptr %from_table, ptr @two
  call void %chosen()
  %from_variable = load ptr, ptr @private
  call void %from_variable()
  store i32 0, ptr %flag
  ret void
}

; CHECK-LABEL: define void @open(
; CHECK-COUNT-5: load volatile {{.*}}_unwinding
define void @open(ptr %parameter, ptr %flag) {
  call void %parameter()
  %a = load ptr, ptr getelementptr (ptr, ptr @mixed, i32 1)
  call void %a()
  %b = load ptr, ptr getelementptr (ptr, ptr @numbered, i32 1)
  call void %b()
  %c = load ptr, ptr @replaceable
  call void %c()
  %d = load ptr, ptr @exported
  call void %d()
  store i32 0, ptr %flag
  ret void
}
