; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>' -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable;plain>' -S %s | FileCheck %s --check-prefix=PLAIN
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>' -pass-remarks=wasm-lower -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; REMARK: 1 call(s) are checked, and 1 in tail position need not be
target triple = "wasm32-unknown-wasi"

declare i32 @unknown() nounwind
declare void @fail() noreturn
declare i32 @__gxx_personality_v0(...)
declare void @__clang_call_terminate(ptr) noreturn nounwind

define i32 @leaf() {
  ret i32 1
}

; CHECK-LABEL: define i32 @tail(
; CHECK-NEXT: call i32 @leaf()
; CHECK-NEXT: call i32 @unknown()
; CHECK-NEXT: load volatile {{.*}}_unwinding
; CHECK-NOT: load
; CHECK: unwind.leave:
; CHECK-NEXT: ret i32 0
; PLAIN-LABEL: define i32 @tail(
; PLAIN-COUNT-3: load volatile {{.*}}_unwinding
define i32 @tail() {
  %never = call i32 @leaf()
  %first = call i32 @unknown()
  %last = call i32 @unknown()
  br label %done
done:
  %sum = add i32 %first, %last
  ret i32 %sum
}

; The junk that an unwind returns may be zero.
; CHECK-LABEL: define i32 @divides(
; CHECK: load volatile {{.*}}_unwinding
; CHECK: udiv
define i32 @divides() {
  %divisor = call i32 @unknown()
  %quotient = udiv i32 1, %divisor
  ret i32 %quotient
}

; CHECK-LABEL: define void @spins(
; CHECK: load volatile {{.*}}_unwinding
define void @spins() {
  call i32 @unknown()
  br label %loop
loop:
  br label %loop
}

; CHECK-LABEL: define void @paths_meet(
; CHECK-NOT: load
; CHECK: met.check:
; CHECK-NEXT: %either.ph = phi i32
; CHECK-NEXT: load volatile {{.*}}_unwinding
; CHECK-NOT: load
; CHECK: store i32 %either
; PLAIN-LABEL: define void @paths_meet(
; PLAIN-COUNT-2: load volatile {{.*}}_unwinding
; PLAIN: store i32 %either
define void @paths_meet(i32 %which, ptr %out) {
entry:
  switch i32 %which, label %met [i32 1, label %one  i32 2, label %two]
one:
  %first = call i32 @unknown()
  br label %met
two:
  %second = call i32 @unknown()
  %sum = add i32 %second, 1
  br label %met
met:
  %either = phi i32 [0, %entry], [%first, %one], [%sum, %two]
  store i32 %either, ptr %out
  ret void
}

; CHECK-LABEL: define void @entry_and_latch(
; CHECK-NOT: .check
; CHECK: {{^}}}
define void @entry_and_latch(ptr %out) {
  call i32 @unknown()
  br label %loop
loop:
  store volatile i32 0, ptr %out
  call i32 @unknown()
  br label %loop
}

; An `alloca` that a check moved out of the entry block would be dynamic.
; CHECK-LABEL: define void @only_unwinds(
; CHECK-NEXT: %late = alloca
; CHECK: call void @fail()
; CHECK-NEXT: br label %unwind.leave
define void @only_unwinds() {
  call i32 @unknown()
  %late = alloca i32
  call void @fail()
  unreachable
}

; The pads are merged into one, and the function does not add to the active handlers.
; CHECK-LABEL: define void @terminates(
; CHECK-NOT: _takers
; CHECK: call void @__clang_call_terminate
; CHECK-NOT: call void @__clang_call_terminate
; CHECK: {{^}}}
define void @terminates(ptr %callee) personality ptr @__gxx_personality_v0 {
  invoke void %callee() to label %next unwind label %one
next:
  invoke void %callee() to label %done unwind label %two
done:
  ret void
one:
  %first = landingpad { ptr, i32 } catch ptr null
  %first.object = extractvalue { ptr, i32 } %first, 0
  call void @__clang_call_terminate(ptr %first.object)
  unreachable
two:
  %second = landingpad { ptr, i32 } catch ptr null
  %second.object = extractvalue { ptr, i32 } %second, 0
  call void @__clang_call_terminate(ptr %second.object)
  unreachable
}
