; What follows a suspend moves to a function of its own, and takes its live values along.
; RUN: %opt -passes=fiber-suspend-split -S %s | FileCheck %s
; RUN: %opt -passes=fiber-suspend-split -S < %s > %t.once
; RUN: %opt -passes=fiber-suspend-split,fiber-suspend-split -S < %s | diff %t.once -
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define i32 @task(
; CHECK-NEXT: entry:
; CHECK-NEXT: %address = call ptr @llvm.threadlocal.address.p0(ptr @current)
; CHECK-NEXT: %before = load ptr, ptr %address
; CHECK-NEXT: call void @work(ptr %before, ptr null)
; CHECK-NEXT: call void @yield()
; CHECK-NEXT: call void @task_resume(ptr %before)
; CHECK-NEXT: ret i32 0

; CHECK:      ; Function Attrs: noinline
; CHECK-NEXT: define internal void @task_resume(ptr %before)
; CHECK-NEXT: :
; CHECK-NEXT: [[AGAIN:%.*]] = call ptr @llvm.threadlocal.address.p0(ptr @current)
; CHECK-NEXT: %after = load ptr, ptr [[AGAIN]]
; CHECK-NEXT: call void @work(ptr %after, ptr %before)
; CHECK-NEXT: ret void
define i32 @task() {
entry:
  %address = call ptr @llvm.threadlocal.address.p0(ptr @current)
  %before = load ptr, ptr %address
  call void @work(ptr %before, ptr null)
  call void @yield()
  %after = load ptr, ptr %address
  call void @work(ptr %after, ptr %before)
  ret i32 0
}

@current = thread_local global ptr null
declare void @yield() "user_fiber_suspendpoint"
declare void @work(ptr, ptr)
declare ptr @llvm.threadlocal.address.p0(ptr)
