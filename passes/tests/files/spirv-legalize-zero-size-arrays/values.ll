%S = type { i32, [0 x i32] }

define [0 x i32] @without_data(i1 %c, ptr %p, [1 x [0 x i32]] %a) {
entry:
  %loaded = load [0 x i32], ptr %p, align 4
  %part = extractvalue [1 x [0 x i32]] %a, 0
  %chosen = select i1 %c, [0 x i32] %loaded, [0 x i32] %part
  br i1 %c, label %then, label %join
then:
  store [0 x i32] %chosen, ptr %p, align 4
  br label %join
join:
  %r = phi [0 x i32] [ %chosen, %entry ], [ %part, %then ]
  ret [0 x i32] %r
}

define i32 @within_the_function(i32 %x) {
  %slot = alloca %S, align 4
  %s = insertvalue %S zeroinitializer, i32 %x, 0
  store %S %s, ptr %slot
  %t = load %S, ptr %slot, align 4
  %r = extractvalue %S %t, 0
  ret i32 %r
}

define void @from_a_parameter(%S %s, ptr %p) {
  %t = insertvalue %S %s, [0 x i32] zeroinitializer, 1
  store %S %t, ptr %p, align 4
  ret void
}
