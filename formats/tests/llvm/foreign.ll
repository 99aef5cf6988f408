; What is outside the subset is written back as it was, and does not keep the rest from being read.

%wide = type { i8, fp128 }

@plain = global i32 1

@other = alias i32, ptr @plain

@quad = global %wide { i8 0, fp128 0xL00000000000000000000000000000000 }

@pointer = global ptr @quad

define i32 @through_alias() {
  %1 = load i32, ptr @other
  ret i32 %1
}

define i256 @huge(i256 %7) #0 {
  ret i256 %7 ; Even comments stay.
}

define void @scalable(ptr %p) {
  %v = load <vscale x 2 x i32>, ptr %p, !nontemporal !0
  ret void
}

define void @variadic() {
  %x = va_arg ptr null, i32
  ret void
}

define void @throws() personality ptr @supported {
  invoke void @variadic() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad i32 cleanup
  resume i32 %e
}

define i32 @supported() {
  call void @variadic()
  %1 = load i32, ptr @plain
  ret i32 %1
}

declare fp128 @narrow(%wide)

attributes #0 = { nounwind }

!0 = !{i32 1}
!1 = !{ptr @other, i256 1}
