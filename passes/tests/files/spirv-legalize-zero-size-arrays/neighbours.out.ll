; global: 1
; padded alloca: 1
; GEP with old offsets: 2
; alloca: 1
; GEP: 1
; access in parts: 1
; struct value: 1
@on_padding = internal global { <4 x i32>, i64, ptr addrspace(4) } { <4 x i32> zeroinitializer, i64 1, ptr addrspace(4) undef }

define i64 @former_padding() {
  %p = getelementptr i8, ptr @on_padding, i32 24
  %r = load i64, ptr %p
  ret i64 %r
}

define i64 @several_objects(i64 %x) {
  %two = alloca { i64, <{}> }, i32 2
  %second = getelementptr { i64, <{}> }, ptr %two, i32 1
  store i64 %x, ptr %second
  %both = load [2 x i64], ptr %two
  %r = extractvalue [2 x i64] %both, 1
  ret i64 %r
}

define i32 @a_member_as_the_whole(i32 %x) {
  %slot = alloca { ptr addrspace(4), i32 }
  %member = getelementptr { ptr addrspace(4), i32 }, ptr %slot, i32 0, i32 1
  store { <{}>, i32 } { <{}> zeroinitializer, i32 7 }, ptr %member, align 4
  %1 = getelementptr inbounds { ptr addrspace(4), i32 }, ptr %slot, i32 0, i32 1
  %2 = load i32, ptr %1, align 8
  %whole = insertvalue { <{}>, i32 } undef, i32 %2, 1
  %r = extractvalue { <{}>, i32 } %whole, 1
  ret i32 %r
}

define i32 @members_by_a_vector(ptr %p) {
  %both = getelementptr { [2 x { i32, <{}> }] }, ptr %p, i32 0, <2 x i32> zeroinitializer, i32 1
  %q = extractelement <2 x ptr> %both, i32 1
  %r = load i32, ptr %q
  ret i32 %r
}
