; A handler's reload stays in its funclet, even in a loop that never suspends.
; RUN: %opt -passes='fiber-suspend-split<reload;all>,default<O2>' -S %s | FileCheck %s
target triple = "x86_64-pc-windows-msvc"

@counter = external thread_local global i32

; CHECK:      catchpad
; CHECK-NEXT: @wasmlower.thread_local() {{.*}} "funclet"
define void @retry(ptr %input) personality ptr @__CxxFrameHandler3 {
entry:
  br label %attempt
attempt:
  invoke void @parse(ptr %input) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  store volatile i32 1, ptr @counter
  catchret from %pad to label %attempt
done:
  ret void
}

declare void @parse(ptr) memory(argmem: readwrite)
declare i32 @__CxxFrameHandler3(...)
