; A block is split just before a debug record, which must move with its instruction.
; RUN: %opt -passes='wasm-lower-em-ehsjlj<js;plain>,verify' -S %s | FileCheck %s
target triple = "wasm32-unknown-emscripten"

; CHECK:      returned:
; CHECK-NEXT: dbg{{[._]}}value({{.*}}i32 %value,
define i32 @protect(ptr %env) !dbg !3 {
  %result = call i32 @setjmp(ptr %env), !dbg !6
  %value = call i32 @work(), !dbg !6
  call void @llvm.dbg.value(metadata i32 %value, metadata !5, metadata !DIExpression()), !dbg !6
  ret i32 %value, !dbg !6
}

declare i32 @work()
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "protect.c", directory: "")
!3 = distinct !DISubprogram(name: "protect", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "value", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
