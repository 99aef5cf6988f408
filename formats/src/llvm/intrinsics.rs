//! The names and the older signatures of LLVM's intrinsics.

use std::fmt::Write;

use passproof_ir::{Dialect, FloatEncoding, Intrinsic, Module, Type, TypeKind};
use smallvec::{SmallVec, smallvec};

/// What a call of a function named `llvm.…` becomes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Meaning {
    #[default]
    Call,
    Intrinsic {
        intrinsic: Intrinsic,
        inline: bool,
    },
    /// It only carries metadata.
    Debug,
}

pub(super) fn meaning(name: &str) -> Meaning {
    let Some(mut name) = name.strip_prefix("llvm.") else { return Meaning::Call };
    if name.starts_with("dbg.") || name == "experimental.noalias.scope.decl" {
        return Meaning::Debug;
    }
    while let Some((rest, last)) = name.rsplit_once('.')
        && matches!(last.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..] | b"bf16")
    {
        name = rest;
    }
    let inline = matches!(name, "memcpy.inline" | "memset.inline");
    let is_llvms = !name.starts_with("spirv.") && !name.starts_with("glsl.");
    Intrinsic::from_name(if inline { name.trim_end_matches(".inline") } else { name })
        .filter(|_| is_llvms)
        .map_or(Meaning::Call, |intrinsic| Meaning::Intrinsic { intrinsic, inline })
}

/// An alignment that older LLVM passes as an operand. The IR has it as an attribute of the pointers, as LLVM 22 does.
#[derive(Clone, Copy)]
pub(super) struct AlignOperand {
    /// How many operands there are with it.
    pub count: usize,
    pub position: usize,
    pub pointers: &'static [u32],
}

pub(super) fn align_operand(intrinsic: Intrinsic) -> Option<AlignOperand> {
    let (count, position, pointers): (_, _, &[u32]) = match intrinsic {
        Intrinsic::MemCpy | Intrinsic::MemMove => (5, 3, &[0, 1]),
        Intrinsic::MemSet => (5, 3, &[0]),
        Intrinsic::MaskedLoad | Intrinsic::MaskedGather => (4, 1, &[0]),
        Intrinsic::MaskedStore | Intrinsic::MaskedScatter => (4, 2, &[1]),
        _ => return None,
    };
    Some(AlignOperand { count, position, pointers })
}

/// A use of an intrinsic, as far as it decides which function is called.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Overload {
    pub intrinsic: Intrinsic,
    pub inline: bool,
    pub result: Type,
    pub operands: SmallVec<[Type; 4]>,
}

impl Overload {
    pub(super) fn name(&self, module: &Module) -> String {
        let mut name = format!("llvm.{}{}", self.intrinsic.name(), if self.inline { ".inline" } else { "" });
        for ty in self.suffixes(module) {
            name.push('.');
            mangle(&mut name, module, ty);
        }
        name
    }

    fn suffixes(&self, module: &Module) -> SmallVec<[Type; 3]> {
        use Intrinsic::*;
        let operand = |index: usize| self.operands.get(index).copied().unwrap_or(Type::VOID);
        let last = operand(self.operands.len().wrapping_sub(1));
        let is_dxc = module.dialect == Dialect::Dxc;
        match self.intrinsic {
            Assume => smallvec![],
            LifetimeStart | LifetimeEnd if is_dxc => smallvec![],
            LifetimeStart | LifetimeEnd => smallvec![last],
            Powi | MaskedLoad | MaskedGather if is_dxc => smallvec![self.result],
            MaskedStore | MaskedScatter if is_dxc => smallvec![operand(0)],
            SCmp | UCmp | FpToSiSat | FpToUiSat | MaskedLoad | MaskedGather => smallvec![self.result, operand(0)],
            Ldexp | Powi | MaskedStore | MaskedScatter => smallvec![operand(0), operand(1)],
            Frexp => module.types.members(self.result).iter().map(|member| member.ty).collect(),
            MemCpy | MemMove => smallvec![operand(0), operand(1), operand(2)],
            MemSet => smallvec![operand(0), operand(2)],
            ReduceFAdd | ReduceFMul => smallvec![last],
            _ => smallvec![operand(0)],
        }
    }
}

fn mangle(name: &mut String, module: &Module, ty: Type) {
    let (letter, number, inner) = match module.types.kind(ty) {
        TypeKind::Int { bits, .. } => ('i', bits.into(), None),
        TypeKind::Float { encoding: FloatEncoding::BFloat, .. } => return name.push_str("bf16"),
        TypeKind::Float { bits, .. } => ('f', bits.into(), None),
        TypeKind::Pointer { space, pointee } => ('p', space.0.into(), pointee),
        TypeKind::Vector { element, len } => ('v', len.into(), Some(element)),
        TypeKind::Array { element, len, .. } => ('a', len, Some(element)),
        _ => return name.push_str(&module.symbols[module.types.name(ty)]),
    };
    _ = write!(name, "{letter}{number}");
    if let Some(inner) = inner {
        mangle(name, module, inner);
    }
}
