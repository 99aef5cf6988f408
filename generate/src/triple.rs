//! The GPU targets of LLVM that cases can be kernels or shaders for.

use std::fmt;
use std::str::FromStr;

use passproof_ir::AddrSpace;

use crate::features::all_of;
use crate::{Features, UnknownName};

/// A target triple. The first three have kernels, and the others HLSL's compute shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triple {
    Amdgpu,
    Nvptx,
    OpenCl,
    Dxil,
    Vulkan,
}

/// How a target spells what all of them have.
pub(crate) struct Conventions {
    name: &'static str,
    pub layout: &'static str,
    /// The calling convention of its kernels. Shaders have none, and get their buffers from bindings.
    pub kernel: Option<&'static str>,
    /// The address spaces of buffers and of constant tables, and the one that pointers to all others can be cast to.
    pub buffers: AddrSpace,
    pub constants: AddrSpace,
    pub generic: AddrSpace,
    /// The `syncscope` of a workgroup and of a device.
    pub scopes: Option<[&'static str; 2]>,
}

const SPIR: &str = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

/// In the order of the variants. The layouts are those of LLVM 22.
const CONVENTIONS: [Conventions; 5] = [
    Conventions {
        name: "amdgcn-amd-amdhsa",
        layout: "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
                 p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-\
                 v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
        kernel: Some("amdgpu_kernel"),
        buffers: AddrSpace(1),
        constants: AddrSpace(4),
        generic: AddrSpace(0),
        scopes: Some(["workgroup", "agent"]),
    },
    Conventions {
        name: "nvptx64-nvidia-cuda",
        layout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        kernel: Some("ptx_kernel"),
        buffers: AddrSpace(0),
        constants: AddrSpace(4),
        generic: AddrSpace(0),
        scopes: Some(["block", "device"]),
    },
    Conventions {
        name: "spirv64-unknown-unknown",
        layout: SPIR,
        kernel: Some("spir_kernel"),
        buffers: AddrSpace(1),
        constants: AddrSpace(1),
        generic: AddrSpace(4),
        scopes: Some(["workgroup", "device"]),
    },
    Conventions {
        name: "dxil-pc-shadermodel6.6-compute",
        layout: "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64",
        kernel: None,
        buffers: AddrSpace(0),
        constants: AddrSpace(0),
        generic: AddrSpace(0),
        scopes: None,
    },
    Conventions {
        name: "spirv-unknown-vulkan-compute",
        layout: "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10",
        kernel: None,
        buffers: AddrSpace(11),
        constants: AddrSpace(10),
        generic: AddrSpace(0),
        scopes: None,
    },
];

impl Triple {
    pub const ALL: [Triple; 5] = [Triple::Amdgpu, Triple::Nvptx, Triple::OpenCl, Triple::Dxil, Triple::Vulkan];

    /// The triple that its cases state.
    pub fn name(self) -> &'static str {
        self.conventions().name
    }

    pub(crate) fn conventions(self) -> &'static Conventions {
        &CONVENTIONS[self as usize]
    }

    pub(crate) fn has_kernels(self) -> bool {
        self.conventions().kernel.is_some()
    }

    /// The features that none of its cases can have.
    pub(crate) fn lacks(self) -> Features {
        let of_all = all_of!(EXTERNAL_CALLS PRECISE ROTATIONS CLUSTERS SUBGROUP_TYPES);
        let of_shaders = all_of!(
            ODD_INTS WIDE_INTS WIDE_VECTORS PACKED_LANES EMPTY_ARRAYS ALLOCA_COUNTS BYTE_OFFSETS POINTER_MERGES ESCAPES ALIASING
            IRREDUCIBLE MASKED_REGIONS MESSAGE_PASSING FLOAT_ATOMICS
        );
        let of_ballots = all_of!(BALLOTS SUBGROUP_SHUFFLES RELATIVE_SHUFFLES);
        match self {
            Triple::Amdgpu | Triple::Nvptx => of_all,
            Triple::OpenCl => of_all | of_ballots,
            Triple::Dxil | Triple::Vulkan => of_all | of_ballots | of_shaders,
        }
    }
}

/// Reads a triple by its architecture. Vendors, systems and versions make no difference to the cases.
impl FromStr for Triple {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Triple, UnknownName> {
        match text.split('-').next().unwrap_or_default() {
            "amdgcn" => Ok(Triple::Amdgpu),
            "nvptx64" => Ok(Triple::Nvptx),
            arch if arch.starts_with("dxil") => Ok(Triple::Dxil),
            arch if arch.starts_with("spirv") && text.contains("vulkan") => Ok(Triple::Vulkan),
            arch if arch.starts_with("spirv64") => Ok(Triple::OpenCl),
            _ => {
                UnknownName::look_up("GPU triple", text, Triple::ALL.into_iter().map(|triple| (triple, triple.name())))
            }
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
