define void @through_a_stored_pointer(float %a) {
  %x = alloca float, align 4
  %private = alloca float, align 4
  %holder = alloca ptr, align 8
  store ptr %x, ptr %holder, align 8
  %strict.x = fadd fast float %a, 1.0
  %loose.private = fadd fast float %a, 2.0
  store float %strict.x, ptr %x, align 4
  store float %loose.private, ptr %private, align 4
  %again = load ptr, ptr %holder, align 8
  %v = load float, ptr %again, align 4
  call void @dx.attribute.precise.float(float %v)
  ret void
}

declare void @dx.attribute.precise.float(float)
