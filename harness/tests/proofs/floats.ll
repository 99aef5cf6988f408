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
