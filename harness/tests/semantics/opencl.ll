; OpenCL's built-in functions, by their mangled names.
target triple = "spirv64-unknown-unknown"

; run greater {"arg0": -1, "arg1": 2} -> 2
; check greater: _Z3maxii => _Z3maxjj -> differs: a wrong value
define i32 @greater(i32 %a, i32 %b) {
  %r = call i32 @_Z3maxii(i32 %a, i32 %b)
  ret i32 %r
}

; run saturated {"arg0": 300.5} -> 127
; run saturated {"arg0": 2.5} -> 3
; check saturated: char_sat_rtp => char_sat_rtn -> differs: a wrong value
define i8 @saturated(float %x) {
  %r = call i8 @_Z20convert_char_sat_rtpf(float %x)
  ret i8 %r
}

; run scanned {"*arg0": [1, 2, 3, 4]} -> *arg0 = [1, 3, 6, 10]
; check scanned: scan_inclusive => scan_exclusive -> differs: a wrong value
define spir_kernel void @scanned(ptr addrspace(1) %data) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %place = getelementptr i32, ptr addrspace(1) %data, i64 %id
  %own = load i32, ptr addrspace(1) %place
  %sum = call i32 @_Z29work_group_scan_inclusive_addi(i32 %own)
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

; run pair {"*arg0": [1, 2, 3, 4]} -> [3, 4]
; check pair: (i64 1, ptr => (i64 0, ptr -> differs: a wrong value
define <2 x i32> @pair(ptr addrspace(1) %data) {
  %r = call <2 x i32> @_Z6vload2mPU3AS1Ki(i64 1, ptr addrspace(1) %data)
  ret <2 x i32> %r
}

declare i32 @_Z3maxii(i32, i32)
declare i8 @_Z20convert_char_sat_rtpf(float)
declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z29work_group_scan_inclusive_addi(i32)
declare <2 x i32> @_Z6vload2mPU3AS1Ki(i64, ptr addrspace(1))
