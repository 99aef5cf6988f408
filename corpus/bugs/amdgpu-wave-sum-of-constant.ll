; The sum of 1 over a wave is the number of its active lanes, and becomes 1.
; tool: opt-22 -passes=instsimplify -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define i32 @f() {
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 1, i32 0)
  ret i32 %r
}
