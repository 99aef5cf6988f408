; Eight bits of `undef` become 32 bits of it.
; tool: opt-22 -passes=instcombine -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define i32 @f() {
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 undef, i32 4, i32 8)
  ret i32 %r
}
