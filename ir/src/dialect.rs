//! The source languages, and the points on which they disagree.

use crate::AddrSpace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Current LLVM IR, with opaque pointers.
    Llvm,
    /// LLVM 3.7 as DXC writes it, with typed pointers.
    Dxc,
    /// SPIR-V under Vulkan's rules.
    Spirv,
}

/// What the engines need to know of a dialect.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Whether an oversized shift, an overflowing conversion and the like give poison, and branching on `undef` is
    /// undefined behaviour. Otherwise they give an arbitrary value.
    pub has_poison: bool,
    /// Whether float arithmetic may be rewritten, flush denormals and ignore NaN, infinity and the sign of zero unless
    /// the module says otherwise.
    pub relaxed_floats: bool,
    /// Whether a load that races is undefined behaviour. Otherwise it only gives `undef`.
    pub racing_load_is_undefined: bool,
    /// The memory that the invocations of a workgroup share.
    pub workgroup_space: AddrSpace,
}

impl Dialect {
    pub fn rules(self) -> Rules {
        let spirv = self == Dialect::Spirv;
        Rules {
            has_poison: !spirv,
            relaxed_floats: spirv,
            racing_load_is_undefined: spirv,
            workgroup_space: if spirv { spirv::StorageClass::Workgroup.into() } else { AddrSpace(3) },
        }
    }
}
