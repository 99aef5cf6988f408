//! The classes of what SPIR-V's grammar defines.

use spirv::{Decoration, ExecutionMode, FunctionControl, LoopControl, MemoryAccess, Scope};

use super::Class;
use crate::program::SyncScope;

pub fn decoration(number: u32) -> Class {
    use Decoration::*;
    match Decoration::from_u32(number) {
        Some(GLSLShared | GLSLPacked | UserSemantic | UserTypeGOOGLE | CounterBuffer) => Class::Inert,
        // A compiler may assume these two anyway: a variable is not aliased unless it says so, and a device address is.
        Some(Restrict | AliasedPointer) => Class::Inert,
        Some(
            RelaxedPrecision | SpecId | Block | BufferBlock | RowMajor | ColMajor | ArrayStride | MatrixStride
            | BuiltIn | Volatile | Coherent | Location | Component | Index | Binding | DescriptorSet | Offset
            | FPRoundingMode | FPFastMathMode | NoContraction | NoSignedWrap | NoUnsignedWrap | NonUniform
            | SaturatedConversion | CPacked,
        ) => Class::Modelled,
        Some(
            NonWritable | NonReadable | RestrictPointer | Constant | Uniform | UniformId | Alignment | AlignmentId
            | MaxByteOffset | MaxByteOffsetId,
        ) => Class::Promise,
        Some(Aliased | Invariant) => Class::Demand,
        Some(
            Flat | NoPerspective | Centroid | Sample | PerVertexKHR | ExplicitInterpAMD | Patch | PerPrimitiveEXT
            | PerViewNV | PerTaskNV | Stream | XfbBuffer | XfbStride | InputAttachmentIndex | LinkageAttributes,
        ) => Class::Interface,
        _ => Class::Unlisted,
    }
}

pub fn execution_mode(number: u32) -> Class {
    use ExecutionMode::*;
    match ExecutionMode::from_u32(number) {
        Some(LocalSizeHint | LocalSizeHintId | VecTypeHint) => Class::Inert,
        Some(
            LocalSize
            | LocalSizeId
            | SubgroupSize
            | DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ
            | FPFastMathDefault
            | ContractionOff,
        ) => Class::Modelled,
        Some(
            DepthGreater
            | DepthLess
            | DepthUnchanged
            | StencilRefUnchangedFrontAMD
            | StencilRefGreaterFrontAMD
            | StencilRefLessFrontAMD
            | StencilRefUnchangedBackAMD
            | StencilRefGreaterBackAMD
            | StencilRefLessBackAMD
            | NonCoherentColorAttachmentReadEXT
            | NonCoherentDepthAttachmentReadEXT
            | NonCoherentStencilAttachmentReadEXT,
        ) => Class::Promise,
        Some(MaximallyReconvergesKHR | SubgroupUniformControlFlowKHR | RequireFullQuadsKHR | QuadDerivativesKHR) => {
            Class::Demand
        }
        Some(
            Invocations
            | SpacingEqual
            | SpacingFractionalEven
            | SpacingFractionalOdd
            | VertexOrderCw
            | VertexOrderCcw
            | PixelCenterInteger
            | OriginUpperLeft
            | OriginLowerLeft
            | EarlyFragmentTests
            | EarlyAndLateFragmentTestsAMD
            | PostDepthCoverage
            | PointMode
            | Xfb
            | DepthReplacing
            | StencilRefReplacingEXT
            | InputPoints
            | InputLines
            | InputLinesAdjacency
            | Triangles
            | InputTrianglesAdjacency
            | Quads
            | Isolines
            | OutputVertices
            | OutputPoints
            | OutputLineStrip
            | OutputTriangleStrip
            | OutputLinesEXT
            | OutputPrimitivesEXT
            | OutputTrianglesEXT
            | DerivativeGroupQuadsKHR
            | DerivativeGroupLinearKHR
            | PixelInterlockOrderedEXT
            | PixelInterlockUnorderedEXT
            | SampleInterlockOrderedEXT
            | SampleInterlockUnorderedEXT
            | ShadingRateInterlockOrderedEXT
            | ShadingRateInterlockUnorderedEXT,
        ) => Class::Interface,
        _ => Class::Unlisted,
    }
}

/// One bit of a memory access mask.
pub fn memory_operand(bit: u32) -> Class {
    match MemoryAccess::from_bits_retain(bit) {
        MemoryAccess::NONTEMPORAL => Class::Inert,
        MemoryAccess::VOLATILE
        | MemoryAccess::ALIGNED
        | MemoryAccess::MAKE_POINTER_AVAILABLE
        | MemoryAccess::MAKE_POINTER_VISIBLE
        | MemoryAccess::NON_PRIVATE_POINTER => Class::Modelled,
        _ => Class::Unlisted,
    }
}

/// One bit of a loop control mask.
pub fn loop_control(bit: u32) -> Class {
    match LoopControl::from_bits_retain(bit) {
        LoopControl::UNROLL | LoopControl::DONT_UNROLL | LoopControl::PEEL_COUNT | LoopControl::PARTIAL_COUNT => {
            Class::Inert
        }
        LoopControl::DEPENDENCY_INFINITE
        | LoopControl::DEPENDENCY_LENGTH
        | LoopControl::MIN_ITERATIONS
        | LoopControl::MAX_ITERATIONS
        | LoopControl::ITERATION_MULTIPLE => Class::Promise,
        _ => Class::Unlisted,
    }
}

/// One bit of a function control mask.
pub fn function_control(bit: u32) -> Class {
    match FunctionControl::from_bits_retain(bit) {
        FunctionControl::INLINE | FunctionControl::DONT_INLINE | FunctionControl::OPT_NONE_EXT => Class::Inert,
        FunctionControl::PURE | FunctionControl::CONST => Class::Promise,
        _ => Class::Unlisted,
    }
}

/// The invocations that a scope holds, or `None` if it is not listed. Before Vulkan's memory model, `Device` meant what
/// `QueueFamily` does in it.
pub fn scope(number: u32, vulkan_model: bool) -> Option<SyncScope> {
    Some(match Scope::from_u32(number)? {
        Scope::Invocation => SyncScope::Invocation,
        Scope::Subgroup => SyncScope::Subgroup,
        Scope::Workgroup => SyncScope::Workgroup,
        Scope::QueueFamily => SyncScope::Device,
        Scope::Device if !vulkan_model => SyncScope::Device,
        Scope::Device | Scope::CrossDevice => SyncScope::System,
        Scope::ShaderCallKHR => return None,
    })
}
