//! What a module says beside its code: attributes, metadata, decorations, flags and capabilities.

use passproof_formats::{Format, ReadOptions};
use passproof_ir::{
    Const, Dialect, Flags, FloatEncoding, Func, Global, Inst, List, Module, Note, NoteKind, Op, TypeKind, Value,
};
use spirv::{Capability, Decoration, ExecutionMode};

use super::{Base, Draft, Step};

/// The decorations that only promise or hint. The rest say how a shader meets its pipeline, or what its code means.
const OPTIONAL: [Decoration; 10] = {
    use Decoration::*;
    [
        RelaxedPrecision,
        NoContraction,
        NoSignedWrap,
        NoUnsignedWrap,
        NonWritable,
        NonReadable,
        Restrict,
        Invariant,
        UserSemantic,
        UserTypeGOOGLE,
    ]
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Inst(Func, Inst),
    Func(Func),
    Global(Global),
}

impl Holder {
    fn notes(self, module: &Module) -> List<Note> {
        match self {
            Holder::Inst(func, inst) => module[func][inst].notes,
            Holder::Func(func) => module[func].notes,
            Holder::Global(global) => module[global].notes,
        }
    }

    fn notes_mut(self, module: &mut Module) -> &mut List<Note> {
        match self {
            Holder::Inst(func, inst) => &mut module[func][inst].notes,
            Holder::Func(func) => &mut module[func].notes,
            Holder::Global(global) => &mut module[global].notes,
        }
    }
}

/// Drops a debug record.
#[derive(Hash)]
pub(super) struct DebugInfo;

impl Step for DebugInfo {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let insts = module.funcs().flat_map(|func| module[func].all_insts().map(move |inst| (func, inst)));
        insts.filter(|&(func, inst)| module[func][inst].op == Op::Debug).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, inst)| draft.module[func].remove(inst));
    }
}

/// Drops an attribute, attachment or decoration.
#[derive(Hash)]
pub(super) struct Notes;

impl Step for Notes {
    type Site = (Holder, Note);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let insts = base.insts(|_, _| true).into_iter().map(|(func, inst)| Holder::Inst(func, inst));
        let holders = insts.chain(module.funcs().map(Holder::Func)).chain(module.globals().map(Holder::Global));
        let is_optional = |&(_, note): &Self::Site| match module.notes[note].kind {
            NoteKind::Decoration { decoration, .. } => OPTIONAL.iter().any(|&optional| optional as u32 == decoration),
            _ => true,
        };
        let notes = |holder: Holder| module.notes[holder.notes(module)].iter().map(move |&note| (holder, note));
        holders.flat_map(notes).filter(is_optional).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = &mut draft.module;
        for run in sites.chunk_by(|a, b| a.0 == b.0) {
            let holder = run[0].0;
            let mut kept = module.notes[holder.notes(module)].to_vec();
            kept.retain(|&note| !run.contains(&(holder, note)));
            *holder.notes_mut(module) = module.notes.list(kept);
        }
    }
}

/// Drops a type, constant or piece of metadata that the source declared. What is in use is still written.
#[derive(Hash)]
pub(super) struct Declarations;

impl Step for Declarations {
    type Site = Value;

    fn sites(&self, base: &Base) -> Vec<Value> {
        let module = base.module();
        let is_sized = |entry: &passproof_ir::EntryPoint| entry.modes(ExecutionMode::LocalSize).next().is_some();
        let has_sizes = module.shader.entry_points.iter().all(is_sized);
        let is_built_in = |constant: Const| {
            module.notes.decoration(module.consts[constant].notes, None, Decoration::BuiltIn).is_some()
        };
        // A constant may be all that states the size of a workgroup.
        module
            .declared
            .iter()
            .rev()
            .copied()
            .filter(|value| has_sizes || !value.constant().is_some_and(is_built_in))
            .collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Value]) {
        let dropped: rustc_hash::FxHashSet<_> = sites.iter().collect();
        draft.module.declared.retain(|value| !dropped.contains(value));
    }
}

/// Drops the line that states LLVM's target triple, or its data layout.
#[derive(Hash)]
pub(super) struct Target;

impl Step for Target {
    type Site = &'static str;

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        if base.module().dialect == Dialect::Llvm { vec!["target triple", "target datalayout"] } else { Vec::new() }
    }

    /// Every type is measured by the layout, so the module is read anew.
    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let text = passproof_formats::text(&draft.module);
        let stays = |line: &&str| !sites.iter().any(|start| line.starts_with(start));
        let text: String = text.split_inclusive('\n').filter(stays).collect();
        if let Ok(module) = passproof_formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default()) {
            draft.start_over(module);
        }
    }
}

/// Gives a workgroup one invocation, after which new outputs cannot race.
#[derive(Hash)]
pub(super) struct OneInvocation;

impl Step for OneInvocation {
    type Site = ();

    fn sites(&self, _: &Base) -> Vec<()> {
        vec![()]
    }

    fn apply(&self, draft: &mut Draft, _: &[()]) {
        let modes = draft.module.shader.entry_points.iter_mut().flat_map(|entry| &mut entry.modes);
        modes
            .filter(|it| it.mode == ExecutionMode::LocalSize as u32)
            .for_each(|it| it.operands.fill(Value::Literal(1)));
    }
}

/// Drops a flag of an instruction, or else its ordering and optional operands.
#[derive(Hash)]
pub(super) struct PlainOperations;

impl Step for PlainOperations {
    /// No flags stand for the rest.
    type Site = (Func, Inst, Flags);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let mut descriptive = Flags::EFFECTFUL | Flags::CONVERGENT | Flags::UNKNOWN;
        descriptive.set(Flags::VOLATILE, module.dialect == Dialect::Spirv);
        let of_inst = |(func, inst): (Func, Inst)| {
            let (flags, has_extras) =
                (module[func][inst].flags - descriptive, plain_operands(module, func, inst).is_some());
            // Fast-math flags go together, or a fault that needs none of them would cost a test for each.
            let groups = (flags - Flags::FAST).iter().chain(Some(flags & Flags::FAST).filter(|fast| !fast.is_empty()));
            groups.chain(has_extras.then(Flags::empty)).map(move |flag| (func, inst, flag))
        };
        base.insts(|_, _| true).into_iter().flat_map(of_inst).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = &mut draft.module;
        for &(func, inst, flag) in sites {
            module[func][inst].flags -= flag;
            if flag.is_empty()
                && let Some(operands) = plain_operands(module, func, inst)
            {
                module[func].set_operands(inst, &operands);
                module[func][inst].ordering = None;
                if module.dialect == Dialect::Spirv {
                    module[func][inst].flags -= Flags::VOLATILE;
                }
            }
        }
    }
}

/// The operands of the instruction's plainest form, unless it has that form.
fn plain_operands(module: &Module, func: Func, inst: Inst) -> Option<Vec<Value>> {
    let (data, operands) = (&module[func][inst], module[func].operands(inst));
    let is_logical = module.shader.addressing_model == spirv::AddressingModel::Logical as u32;
    let plain = match data.op {
        Op::Load if is_logical => operands[..1].to_vec(),
        Op::Store | Op::CopyMemory if is_logical => operands[..2].to_vec(),
        Op::Alloca | Op::Variable => Vec::new(),
        Op::Branch => operands[..3].to_vec(),
        Op::SelectionMerge => vec![operands[0], Value::Literal(0)],
        Op::LoopMerge => vec![operands[0], operands[1], Value::Literal(0)],
        _ => return None,
    };
    (plain != operands || data.ordering.is_some()).then_some(plain)
}

/// Drops a capability that nothing calls for. Only those are judged whose every use is known here.
#[derive(Hash)]
pub(super) struct Capabilities;

impl Step for Capabilities {
    type Site = u32;

    fn sites(&self, base: &Base) -> Vec<u32> {
        use Capability::*;
        // Read back, a module declares exactly the types that its file has.
        let module = &base.case.reread;
        let declares = |wanted: &dyn Fn(TypeKind) -> bool| {
            module.declared.iter().any(|value| matches!(*value, Value::Type(ty) if wanted(module.types.kind(ty))))
        };
        let has_int = |width| declares(&|kind| matches!(kind, TypeKind::Int { bits, .. } if bits == width));
        let has_float = |bits| declares(&|kind| kind == TypeKind::Float { bits, encoding: FloatEncoding::Ieee });
        let has_foreign = || {
            let is_built_in =
                |global: Global| module.notes.decoration(module[global].notes, None, Decoration::BuiltIn).is_some();
            declares(&|kind| matches!(kind, TypeKind::Opaque(_)))
                || module.globals().any(is_built_in)
                || !base.insts(|func, inst| matches!(base.module()[func][inst].op, Op::Foreign(_))).is_empty()
        };
        let is_needed = |capability| match capability {
            Int8 | StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => has_int(8),
            StorageBuffer16BitAccess
            | UniformAndStorageBuffer16BitAccess
            | StoragePushConstant16
            | StorageInputOutput16 => has_int(16) || has_float(16),
            Int16 => has_int(16),
            Int64 | Int64Atomics => has_int(64),
            Float16 => has_float(16),
            Float64 => has_float(64),
            ImageQuery
            | ImageGatherExtended
            | ImageCubeArray
            | ImageBuffer
            | Image1D
            | Sampled1D
            | SampledBuffer
            | SampledCubeArray
            | StorageImageExtendedFormats
            | StorageImageReadWithoutFormat
            | StorageImageWriteWithoutFormat
            | DerivativeControl
            | InterpolationFunction
            | GroupNonUniformVote
            | GroupNonUniformArithmetic
            | GroupNonUniformBallot
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleRelative
            | GroupNonUniformClustered
            | GroupNonUniformQuad => has_foreign(),
            _ => true,
        };
        module
            .shader
            .capabilities
            .iter()
            .copied()
            .filter(|&it| !Capability::from_u32(it).is_none_or(is_needed))
            .collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[u32]) {
        draft.module.shader.capabilities.retain(|capability| !sites.contains(capability));
    }
}
