; An invoke becomes a wrapped call, and its pad asks the runtime what was thrown.
; RUN: %opt -passes=wasm-lower-em-ehsjlj -S %s | FileCheck %s
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;no-eh>' -S %s | FileCheck %s --check-prefix=NO-EH
target triple = "wasm32-unknown-emscripten"

; NO-EH: invoke i32 @work
; CHECK-LABEL: define i32 @catches(
; CHECK:      store i32 0, ptr @__THREW__
; CHECK-NEXT: %result = call cc99 i32 @__invoke_i32_i64(ptr @work, i64 %argument)
; CHECK-NEXT: [[THREW:%.*]] = load i32, ptr @__THREW__
; CHECK-NEXT: [[RETURNED:%.*]] = icmp eq i32 [[THREW]], 0
; CHECK-NEXT: br i1 [[RETURNED]], label %done, label %pad.unwound
; CHECK:      pad.unwound:
; CHECK:      br i1 {{.*}}, label %exception, label %longjmp.pass
; CHECK:      call ptr @__cxa_find_matching_catch_3(ptr @_ZTIi)
; CHECK-NEXT: call i32 @getTempRet0()
; CHECK:      call i32 @llvm_eh_typeid_for(ptr @_ZTIi)
; CHECK:      call void @__resumeException(
; CHECK:      longjmp.pass:
; CHECK:      call void @emscripten_longjmp(
define i32 @catches(i64 %argument) personality ptr @__gxx_personality_v0 {
  %result = invoke i32 @work(i64 %argument) to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %thrown, 1
  %int = call i32 @llvm.eh.typeid.for(ptr @_ZTIi)
  %matches = icmp eq i32 %selector, %int
  br i1 %matches, label %caught, label %other
caught:
  ret i32 0
other:
  resume { ptr, i32 } %thrown
done:
  ret i32 %result
}

@_ZTIi = external constant ptr
declare i32 @work(i64)
declare i32 @llvm.eh.typeid.for(ptr)
declare i32 @__gxx_personality_v0(...)
