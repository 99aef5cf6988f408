; empty alloca: 2
; global: 6
; padded global: 1
; GEP: 1
; byte offset: 1
; GEP with old offsets: 1
%Tail.legalized = type { [2 x i32], ptr addrspace(4) }
%Middle.legalized = type { i32, ptr addrspace(4), i32 }
%Tail.padded = type { [2 x i32], <{}> }

@empty = global ptr addrspace(4) poison
@llvm.global_ctors = extern_weak global ptr addrspace(4)
@tail = global %Tail.legalized { [2 x i32] [i32 1, i32 2], ptr addrspace(4) null }, align 4
@undefined = internal global %Middle.legalized undef, align 4
@poisoned = internal global %Middle.legalized poison, align 4
@middle = global [2 x %Middle.legalized] zeroinitializer, align 4
@head = global <{ <{}>, i8, [3 x i8] }> <{ <{}> undef, i8 7, [3 x i8] zeroinitializer }>, align 8

define i32 @moved(i1 %c, i32 %x) {
  %nothing = alloca i8, align 4
  %none = alloca i8, align 4
  %i = zext i1 %c to i32
  %last = getelementptr inbounds [2 x %Middle.legalized], ptr @middle, i32 0, i32 %i, i32 2
  store i32 %x, ptr %last, align 4
  %through_the_empty_one = getelementptr inbounds i8, ptr @middle, i32 40
  %r = load i32, ptr %through_the_empty_one, align 4
  ret i32 %r
}

define i8 @pinned() {
  %r = load i8, ptr @head, align 8
  ret i8 %r
}

define i32 @callers_buffer(ptr %buffer, i32 %i) {
  %1 = getelementptr inbounds %Tail.padded, ptr %buffer, i32 1
  %2 = getelementptr inbounds i8, ptr %1, i32 8
  %p = getelementptr inbounds i32, ptr %2, i32 %i
  %r = load i32, ptr %p, align 4
  ret i32 %r
}
