; Only the listed functions keep their handlers.
; RUN: %opt -passes=wasm-lower-em-ehsjlj -enable-emscripten-cxx-exceptions \
; RUN:   -emscripten-cxx-exceptions-allowed=listed -S %s | FileCheck %s
target triple = "wasm32-unknown-emscripten"

; CHECK-LABEL: define void @listed(
; CHECK: @__invoke_void(ptr @work)
define void @listed() personality ptr @__gxx_personality_v0 {
  invoke void @work() to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

; CHECK-LABEL: define void @unlisted(
; CHECK-NEXT: call void @work()
; CHECK-NOT:  landingpad
define void @unlisted() personality ptr @__gxx_personality_v0 {
  invoke void @work() to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

declare void @work()
declare i32 @__gxx_personality_v0(...)
