; The code that throws, and the handlers, go behind the code that usually runs.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<portable>' -S %s | FileCheck %s

target triple = "wasm32-unknown-wasip1"

; CHECK-LABEL: define void @work(
; CHECK:       {{^}}usual:
; CHECK:       {{^}}done:
; CHECK:       {{^}}fails:
; CHECK:       {{^}}handler:
define void @work(i1 %is_bad) personality ptr @__gxx_personality_v0 {
  br i1 %is_bad, label %fails, label %usual
fails:
  call void @__cxa_throw(ptr null, ptr null, ptr null) noreturn
  unreachable
usual:
  invoke void @step() to label %done unwind label %handler
handler:
  %pad = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

declare void @step()
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @__gxx_personality_v0(...)
