//! Where a module runs, and the rules that follow from that and from its format.

use spirv::{AddressingModel, ExecutionModel, MemoryModel, StorageClass};

use crate::{AddrSpace, Dialect, Module};

/// The target whose rules a module follows. Vulkan and OpenCL modules may be in either format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Environment {
    /// LangRef alone.
    Llvm,
    Dxil,
    Vulkan,
    OpenCl,
    Amdgpu,
    Nvptx,
}

/// The points on which formats and environments disagree.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub environment: Environment,
    /// Whether an oversized shift, an overflowing conversion and the like give poison, which arguments and memory may
    /// then hold too. Otherwise they give an arbitrary value.
    pub has_poison: bool,
    /// Whether it is undefined behaviour to branch on `undef`. Otherwise the branch goes either way.
    pub branch_on_undef_is_undefined: bool,
    /// Whether a pointer argument always names a whole variable of its own, as in SPIR-V's logical addressing.
    pub logical_pointers: bool,
    /// Whether a store also writes the padding of its type, with `undef`.
    pub stores_write_padding: bool,
    /// Whether volatile accesses keep their order and their type, and a volatile store may never return.
    pub strict_volatile: bool,
    /// Whether an access to one of the module's own objects must have the alignment that it states. HLSL's front ends
    /// state more than their layouts give, and their targets' memory is arrays of scalars.
    pub aligned_objects: bool,
    /// Whether float arithmetic may be rewritten, flush denormals and ignore NaN, infinity and the sign of zero unless
    /// the module says otherwise.
    pub relaxed_floats: bool,
    /// Whether a NaN or an infinity against a fast-math flag gives poison. Otherwise it gives an arbitrary value.
    pub fast_math_poisons: bool,
    /// Whether a load that races is undefined behaviour. Otherwise it only gives `undef`.
    pub racing_load_is_undefined: bool,
    /// Whether each invocation has its own copy of an internal global, as of an HLSL `static`.
    pub private_globals: bool,
    /// The memory that the invocations of a workgroup share.
    pub workgroup_space: AddrSpace,
}

impl Rules {
    /// Those of LangRef alone.
    pub const LLVM: Rules = Rules {
        environment: Environment::Llvm,
        has_poison: true,
        branch_on_undef_is_undefined: true,
        logical_pointers: false,
        stores_write_padding: true,
        strict_volatile: true,
        aligned_objects: true,
        relaxed_floats: false,
        fast_math_poisons: true,
        racing_load_is_undefined: false,
        private_globals: true,
        workgroup_space: AddrSpace(3),
    };
}

impl Module {
    /// A SPIR-V module names its environment by its memory model, and an LLVM module by its triple.
    pub fn environment(&self) -> Environment {
        let triple = &self.symbols[self.triple];
        match self.dialect {
            Dialect::Dxc => Environment::Dxil,
            Dialect::Spirv => {
                let has_kernel = self.shader.entry_points.iter().any(|it| it.stage == ExecutionModel::Kernel as u32);
                let is_opencl = has_kernel || self.shader.memory_model == MemoryModel::OpenCL as u32;
                if is_opencl { Environment::OpenCl } else { Environment::Vulkan }
            }
            Dialect::Llvm => match triple.split('-').next().unwrap_or_default() {
                "amdgcn" | "r600" => Environment::Amdgpu,
                "nvptx" | "nvptx64" => Environment::Nvptx,
                arch if arch.starts_with("dxil") => Environment::Dxil,
                arch if arch.starts_with("spir") => {
                    let is_physical = ["spirv32", "spirv64", "spir32", "spir64"].iter().any(|it| arch.starts_with(it));
                    let is_logical = triple.contains("vulkan") || !is_physical && arch != "spir";
                    if is_logical { Environment::Vulkan } else { Environment::OpenCl }
                }
                _ if self.symbols.find("dx.valver").is_some() => Environment::Dxil,
                _ => Environment::Llvm,
            },
        }
    }

    pub fn rules(&self) -> Rules {
        use Environment::*;
        let (environment, is_llvm) = (self.environment(), self.dialect != Dialect::Spirv);
        let physical = [AddressingModel::Physical32, AddressingModel::Physical64].map(|model| model as u32);
        let from_hlsl = self.dialect == Dialect::Dxc || is_llvm && self.symbols.find("dx.valver").is_some();
        Rules {
            environment,
            has_poison: is_llvm,
            branch_on_undef_is_undefined: is_llvm,
            logical_pointers: !is_llvm && !physical.contains(&self.shader.addressing_model),
            stores_write_padding: is_llvm,
            strict_volatile: is_llvm,
            aligned_objects: !(from_hlsl || is_llvm && environment == Vulkan),
            relaxed_floats: !is_llvm && environment == Vulkan,
            fast_math_poisons: self.dialect == Dialect::Llvm,
            racing_load_is_undefined: !is_llvm,
            private_globals: matches!(environment, Llvm | Dxil | Vulkan),
            workgroup_space: if is_llvm { AddrSpace(3) } else { StorageClass::Workgroup.into() },
        }
    }
}
