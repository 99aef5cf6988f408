; In this folder, each operation named %strict must lose its flags, and each named %loose must keep them.
define float @phi_and_loop(float %a, float %b) {
entry:
  %strict.limit = fmul fast float %a, %b
  br label %loop
loop:
  %sum = phi fast float [ 0.0, %entry ], [ %strict.sum, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %strict.sum = fadd fast float %sum, 1.0
  %loose.square = fmul fast float %sum, %sum
  %next = add i32 %i, 1
  %strict.more = fcmp fast olt float %strict.sum, %strict.limit
  %few = icmp ult i32 %next, 4
  %again = and i1 %strict.more, %few
  br i1 %again, label %loop, label %done
done:
  %strict.root = call fast float @llvm.sqrt.f32(float %strict.sum)
  %loose.test = fcmp fast olt float %a, 0.0
  br i1 %loose.test, label %marked, label %exit
marked:
  call void @dx.attribute.precise.float(float %strict.root)
  br label %exit
exit:
  ret float %loose.square
}

define void @condition_and_index_of_a_store(float %a, float %b) {
entry:
  %array = alloca [2 x float], align 4
  store [2 x float] zeroinitializer, ptr %array, align 4
  %strict.condition = fcmp fast ogt float %a, 1.0
  br i1 %strict.condition, label %then, label %join
then:
  %strict.index = fcmp fast ogt float %b, 1.0
  %i = zext i1 %strict.index to i32
  %p = getelementptr inbounds [2 x float], ptr %array, i32 0, i32 %i
  store float 1.0, ptr %p, align 4
  br label %join
join:
  %v = load float, ptr %array, align 4
  call void @dx.attribute.precise.float(float %v)
  ret void
}

declare float @llvm.sqrt.f32(float)
declare void @dx.attribute.precise.float(float)
