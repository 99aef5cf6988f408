//! Specialisation constants that size arrays and workgroups. A program is lowered for one value of each, so to vary one is to
//! make another module.

use std::collections::{BTreeMap, BTreeSet};

use passproof_ir::{ConstKind, Module, Type, TypeKind, Value, low_bits};
use rustc_hash::FxHashSet;
use spirv::ExecutionMode;

use crate::Lowerer;
use crate::lower::{spec_id, workgroup_size_constant};

/// A specialisation constant that some size depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizing {
    pub id: u32,
    pub default: u128,
    pub bits: u32,
}

/// The specialisation constants that `values` are computed from.
pub(crate) fn constants_in(module: &Module, values: impl IntoIterator<Item = Value>) -> Vec<Sizing> {
    let (mut pending, mut seen, mut found) = (Vec::from_iter(values), FxHashSet::default(), Vec::<Sizing>::new());
    while let Some(value) = pending.pop() {
        let Some(constant) =
            value.constant().filter(|&constant| module.bits_of(value).is_none() && seen.insert(constant))
        else {
            continue;
        };
        if let (Some(id), ConstKind::Specialised(default)) = (spec_id(module, constant), module.consts[constant].kind) {
            found.push(Sizing { id, default, bits: module.types.bits(module.consts[constant].ty) as u32 });
        }
        pending.extend(module.consts.operands(constant));
    }
    found.sort_unstable_by_key(|sizing| sizing.id);
    found.dedup_by_key(|sizing| sizing.id);
    found
}

/// The type of the specialisation constant with this id.
pub fn specialisation_type(module: &Module, id: u32) -> Option<Type> {
    module
        .consts
        .iter()
        .find(|&constant| spec_id(module, constant) == Some(id))
        .map(|constant| module.consts[constant].ty)
}

/// The defaults of the constants that have each id.
pub fn specialisation_defaults(module: &Module) -> BTreeMap<u32, BTreeSet<u128>> {
    let mut defaults = BTreeMap::<u32, BTreeSet<u128>>::new();
    for constant in module.consts.iter() {
        if let ConstKind::Specialised(default) = module.consts[constant].kind {
            spec_id(module, constant).into_iter().for_each(|id| _ = defaults.entry(id).or_default().insert(default));
        }
    }
    defaults
}

pub fn sizing_constants(module: &Module) -> Vec<Sizing> {
    let length = |ty: Type| {
        if let TypeKind::Array { length, .. } = module.types.kind(ty) { length.map(Value::Const) } else { None }
    };
    let modes = module.shader.entry_points.iter().flat_map(|point| point.modes(ExecutionMode::LocalSizeId));
    constants_in(
        module,
        module.types.iter().filter_map(length).chain(modes.chain(workgroup_size_constant(module)).flatten().copied()),
    )
}

/// `module` with these defaults for its specialisation constants, each given by its id. If `fixed`, they can have no others.
pub fn specialised(module: &Module, values: &[(u32, u128)], fixed: bool) -> Module {
    let mut module = module.clone();
    for constant in module.consts.iter() {
        if let Some(&(_, value)) = values.iter().find(|(id, _)| Some(*id) == spec_id(&module, constant)) {
            let bits = module.types.bits(module.consts[constant].ty) as u32;
            module.consts[constant].kind =
                if fixed { ConstKind::Bits } else { ConstKind::Specialised }(low_bits(value, bits));
        }
    }
    // A type comes after its parts, so one pass in order measures them all anew.
    let (mut lowerer, mut changed) = (Lowerer::default(), FxHashSet::default());
    for ty in module.types.iter() {
        let mut kind = module.types.kind(ty);
        if let TypeKind::Array { len, length: Some(length), .. } = &mut kind {
            *len = lowerer.fold(&module, (*length).into()).unwrap_or(*len);
        }
        let members: Vec<Type> = module.types.members(ty).iter().map(|member| member.ty).collect();
        let has_changed_part = members.iter().chain(&module.types.element(ty)).any(|part| changed.contains(part));
        if kind != module.types.kind(ty) || has_changed_part {
            module.types.define(ty, kind, &members);
            module.annotate_type(ty, module.types.notes(ty));
            changed.insert(ty);
        }
    }
    module
}
