; Three bytes cross a block as one word, whose fourth byte is poison and spoils the others.
; tool: opt-22 -mcpu=gfx906 -passes=amdgpu-late-codegenprepare -S {in} -o {out}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(ptr addrspace(1) %pixels, i1 %copies) {
entry:
  %pixel = load <3 x i8>, ptr addrspace(1) %pixels
  br i1 %copies, label %copy, label %done

copy:
  %next = getelementptr i32, ptr addrspace(1) %pixels, i32 1
  store <3 x i8> %pixel, ptr addrspace(1) %next
  br label %done

done:
  ret void
}
