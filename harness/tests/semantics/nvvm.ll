; NVVM's intrinsics.
target triple = "nvptx64-nvidia-cuda"

; run bytes {"arg0": "0x04030201", "arg1": "0x08070605"} -> 2049
; check bytes: i32 u0xdd70) => i32 u0xdd60) -> differs: a wrong value
define i32 @bytes(i32 %low, i32 %high) {
  %both = call i32 @llvm.nvvm.prmt(i32 %low, i32 %high, i32 u0xdd70)
  %r = and i32 %both, 65535
  ret i32 %r
}

; run upward {"arg0": 1.25} -> 2
; run upward {"arg0": "nan"} -> 0
; check upward: f2i.rp => f2i.rz -> differs: a wrong value
define i32 @upward(float %x) {
  %r = call i32 @llvm.nvvm.f2i.rp(float %x)
  ret i32 %r
}

; run butterfly {"*arg0": [0, 0, 0, 0]} -> *arg0 = [1, 0, 3, 2]
; check butterfly: shfl.sync.bfly => shfl.sync.up -> differs: a wrong value
define ptx_kernel void @butterfly(ptr %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %id, i32 1, i32 31)
  %place = getelementptr i32, ptr %out, i32 %id
  store i32 %other, ptr %place
  ret void
}

; run counted {"*arg0": [0]} -> *arg0 = [3]
; check counted: red.popc.aligned.all(i32 0, i1 %is_later) => red.popc.aligned.all(i32 0, i1 true) -> differs: a wrong value
define ptx_kernel void @counted(ptr %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_later = icmp ne i32 %id, 0
  %count = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %is_later)
  store i32 %count, ptr %out
  ret void
}

; A launch aligns an argument as its kernel asks.
; check copied: byval(i32) align 1 => byval(i32) align 16 -> tested
define ptx_kernel void @copied(ptr byval(i32) align 1 %argument, ptr %copy) {
  %word = load i32, ptr %argument, align 1
  store i32 %word, ptr %copy
  ret void
}

; Nothing writes a kernel's arguments, so a load of one may pass a store.
; check parameter: store i8 1, ptr %other => & ret i8 %byte => store i8 1, ptr %other\nret i8 %byte -> tested
define i8 @parameter(ptr %generic, ptr %other) {
  %in_parameters = addrspacecast ptr %generic to ptr addrspace(101)
  store i8 1, ptr %other
  %byte = load i8, ptr addrspace(101) %in_parameters
  ret i8 %byte
}
