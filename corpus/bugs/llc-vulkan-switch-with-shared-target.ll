; A switch whose cases share a target is structured wrongly.
; tool: llc-22 -O0 -filetype=obj {in} -o {out}

target triple = "spirv-unknown-vulkan-compute"

define void @f(i32 %arg0, i1 %arg1) {
entry:
  switch i32 %arg0, label %b3 [
    i32 1, label %b1
    i32 0, label %b2
    i32 2, label %b2
  ]

b1:
  br i1 %arg1, label %b3, label %b3

b2:
  br label %b3

b3:
  ret void
}
