;; proved: operands commute, and a subtraction is an addition
define float @src(float noundef %a, float noundef %b) {
  %r = fsub float %a, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %n = fneg float %b
  %r = fadd float %n, %a
  ret float %r
}

;; differs: adding zero changes minus zero
define float @src(float noundef %a) {
  %r = fadd float %a, 0.0
  ret float %r
}
define float @tgt(float noundef %a) {
  ret float %a
}

;; proved: unless its sign does not matter
define float @src(float noundef %a) {
  %r = fadd nsz float %a, 0.0
  ret float %r
}
define float @tgt(float noundef %a) {
  ret float %a
}

;; proved: this takes the theory of floats
define half @src(half noundef %a) {
  %r = fmul half %a, 2.0
  ret half %r
}
define half @tgt(half noundef %a) {
  %r = fadd half %a, %a
  ret half %r
}

;; proved: latitude is given up
define float @src(float noundef %a, float noundef %b) {
  %r = fmul fast float %a, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul contract float %a, %b
  ret float %r
}

;; unproved: latitude is gained
define float @src(float noundef %a, float noundef %b) {
  %r = fmul contract float %a, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul reassoc float %a, %b
  ret float %r
}

;; unproved: a computed NaN need not keep its bits
define float @src(float noundef %a) {
  ret float %a
}
define float @tgt(float noundef %a) {
  %r = fmul float %a, 1.0
  ret float %r
}

;; proved: a negation moves through a product
define float @src(float noundef %a, float noundef %b) {
  %n = fneg float %a
  %r = fmul float %n, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %p = fmul float %a, %b
  %r = fneg float %p
  ret float %r
}

;; differs: it does not vanish there
define float @src(float noundef %a, float noundef %b) {
  %n = fneg float %a
  %r = fmul float %n, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul float %a, %b
  ret float %r
}

;; differs: through a sum it changes the sign of a zero
define float @src(float noundef %a, float noundef %b) {
  %s = fsub float %a, %b
  %r = fneg float %s
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fsub float %b, %a
  ret float %r
}

;; proved: a cosine is even
define float @src(float noundef %a) {
  %n = fneg float %a
  %r = call float @llvm.cos.f32(float %n)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = call float @llvm.cos.f32(float %a)
  ret float %r
}

;; unproved: a sine is not
define float @src(float noundef %a) {
  %n = fneg float %a
  %r = call float @llvm.sin.f32(float %n)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = call float @llvm.sin.f32(float %a)
  ret float %r
}

;; proved: a square has no sign
define float @src(float noundef %a) {
  %m = call float @llvm.fabs.f32(float %a)
  %r = fmul fast float %m, %m
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = fmul fast float %a, %a
  ret float %r
}

;; unproved: a product of two numbers has
define float @src(float noundef %a, float noundef %b) {
  %m = call float @llvm.fabs.f32(float %a)
  %n = call float @llvm.fabs.f32(float %b)
  %r = fmul fast float %m, %n
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul fast float %a, %b
  ret float %r
}

;; proved: a product of exponentials is one
define float @src(float noundef %a, float noundef %b) {
  %x = call fast float @llvm.exp.f32(float %a)
  %y = call fast float @llvm.exp.f32(float %b)
  %r = fmul fast float %x, %y
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %s = fadd fast float %a, %b
  %r = call fast float @llvm.exp.f32(float %s)
  ret float %r
}

;; differs: but not that of the product
define float @src(float noundef %a, float noundef %b) {
  %x = call fast float @llvm.exp.f32(float %a)
  %y = call fast float @llvm.exp.f32(float %b)
  %r = fmul fast float %x, %y
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %s = fmul fast float %a, %b
  %r = call fast float @llvm.exp.f32(float %s)
  ret float %r
}

;; unproved: nor unless the calls may be regrouped too
define float @src(float noundef %a, float noundef %b) {
  %x = call float @llvm.exp.f32(float %a)
  %y = call float @llvm.exp.f32(float %b)
  %r = fmul reassoc float %x, %y
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %s = fadd reassoc float %a, %b
  %r = call float @llvm.exp.f32(float %s)
  ret float %r
}

;; proved: scaling by a constant is a product
define float @src(float noundef %a) {
  %r = call fast float @llvm.ldexp.f32.i32(float %a, i32 3)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = fmul fast float %a, 8.0
  ret float %r
}

;; differs: by that power and no other
define float @src(float noundef %a) {
  %r = call fast float @llvm.ldexp.f32.i32(float %a, i32 3)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = fmul fast float %a, 6.0
  ret float %r
}

;; proved: an operation moves into a select
define float @src(i1 noundef %c, float noundef %a) {
  %s = select i1 %c, float %a, float 2.0
  %r = fmul fast float %s, 3.0
  ret float %r
}
define float @tgt(i1 noundef %c, float noundef %a) {
  %p = fmul fast float %a, 3.0
  %r = select i1 %c, float %p, float 6.0
  ret float %r
}

;; differs: into both of its arms
define float @src(i1 noundef %c, float noundef %a) {
  %s = select i1 %c, float %a, float 2.0
  %r = fmul fast float %s, 3.0
  ret float %r
}
define float @tgt(i1 noundef %c, float noundef %a) {
  %p = fmul fast float %a, 3.0
  %r = select i1 %c, float %p, float 2.0
  ret float %r
}

;; proved: two bounds are the tighter one
define float @src(float noundef %a) {
  %m = call fast float @llvm.minnum.f32(float %a, float 1.0)
  %r = call fast float @llvm.minnum.f32(float %m, float 2.0)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = call fast float @llvm.minnum.f32(float %a, float 1.0)
  ret float %r
}

;; differs: and not the looser
define float @src(float noundef %a) {
  %m = call fast float @llvm.minnum.f32(float %a, float 1.0)
  %r = call fast float @llvm.minnum.f32(float %m, float 2.0)
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = call fast float @llvm.minnum.f32(float %a, float 2.0)
  ret float %r
}

;; differs: a number minus itself is zero only without NaNs
define float @src(float noundef %a) {
  %r = fsub float %a, %a
  ret float %r
}
define float @tgt(float noundef %a) {
  ret float 0.0
}

;; unproved: constants that cancel do not excuse any other
define float @src(float noundef %a) {
  %s = fadd fast float %a, 16777216.0
  %r = fadd fast float %s, -16777216.0
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = fadd fast float %a, 5.0
  ret float %r
}

;; unproved: a sign of zero that only AFTER leaves open
define float @src(float noundef %a) {
  %r = fneg float %a
  ret float %r
}
define float @tgt(float noundef %a) {
  %r = fneg nsz float %a
  ret float %r
}

;; proved: a negation moves into a quotient
define float @src(float noundef %a, float noundef %b) {
  %q = fdiv fast float %a, %b
  %r = fneg fast float %q
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %n = fneg fast float %a
  %r = fdiv fast float %n, %b
  ret float %r
}

;; proved: adding zero only changes a sign that the user ignores
define float @src(float noundef %a, float noundef %b) {
  %s = fadd float %a, 0.0
  %r = fmul nsz float %s, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul nsz float %a, %b
  ret float %r
}

;; differs: a user that heeds that sign
define float @src(float noundef %a, float noundef %b) {
  %s = fadd float %a, 0.0
  %r = fmul nnan float %s, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  %r = fmul nnan float %a, %b
  ret float %r
}

;; proved: a product with zero is zero to a user that rules out NaNs and ignores its sign
define float @src(float noundef %a, float noundef %b) {
  %p = fmul float %a, 0.0
  %r = fadd nnan nsz float %p, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  ret float %b
}

;; differs: infinity times zero is a NaN
define float @src(float noundef %a, float noundef %b) {
  %p = fmul float %a, 0.0
  %r = fadd nsz float %p, %b
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b) {
  ret float %b
}

;; proved: a chain of operations moves into the arms of a selection
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float %a, float 3.0
  %m = fmul fast float %s, 5.0
  %t = fadd fast float %m, 1.0
  %r = call fast float @llvm.sqrt.f32(float %t)
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %m = fmul fast float %a, 5.0
  %t = fadd fast float %m, 1.0
  %q = call fast float @llvm.sqrt.f32(float %t)
  %r = select i1 %c, float %q, float 4.0
  ret float %r
}

;; differs: a constant arm is folded wrongly
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float %a, float 3.0
  %m = fmul fast float %s, 5.0
  %t = fadd fast float %m, 1.0
  %r = call fast float @llvm.sqrt.f32(float %t)
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %m = fmul fast float %a, 5.0
  %t = fadd fast float %m, 1.0
  %q = call fast float @llvm.sqrt.f32(float %t)
  %r = select i1 %c, float %q, float 4.5
  ret float %r
}

;; proved: a sign moves into a selection of constants
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float -3.0, float 1.0
  %r = fmul fast float %s, %a
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float 3.0, float -1.0
  %n = fneg float %a
  %r = fmul fast float %s, %n
  ret float %r
}

;; unproved: into only one of its arms
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float -3.0, float 1.0
  %r = fmul fast float %s, %a
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = select i1 %c, float 3.0, float 1.0
  %n = fneg float %a
  %r = fmul fast float %s, %n
  ret float %r
}

;; proved: an exponential is never negative
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %e = call fast float @llvm.exp.f32(float %a)
  %r = call float @llvm.fabs.f32(float %e)
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %e = call fast float @llvm.exp.f32(float %a)
  ret float %e
}

;; differs: a logarithm may be
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %e = call fast float @llvm.log.f32(float %a)
  %r = call float @llvm.fabs.f32(float %e)
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %e = call fast float @llvm.log.f32(float %a)
  ret float %e
}

;; proved: a sum with zero is never a negative zero
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = fadd float %a, 0.0
  %r = fadd float %s, 0.0
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = fadd float %a, 0.0
  ret float %s
}

;; differs: a product may be
define float @src(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = fmul float %a, 2.0
  %r = fadd float %s, 0.0
  ret float %r
}
define float @tgt(float noundef %a, float noundef %b, i1 noundef %c) {
  %s = fmul float %a, 2.0
  ret float %s
}

;; proved: the users of a value take its frozen form
define float @src(float noundef %b, ptr noundef %p) {
  %a = fadd nnan float %b, 1.0
  %m = fmul fast float %a, 3.0
  store float %m, ptr %p
  %f = freeze float %a
  ret float %f
}
define float @tgt(float noundef %b, ptr noundef %p) {
  %a = fadd nnan float %b, 1.0
  %f = freeze float %a
  %m = fmul fast float %f, 3.0
  store float %m, ptr %p
  ret float %f
}

;; differs: but its frozen form may not become the value
define float @src(float noundef %b, ptr noundef %p) {
  %a = fadd nnan float %b, 1.0
  %m = fmul fast float %a, 3.0
  store float %m, ptr %p
  %f = freeze float %a
  ret float %f
}
define float @tgt(float noundef %b, ptr noundef %p) {
  %a = fadd nnan float %b, 1.0
  %f = freeze float %a
  %m = fmul fast float %f, 3.0
  store float %m, ptr %p
  ret float %a
}
