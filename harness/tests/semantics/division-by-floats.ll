; A GPU divides small integers through an estimate of the reciprocal. The flags of that code grant no new freedom.
; check f: %q = udiv i32 %a, %b => %q = call i32 @through_floats(i32 %a, i32 %b) -> tested
; check f: %q = udiv i32 %a, %b => %q = call i32 @through_floats(i32 %a, i32 %b) & fcmp fast oge => fcmp fast ole -> differs: a wrong value
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i8 noundef %x, i8 noundef %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %q = udiv i32 %a, %b
  ret i32 %q
}

define internal i32 @through_floats(i32 %a, i32 %b) {
  %fa = uitofp i32 %a to float
  %fb = uitofp i32 %b to float
  %reciprocal = call fast float @llvm.amdgcn.rcp.f32(float %fb)
  %estimate = fmul fast float %fa, %reciprocal
  %whole = call fast float @llvm.trunc.f32(float %estimate)
  %negated = fneg fast float %whole
  %rest = call fast float @llvm.fma.f32(float %negated, float %fb, float %fa)
  %short = fcmp fast oge float %rest, %fb
  %low = fptoui float %whole to i32
  %carry = zext i1 %short to i32
  %quotient = add i32 %low, %carry
  ret i32 %quotient
}
