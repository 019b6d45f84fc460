define double @plain(double %value) !dbg !3 {
  call void @llvm.dbg.coroframe_entry(metadata double %value, metadata !5, metadata !DIExpression()), !dbg !6
  ret double %value, !dbg !6
}

declare void @llvm.dbg.coroframe_entry(metadata, metadata, metadata)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "plain.c", directory: "")
!3 = distinct !DISubprogram(name: "plain", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "value", scope: !3)
!6 = !DILocation(line: 7, scope: !3)
!7 = distinct !DISubprogram(name: "other", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition)
!8 = !DILocalVariable(name: "foreign", scope: !7)
