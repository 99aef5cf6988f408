; %sum decides which value is precise, so it is precise too. %other is not.

declare void @dx.attribute.precise.float(float)

define float @choose(float noundef %a, float noundef %b) {
entry:
  %sum = fadd fast float %a, %b
  %other = fmul fast float %a, %b
  %positive = fcmp ogt float %sum, 0.0
  br i1 %positive, label %then, label %join

then:
  br label %join

join:
  %chosen = phi float [ %a, %entry ], [ %b, %then ]
  call void @dx.attribute.precise.float(float %chosen)
  ret float %other
}
