; Returned-continuation coroutine whose doubles are described with calls to llvm.dbg.coroframe_entry.
; "kept" and "made" cross the suspend and are spilled; "early" and "late" do not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @work(ptr %buffer, double %kept, double %early) presplitcoroutine !dbg !5 {
entry:
  call void @llvm.dbg.coroframe_entry(metadata double %kept, metadata !10, metadata !DIExpression()), !dbg !20
  call void @llvm.dbg.coroframe_entry(metadata double %early, metadata !11, metadata !DIExpression()), !dbg !20
  %id = call token @llvm.coro.id.retcon.once(i32 16, i32 8, ptr %buffer, ptr @continuation, ptr @allocate, ptr @free)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %made = call double @step(double %early), !dbg !20
  call void @llvm.dbg.coroframe_entry(metadata double %made, metadata !12, metadata !DIExpression()), !dbg !20
  %abort = call i1 (...) @llvm.coro.suspend.retcon.i1(), !dbg !20
  call void @probe(), !dbg !21
  %late = call double @step(double %kept), !dbg !22
  call void @llvm.dbg.coroframe_entry(metadata double %late, metadata !13, metadata !DIExpression()), !dbg !20
  %a = call double @step(double %late), !dbg !22
  %b = call double @step(double %made), !dbg !22
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}

declare void @continuation(ptr, i1)
declare ptr @allocate(i32)
declare void @free(ptr)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare void @llvm.coro.end(ptr, i1, token)
declare double @step(double)
declare void @probe()
declare void @llvm.dbg.coroframe_entry(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, nameTableKind: None)
!1 = !DIFile(filename: "work.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!5 = distinct !DISubprogram(name: "work", linkageName: "work", scope: !1, file: !1, line: 1, scopeLine: 1, type: !6, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!10, !11, !12, !13})
!6 = !DISubroutineType(types: !{null, !4, !4})
!10 = !DILocalVariable(name: "kept", arg: 1, scope: !5, file: !1, line: 1, type: !4)
!11 = !DILocalVariable(name: "early", arg: 2, scope: !5, file: !1, line: 1, type: !4)
!12 = !DILocalVariable(name: "made", scope: !5, file: !1, line: 2, type: !4)
!13 = !DILocalVariable(name: "late", scope: !5, file: !1, line: 4, type: !4)
!20 = !DILocation(line: 2, scope: !5)
!21 = !DILocation(line: 3, scope: !5)
!22 = !DILocation(line: 4, scope: !5)
