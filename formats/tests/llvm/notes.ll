; Attributes, metadata and debug records, spelt as the writer spells them.
target triple = "spirv-unknown-vulkan-compute"
source_filename = "notes.c"
$shared = comdat any

@counter = linkonce_odr hidden thread_local(initialexec) global i32 0, section "data", comdat($shared), align 4, !note !8 #0

define dso_local noundef range(i32 0, 10) i32 @f(ptr noalias nonnull align 8 dereferenceable(16) captures(none) %p, ptr byval({ i32, i8 }) %q, float nofpclass(nan pinf) %x) local_unnamed_addr #1 align 16 !dbg !3 {
  %v = load i32, ptr %p, align 4, !range !6, !noundef !7, !dbg !9
  #dbg_value(i32 %v, !5, !DIExpression(DW_OP_plus_uconst, 1), !9)
  #dbg_value(!DIArgList(i32 %v, i32 2), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !9)
  call spir_func void @g(ptr sret(i32) %p) #2, !dbg !9
  ret i32 %v, !dbg !9
}

declare !note !8 spir_func void @g(ptr sret(i32)) #2

attributes #0 = { "kind"="counter" }
attributes #1 = { convergent memory(argmem: read) alignstack=8 "target-cpu"="a b" }
attributes #2 = { nounwind willreturn }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a (1).c", directory: "; !7 @f")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "v", scope: !3)
!6 = !{i32 0, i32 10}
!7 = !{}
!8 = distinct !{!8, ptr @f, null, !""}
!9 = !DILocation(line: 1, scope: !3)
