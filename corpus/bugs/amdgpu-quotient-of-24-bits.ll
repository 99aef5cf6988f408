; The quotient is 0, so the remainder must be the dividend.
; tool: opt-22 -passes=amdgpu-codegenprepare -S {in} -o {out}

target triple = "amdgcn-amd-amdhsa"

define i64 @f() {
entry:
  %v1 = urem i64 16777208, 16777209
  ret i64 %v1
}
