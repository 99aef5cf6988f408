; Floats: strict operations bit for bit, and relaxed ones only where they are exact.

; run strict {"arg0": 0.1, "arg1": 0.2} -> 0.3
; run strict {"arg0": "inf", "arg1": "-inf"} -> 0x?f??????
; check strict: fadd float %a, %b => fadd float %b, %a -> tested
; check strict: fadd float %a, %b => fsub float %a, %b -> differs: a wrong value
; check strict: fadd float %a, %b => fadd nnan float %a, %b -> differs: poison
define float @strict(float %a, float %b) {
  %r = fadd float %a, %b
  ret float %r
}

; check plus_zero: fadd float %x, 0.0 => fmul float %x, 1.0 -> differs: a wrong value
define float @plus_zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

; check any_zero: fadd nsz float %x, 0.0 => bitcast float %x to float -> tested
define float @any_zero(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}

; run regrouped {"arg0": 1.5, "arg1": 8.0} -> 1.5
; run regrouped {"arg0": 1.5, "arg1": 1e20} -> between -1.5497206e14 and 1.5497213e14
; check regrouped: ret float %back => ret float %x -> tested
; check regrouped: fsub reassoc nsz => fadd reassoc nsz -> differs: a wrong value
; check regrouped: fadd reassoc nsz float %x, %big => fadd float %big, %x -> tested
define float @regrouped(float %x, float %big) {
  %sum = fadd reassoc nsz float %x, %big
  %back = fsub reassoc nsz float %sum, %big
  ret float %back
}

; A reciprocal is not exact, though the quotient may be.
; check third: fdiv arcp float %x, 3.0 => fmul arcp float %x, 0x3FD5555560000000 -> tested
; check third: fdiv arcp float %x, 3.0 => fmul arcp float %x, 0.25 -> differs: a wrong value
define float @third(float %x) {
  %r = fdiv arcp float %x, 3.0
  ret float %r
}

; Latitude that only AFTER has excuses nothing.
; check gains: fdiv float %x, 7.0 => fmul arcp float %x, 0x3FC24924A0000000 -> differs: a wrong value
define float @gains(float %x) {
  %r = fdiv float %x, 7.0
  ret float %r
}

; check sine: @llvm.sin.f32(float %x) => @llvm.cos.f32(float %x) -> differs: a wrong value
define float @sine(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

; run to_int {"arg0": [-128.9, -129.0, 127.9, 128.0]} -> [128, poison, 127, poison]
define <4 x i8> @to_int(<4 x float> %x) {
  %r = fptosi <4 x float> %x to <4 x i8>
  ret <4 x i8> %r
}

; run to_int32 {"arg0": [-2147483648.0, -2147483904.0, "0x7fc00000"]} -> [2147483648, poison, poison]
define <3 x i32> @to_int32(<3 x float> %x) {
  %r = fptosi <3 x float> %x to <3 x i32>
  ret <3 x i32> %r
}

; Rounding to float first would give a tie, and then 1.0.
; run to_half {"arg0": "0x3ff0020000000001"} -> 1.0009766
define half @to_half(double %x) {
  %r = fptrunc double %x to half
  ret half %r
}

; run least {"arg0": [1.0, "0x7fc00000", 0.0], "arg1": [2.0, 3.0, -0.0]} -> [1.0, 3.0, 0x?0000000]
define <3 x float> @least(<3 x float> %a, <3 x float> %b) {
  %r = call <3 x float> @llvm.minnum.v3f32(<3 x float> %a, <3 x float> %b)
  ret <3 x float> %r
}

; A computed NaN has any payload, and is still a NaN.
; run is_nan {"arg0": 0.0} -> 1
define i1 @is_nan(float %x) {
  %q = fdiv float %x, %x
  %r = fcmp uno float %q, 0.0
  ret i1 %r
}

; `instcombine` makes an exponent for each lane, and LLVM's verifier accepts it.
; run powers {"arg0": [2.0, 3.0], "arg1": [0, 0]} -> [0x3f??????, 0x3f??????]
define <2 x float> @powers(<2 x float> %x, <2 x i32> %n) {
  %r = call <2 x float> @llvm.powi.v2f32.v2i32(<2 x float> %x, <2 x i32> %n)
  ret <2 x float> %r
}

; run power {"arg0": "0x7fa00000"} -> undef
define float @power(float %x) {
  %r = call float @llvm.pow.f32(float %x, float 0.0)
  ret float %r
}

; run flushed {"arg0": "0x00000001", "arg1": "0x1"} -> [between 0.0000000e0 and 2.8025969e-45, 1e-323]
; run preserved {"arg0": "0x00000001"} -> 3e-45
define { float, double } @flushed(float %a, double %b) "denormal-fp-math-f32"="preserve-sign,ieee" {
  %x = fadd float %a, %a
  %y = fadd double %b, %b
  %first = insertvalue { float, double } poison, float %x, 0
  %both = insertvalue { float, double } %first, double %y, 1
  ret { float, double } %both
}
define float @preserved(float %a) "denormal-fp-math"="preserve-sign" "fp32-denorm-mode"="preserve" {
  %r = fadd float %a, %a
  ret float %r
}

; run doubles {"arg0": 7.5, "arg1": -2.0} -> [9.5, -3.75, 1.5]
define [3 x double] @doubles(double %a, double %b) {
  %difference = fsub double %a, %b
  %quotient = fdiv double %a, %b
  %remainder = frem double %a, %b
  %v0 = insertvalue [3 x double] poison, double %difference, 0
  %v1 = insertvalue [3 x double] %v0, double %quotient, 1
  %v2 = insertvalue [3 x double] %v1, double %remainder, 2
  ret [3 x double] %v2
}

; run least {"arg0": [1.0, 4.0, 5.0], "arg1": ["0x7fc00000", 3.0, "inf"]} -> [1.0, 3.0, 5.0]
; run greatest {"arg0": [1.0, "0x7fc00000", 1.0], "arg1": [2.0, 3.0, "0x7fc00000"]} -> [2.0, 0x?f??????, 0x?f??????]
define <3 x float> @greatest(<3 x float> %a, <3 x float> %b) {
  %r = call <3 x float> @llvm.maximum.v3f32(<3 x float> %a, <3 x float> %b)
  ret <3 x float> %r
}

; run unordered {"arg0": ["inf", 1.0, "0x7fc00000", 1.0, "0x7fc00000"], "arg1": [1.0, "inf", 1.0, "0x7fc00000", "0x7fc00000"]} -> [0, 0, 1, 1, 1]
define <5 x i1> @unordered(<5 x float> %a, <5 x float> %b) {
  %r = fcmp uno <5 x float> %a, %b
  ret <5 x i1> %r
}

; The last is just above a tie, and would be one if it were rounded to a double first.
; run from_signed {"arg0": [-3, 3, "0x1000001000000001"]} -> [-3.0, 3.0, 1.1529216e+18]
define <3 x float> @from_signed(<3 x i64> %a) {
  %r = sitofp <3 x i64> %a to <3 x float>
  ret <3 x float> %r
}

; run from_unsigned {"arg0": [-1, "0x20000000000001"]} -> [1.8446744073709552e+19, 9007199254740992.0]
define <2 x double> @from_unsigned(<2 x i64> %a) {
  %r = uitofp <2 x i64> %a to <2 x double>
  ret <2 x double> %r
}

; run saturated {"arg0": [1e30, -1e30, 100.5]} -> [127, 128, 100]
define <3 x i8> @saturated(<3 x float> %a) {
  %r = call <3 x i8> @llvm.fptosi.sat.v3i8.v3f32(<3 x float> %a)
  ret <3 x i8> %r
}

; run to_wide {"arg0": 1.8446744073709552e19} -> [1, 1]
define [2 x i8] @to_wide(double %a) {
  %signed = fptosi double %a to i128
  %unsigned = fptoui double %a to i128
  %high0 = lshr i128 %signed, 64
  %high1 = lshr i128 %unsigned, 64
  %r0 = trunc i128 %high0 to i8
  %r1 = trunc i128 %high1 to i8
  %v0 = insertvalue [2 x i8] poison, i8 %r0, 0
  %v1 = insertvalue [2 x i8] %v0, i8 %r1, 1
  ret [2 x i8] %v1
}

; check passed_on: select i1 %c => select nnan i1 %c -> differs: poison
; check passed_on: select i1 %c => select ninf i1 %c -> differs: poison
; check passed_on: select i1 %c => select nsz i1 %c -> differs: a wrong value
define float @passed_on(i1 %c, float %a) {
  %r = select i1 %c, float %a, float 1.0
  ret float %r
}

; The product is too small for a double, and yet counts in a fused sum.
; run vanishing {"arg0": 0.5, "arg1": -5e-324, "arg2": 1e-320} -> 0x00000000000007e?
define double @vanishing(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %sum = fadd contract double %product, %c
  ret double %sum
}

; The reciprocal of a denormal overflows.
; run by_reciprocal {"arg0": 0.0, "arg1": 1e-45} -> undef
define float @by_reciprocal(float %a, float %b) {
  %quotient = fdiv arcp float %a, %b
  ret float %quotient
}

; Regrouped halves overflow on ordinary inputs.
; check halves: fdiv fast half %x, 0xH6400 => fmul fast half %x, %x & fmul fast half %small, %x => fmul fast half %small, 0xH1400 -> tested
define half @halves(half %x) {
  %small = fdiv fast half %x, 0xH6400
  %product = fmul fast half %small, %x
  ret half %product
}

; So does a huge number that comes from a strict operation.
; check huge: fmul fast float %huge, %tiny => fmul fast float %huge, %factor & fmul fast float %partial, %factor => fmul fast float %partial, %tiny -> tested
define float @huge(float %x, float %tiny, float %factor) {
  %huge = fadd float %x, 0x47EFFFFFE0000000
  %partial = fmul fast float %huge, %tiny
  %whole = fmul fast float %partial, %factor
  ret float %whole
}

; Folding absorbs the tiny constant, and at 1.5 what is left cancels.
; check absorbed: fsub fast float 0xBE70000000000000, %d => fsub fast float 1.5, %x -> tested
; check absorbed: fsub fast float 0xBE70000000000000, %d => fsub fast float 1.25, %x -> differs: a wrong value
define float @absorbed(float %x) {
  %d = fsub fast float %x, 1.5
  %r = fsub fast float 0xBE70000000000000, %d
  ret float %r
}

; The same, where the constant comes out of a call.
; check absorbed_later: fsub fast float %tiny, %d => fsub fast float 1.5, %x -> tested
; check absorbed_later: fsub fast float %tiny, %d => fsub fast float 1.25, %x -> differs: a wrong value
define float @absorbed_later(float %x) {
  %tiny = call float @identity(float 0xBE70000000000000)
  %d = fsub fast float %x, 1.5
  %r = fsub fast float %tiny, %d
  ret float %r
}

; Once it is inlined, a denormal factor may be applied first.
; check inlined_factor: fmul fast float %a, %b => fmul fast float %a, 0x37A16C2000000000 & float %small, %ab => float %b, %ab -> tested
; check inlined_factor: float %small, %ab => float 2.0, %ab -> differs: a wrong value
define float @inlined_factor(float %a, float %b) {
  %ab = fmul fast float %a, %b
  %small = call float @identity(float 0x37A16C2000000000)
  %r = fmul fast float %small, %ab
  ret float %r
}

define internal float @identity(float %x) {
  ret float %x
}

; Regrouped, the first product may underflow. Memory shows that in the high word of the double, which has no open bit in BEFORE.
; check underflows: 0x0F60DCE17DBAB980, %large => 0x0F60DCE17DBAB980, %tiny & double %scaled, %tiny => double %scaled, %large -> tested
; check underflows: double %scaled, %tiny => double %scaled, %large -> differs: a wrong value
define void @underflows(double %tiny, ptr %p, double %large) {
  %scaled = fmul fast double 0x0F60DCE17DBAB980, %large
  %product = fmul fast double %scaled, %tiny
  store double %product, ptr %p
  ret void
}

; The subtraction's NaN has any sign, and a negation that ignores the sign of zeros does not fix it.
; check negated_nan: ret float %twice_negated => ret float %x -> tested
; check negated_nan: ret float %twice_negated => ret float %d -> differs: a wrong value
define float @negated_nan(float %x) {
  %d = fsub float 0.0, %x
  %twice_negated = fneg nsz float %d
  ret float %twice_negated
}

; The product of the constants overflows, which is poison, and a store of poison may go.
; check overflowing_constants: store float %huge, ptr %p => %unused = fneg float %huge -> tested
define void @overflowing_constants(ptr %p, float %x) {
  %q = fdiv fast float 0xBFF547AE20000000, %x
  %huge = fmul fast float %q, 0x47EFFFFFE0000000
  store float %huge, ptr %p
  ret void
}

; The quotient may round to just above one. That does not make the root, and all that follows from it, unknown.
; check root_near_zero: float %sine, 3.0 => float %sine, 4.0 -> differs: a wrong value
; check root_near_zero: %cosine = fdiv fast float %x, %x => %cosine = fadd float 1.0, 0.0 -> tested
define float @root_near_zero(float %x) {
  %cosine = fdiv fast float %x, %x
  %square = fsub fast float 1.0, %cosine
  %sine = call fast float @llvm.sqrt.f32(float %square)
  %shifted = fadd fast float %sine, 3.0
  ret float %shifted
}

; A hash of ordinary floats may be anything between zero and one. That of small ones is sharp.
; check hash: float %scattered, %whole => float %whole, %scattered -> differs: a wrong value
; check hash: fmul fast float %spread, %spread => fmul fast float %spread, %x -> differs: a wrong value
define float @hash(float %x) {
  %spread = fmul fast float %x, 43758.5
  %scattered = fmul fast float %spread, %spread
  %whole = call fast float @llvm.floor.f32(float %scattered)
  %fraction = fsub fast float %scattered, %whole
  ret float %fraction
}

; Another grouping overflows on huge factors beside a zero. The input does not show that its words are floats.
; check product_of_words: fmul fast float %one, %two => fmul fast float %three, %two & fmul fast float %partial, %three => fmul fast float %partial, %one -> tested
; check product_of_words: fmul fast float %partial, %three => fdiv fast float %partial, 0.0 -> differs: a wrong value
define float @product_of_words(<3 x i32> %words) {
  %floats = bitcast <3 x i32> %words to <3 x float>
  %one = extractelement <3 x float> %floats, i32 0
  %two = extractelement <3 x float> %floats, i32 1
  %three = extractelement <3 x float> %floats, i32 2
  %partial = fmul fast float %one, %two
  %product = fmul fast float %partial, %three
  ret float %product
}

; The folded constant is infinite, which the flags make poison.
; check doubled_greatest: ret float %greatest => ret float poison -> tested
define float @doubled_greatest(float %x) {
  %twice = fmul fast float %x, 2.0
  %greatest = fmul fast float %twice, 0x47EFFFFFE0000000
  ret float %greatest
}

declare void @put(ptr captures(none), float) memory(argmem: write)

; Whether a declared function writes does not turn on how its operand was rounded.
; check handed_over: call float @llvm.ldexp.f32.i32(float %handed, i32 1) => fmul float %handed, 2.0 & fmul fast float %other, 0.0 => bitcast i32 0 to float -> tested
; check handed_over: call float @llvm.ldexp.f32.i32(float %handed, i32 1) => fmul float %handed, 3.0 -> differs: a changed call or volatile access
define float @handed_over(ptr %out, float %handed, float %other) {
  %zero = fmul fast float %other, 0.0
  %doubled = call float @llvm.ldexp.f32.i32(float %handed, i32 1)
  call void @put(ptr %out, float %doubled)
  ret float %zero
}
