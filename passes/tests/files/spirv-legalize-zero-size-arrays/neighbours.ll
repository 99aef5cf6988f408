; The pointer that stands for an empty array comes between other data.
@on_padding = internal global { <4 x i32>, i64, [0 x i8] } { <4 x i32> zeroinitializer, i64 1, [0 x i8] poison }

define i64 @former_padding() {
  %p = getelementptr i8, ptr @on_padding, i32 24
  %r = load i64, ptr %p
  ret i64 %r
}

define i64 @several_objects(i64 %x) {
  %two = alloca { i64, [0 x i8] }, i32 2
  %second = getelementptr { i64, [0 x i8] }, ptr %two, i32 1
  store i64 %x, ptr %second
  %both = load [2 x i64], ptr %two
  %r = extractvalue [2 x i64] %both, 1
  ret i64 %r
}

define i32 @a_member_as_the_whole(i32 %x) {
  %slot = alloca { [0 x i8], i32 }
  %member = getelementptr { [0 x i8], i32 }, ptr %slot, i32 0, i32 1
  store { [0 x i8], i32 } { [0 x i8] zeroinitializer, i32 7 }, ptr %member
  %whole = load { [0 x i8], i32 }, ptr %slot
  %r = extractvalue { [0 x i8], i32 } %whole, 1
  ret i32 %r
}

define i32 @members_by_a_vector(ptr %p) {
  %both = getelementptr { [2 x { i32, [0 x i8] }] }, ptr %p, i32 0, <2 x i32> zeroinitializer, i32 1
  %q = extractelement <2 x ptr> %both, i32 1
  %r = load i32, ptr %q
  ret i32 %r
}
