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
