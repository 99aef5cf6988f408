; Tokens, operand bundles, metadata arguments, inline assembly and bfloat.

@scale = constant <2 x bfloat> <bfloat 0xR3FC0, bfloat 0xRFF81>

define i32 @wave(i32 %x, ptr %p) #0 {
entry:
  %all = call token @llvm.experimental.convergence.entry()
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "cold"() ]
  br label %loop

loop:
  %round = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
  %sum = call i32 @sum(i32 noundef %x) #0 [ "convergencectrl"(token %round) ]
  %done = icmp eq i32 %sum, 0
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %sum
}

define i1 @compare(float %a) #1 {
  %exec = call i64 @llvm.read_register.i64(metadata !0)
  %less = call i1 @llvm.experimental.constrained.fcmp.f32(float %a, float 1.000000e+00, metadata !"olt", metadata !"fpexcept.strict") #1
  ret i1 %less
}

define i32 @lane() {
  %id = call i32 asm sideeffect "mov.u32 $0, %laneid;\0A", "=r"()
  ret i32 %id
}

define bfloat @narrow(float %x) {
  %short = fptrunc float %x to bfloat
  %root = call bfloat @llvm.sqrt.bf16(bfloat %short)
  ret bfloat %root
}

declare i32 @sum(i32)

declare void @llvm.assume(i1)

declare bfloat @llvm.sqrt.bf16(bfloat)

attributes #0 = { convergent }
attributes #1 = { strictfp }

!0 = !{!"exec"}
