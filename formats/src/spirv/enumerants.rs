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

        /// The enumerant that [`name`] calls `text`.
        pub(super) fn number(kind: OperandKind, text: &str) -> Option<u32> {
            let bit = |part| (0..32).map(|bit| 1 << bit).chain([0]).find(|&bit| name(kind, bit).as_deref() == Some(part));
            match kind {
                OperandKind::Dim => format!("Dim{text}").parse::<spirv::Dim>().ok().map(|dim| dim as u32),
                _ if is_mask(kind) => text.split('|').try_fold(0, |mask, part| Some(mask | bit(part)?)),
                _ => value_number(kind, text),
            }
        }

        fn value_number(kind: OperandKind, text: &str) -> Option<u32> {
            match kind {
                $(OperandKind::$value => text.parse::<spirv::$value>().ok().map(|value| value as u32),)*
                _ => None,
            }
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
        FPEncoding FPDenormMode FPOperationMode QuantizationModes OverflowModes InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters;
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
