//! The inputs of a shader.

use passproof_ir::{ConstKind, Dialect, Func, Inst, List, Module, Op, Value};
use spirv::Decoration;

use super::{Base, Draft, Step};
use crate::weight::is_plumbing;

/// Replaces a load from a buffer by a specialisation constant, which an optimizer knows as little of, and which takes no
/// instruction.
#[derive(Hash)]
pub(super) struct Specialise;

impl Step for Specialise {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        // A shader may have narrower numbers in buffers alone.
        let is_word = |ty| module.types.int_bits(ty).or(module.types.float_bits(ty)) >= Some(32);
        base.insts(|func, inst| {
            let data = &module[func][inst];
            module.dialect == Dialect::Spirv
                && data.op == Op::Load
                && is_plumbing(module, &module[func], inst)
                && is_word(data.ty)
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = &draft.module;
        let ids = module.consts.iter().map(|constant| module.consts[constant].notes);
        let mut last = ids.filter_map(|notes| module.notes.decoration_literal(notes, None, Decoration::SpecId)).max();
        for &(func, inst) in sites {
            let value = draft.constant_for(func, inst);
            let specialised = specialised(&mut draft.module, value, &mut last);
            draft.replace(func, inst, specialised);
        }
    }
}

/// A constant that has `value` as its default. `last` is the greatest `SpecId` in use.
fn specialised(module: &mut Module, value: Value, last: &mut Option<u32>) -> Value {
    let ty = module.constant_type(value);
    if let Some(bits) = module.bits_of(value) {
        let id = *last.insert(last.map_or(0, |last| last.wrapping_add(1)));
        let constant = module.consts.distinct(ty, ConstKind::Specialised(bits), &[]);
        module.consts[constant].notes = module.notes.decorated(List::EMPTY, None, Decoration::SpecId, &[id]);
        return constant.into();
    }
    let lanes: Vec<Value> = (0..module.types.leaf_count(ty)).filter_map(|lane| module.part_of(value, lane)).collect();
    let lanes: Vec<Value> = lanes.into_iter().map(|lane| specialised(module, lane, last)).collect();
    module.consts.intern(ty, ConstKind::Aggregate { specialised: true }, &lanes).into()
}
