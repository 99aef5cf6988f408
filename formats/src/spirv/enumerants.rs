//! The names and parameters of enumerants, from their numbers.

use rspirv::binary::Disassemble;
use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind};

macro_rules! enumerants {
    (values: $($value:ident)*; masks: $($mask:ident)*;) => {
        fn typed(kind: OperandKind, word: u32) -> Option<Operand> {
            match kind {
                $(OperandKind::$value => spirv::$value::from_u32(word).map(Operand::$value),)*
                $(OperandKind::$mask => spirv::$mask::from_bits(word).map(Operand::$mask),)*
                _ => None,
            }
        }

        fn is_mask(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$mask)|*)
        }

        /// What the assembler calls it.
        pub(super) fn name(kind: OperandKind, word: u32) -> Option<String> {
            Some(match typed(kind, word)? {
                $(Operand::$mask(mask) => mask.disassemble(),)*
                value => value.to_string(),
            })
        }
    };
}

enumerants! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat FPRoundingMode LinkageType AccessQualifier
        HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn GroupOperation Capability PackedVectorFormat
        FPEncoding;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess
        RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
        MatrixMultiplyAccumulateOperands TensorOperands;
}

/// The operands that follow an enumerant; `None` if it is not known.
pub(super) fn parameters(kind: OperandKind, word: u32) -> Option<Vec<LogicalOperand>> {
    if !is_mask(kind) {
        return Some(typed(kind, word)?.additional_operands());
    }
    // They come in the order of the bits, which is not the order that `rspirv` gives for a whole mask.
    let bits = (0..32 - word.leading_zeros()).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
    bits.map(|bit| Some(typed(kind, bit)?.additional_operands())).collect::<Option<Vec<_>>>().map(|all| all.concat())
}
