; An unwind is a return with a junk result, so these attributes must go. They stay where nothing unwinds.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>' -S %s | FileCheck %s \
; RUN:   --implicit-check-not='{{noreturn|noundef|nonnull|dereferenceable|ptr returned|memory\(|allocsize| builtin}}'
;
; The optimiser does not put them back, and keeps each check.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>,default<O2>' -S %s | FileCheck %s --check-prefix=AGAIN
; AGAIN-LABEL: define {{.*}} @caller(
; AGAIN: call ptr @malloc
; AGAIN-NEXT: load volatile
; AGAIN: call ptr @_Znwm
; AGAIN-NEXT: load volatile
; AGAIN: call void @fail
; AGAIN: ret ptr null
target triple = "wasm32-unknown-wasi"

declare noundef ptr @malloc(i32) nounwind willreturn allocsize(0) memory(inaccessiblemem: readwrite)
declare noundef nonnull ptr @_Znwm(i32)
declare ptr @construct(ptr returned)
declare void @fail() noreturn

; CHECK: Function Attrs: {{.*}} memory(read)
; CHECK-NEXT: declare noundef i32 @pure(ptr)
declare noundef i32 @pure(ptr) nounwind willreturn memory(read)

define noundef nonnull ptr @caller(ptr %object) noreturn {
  %small = call noundef dereferenceable_or_null(4) ptr @malloc(i32 4) allocsize(0)
  %large = call noundef nonnull dereferenceable(8) ptr @_Znwm(i32 8) builtin
  %same = call ptr @construct(ptr returned %object)
  ; CHECK: call noundef i32 @pure(
  %value = call noundef i32 @pure(ptr %same)
  call void @fail() noreturn
  unreachable
}

; CHECK: attributes {{.*}} memory(read)
