; LLVM's intrinsics that the IR carries as calls: constrained floats, and those for whole vectors.

; run rounded_up {"arg0": 1.0, "arg1": 1e-20} -> 1.0000001
; check rounded_up: round.upward => round.tonearest -> differs: a wrong value
define float @rounded_up(float %a, float %b) strictfp {
  %r = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

; run interleaved {"arg0": [1, 2], "arg1": [3, 4]} -> [1, 3, 2, 4]
; check interleaved: v4i8(<2 x i8> %a, <2 x i8> %b) => v4i8(<2 x i8> %b, <2 x i8> %a) -> differs: a wrong value
define <4 x i8> @interleaved(<2 x i8> %a, <2 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.interleave2.v4i8(<2 x i8> %a, <2 x i8> %b)
  ret <4 x i8> %r
}
