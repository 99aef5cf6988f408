; -2 / -1 must give 2, which needs one bit more than the operands have.
; tool: opt-22 -passes=amdgpu-codegenprepare -S {in} -o {out}

target triple = "amdgcn-amd-amdhsa"

define i32 @f() {
entry:
  %v1 = or i32 -2, 1
  %v2 = sdiv i32 -2, %v1
  ret i32 %v2
}
