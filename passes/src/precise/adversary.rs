//! The oracle for a pass that changes no result: play a compiler that uses all the freedom that is left.

use passproof_ir::analysis::Cfg;
use passproof_ir::{
    AddrSpace, CastOp, Editor, Flags, Func, Global, Inst, InstData, IntOp, Linkage, Module, Op, Position, Symbol, Type,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contract::Twins;
use super::{MARKER_PREFIX, Markers, is_loose};
use crate::support::{Definitions, bodies};

/// Neighbouring operations are disturbed independently, so that their errors do not cancel.
const NOISE_WORDS: usize = 4;

/// Two copies of `after` whose marker calls must get the same operands on every input.
///
/// In both, the values that `before` marks are marked again where they are defined, and no fast-math flag is left. In
/// the second, each float operation that `after` allows to be inexact has a number added to the bits of its result. The
/// numbers come from an external global, so they are part of the input.
///
/// `None` if there is nothing to disturb or nothing to watch, or if `after` breaks the contract in a way that makes
/// its values impossible to match with those of `before`.
pub fn adversary(before: &Module, after: &Module) -> Option<(Module, Module)> {
    let all_twins = Twins::all(before, &Markers::of(before), after).ok()?;
    let loose_in = |func: Func| {
        let function = &after[func];
        let is_number = |ty| after.types.float_bits(ty).or(after.types.int_bits(ty)).is_some();
        function.all_insts().filter(move |&inst| is_loose(after, function, inst) && is_number(function[inst].ty))
    };
    let loose: Vec<(Func, Inst)> =
        bodies(after).flat_map(|func| loose_in(func).map(move |inst| (func, inst))).collect();
    if loose.is_empty() || all_twins.iter().all(|twins| twins.marked.is_empty()) {
        return None;
    }

    let mut reference = after.clone();
    for func in bodies(after) {
        after[func].all_insts().for_each(|inst| reference[func][inst].flags.remove(Flags::FAST));
    }
    let mut markers = FxHashMap::default();
    for twins in all_twins.iter().filter(|twins| !twins.marked.is_empty()) {
        let (mut editor, mut definitions) = (reference.edit(twins.new), Definitions::default());
        for value in watched(before, twins).into_iter().filter_map(|value| twins.twin(value)) {
            let ty = editor.type_of(value);
            let marker = *markers.entry(ty).or_insert_with(|| declare_marker(editor.module, ty));
            match value {
                Value::Inst(inst) => definitions.move_past(&mut editor, inst),
                _ => move_to_start(&mut editor),
            }
            editor.call(marker, &[value]);
        }
    }
    let noise = declare_noise(&mut reference);

    let mut perturbed = reference.clone();
    for insts in loose.chunk_by(|a, b| a.0 == b.0) {
        let (mut editor, mut definitions) = (perturbed.edit(insts[0].0), Definitions::default());
        let mut errors = FxHashMap::default();
        for (position, &(_, inst)) in insts.iter().enumerate() {
            let (word, ty) = (position % NOISE_WORDS, editor.function()[inst].ty);
            let error = *errors.entry((word, ty)).or_insert_with(|| error(&mut editor, noise, word, ty));
            definitions.move_past(&mut editor, inst);
            disturb(&mut editor, inst, error);
        }
    }
    Some((reference, perturbed))
}

/// The marked values. A marked pointer stands for the values that are stored through it.
fn watched(module: &Module, twins: &Twins) -> Vec<Value> {
    let function = &module[twins.old];
    let is_pointer = |value: &Value| module.types.space(module.type_of(function, *value)).is_some();
    let pointers: FxHashSet<Value> = twins.marked.iter().copied().filter(is_pointer).collect();
    if pointers.is_empty() {
        return twins.marked.clone();
    }
    let cfg = Cfg::new(function);
    let reachable = cfg.reverse_postorder().iter().flat_map(|&block| function.insts(block));
    let stores = reachable.filter(|&inst| function[inst].op == Op::Store).map(|inst| function.operands(inst));
    let stored = stores.filter(|operands| pointers.contains(&operands[0])).map(|operands| operands[1]);
    twins.marked.iter().copied().chain(stored).filter(|value| !is_pointer(value)).collect()
}

fn fresh_name(module: &mut Module, stem: &str) -> Symbol {
    let name = format!("{stem}.{}", module.symbols.count());
    module.symbols.intern(&name)
}

fn declare_marker(module: &mut Module, ty: Type) -> Func {
    let (name, signature) = (fresh_name(module, MARKER_PREFIX), module.types.function(Type::VOID, &[ty], false));
    module.add_func(name, signature, Linkage::External)
}

/// It is constant, so that no call can change it and any function may read it.
fn declare_noise(module: &mut Module) -> Global {
    let (name, ty) = (fresh_name(module, "adversary"), module.types.array(Type::I64, NOISE_WORDS as u64));
    let noise = module.add_global(name, ty, AddrSpace(0));
    (module[noise].linkage, module[noise].constant) = (Linkage::External, true);
    noise
}

fn move_to_start(editor: &mut Editor) {
    let function = editor.function();
    editor.position = function.entry().and_then(|entry| function.first(entry)).map(Position::Before);
}

/// A word of the noise, as an integer with the shape of `ty`.
fn error(editor: &mut Editor, noise: Global, word: usize, ty: Type) -> Value {
    move_to_start(editor);
    let indices = [editor.module.zero(Type::I32), editor.module.int(Type::I32, word as i64)];
    let address = editor.gep(Flags::INBOUNDS, editor.module[noise].ty, noise.into(), &indices);
    let word = editor.load(Type::I64, address, None);
    let types = &mut editor.module.types;
    let lane = types.int(types.bits(types.scalar(ty)) as u32);
    let (shaped, len) = (types.shaped_like(ty, lane), types.vector_len(ty));
    let word = if lane == Type::I64 { word } else { editor.cast(CastOp::Trunc, word, lane) };
    let Some(len) = len else { return word };
    let empty = editor.module.zero(shaped);
    let first = editor.insert_lane(empty, word, indices[0]);
    let operands: Vec<Value> = [first, empty].into_iter().chain((0..len).map(|_| Value::Literal(0))).collect();
    editor.emit(Op::Shuffle, shaped, &operands)
}

/// A copy takes the place of `inst`, which itself becomes the disturbed result and so keeps its users.
fn disturb(editor: &mut Editor, inst: Inst, error: Value) {
    let (data, operands, position) = (editor.function()[inst], editor.operands(inst), editor.position);
    let exact = editor.before(inst).insert(data, &operands).into();
    editor.position = position;
    let bits = editor.cast(CastOp::Bitcast, exact, editor.type_of(error));
    let sum = editor.int(IntOp::Add, bits, error);
    let function = editor.function_mut();
    function[inst] = InstData::new(Op::Cast(CastOp::Bitcast), data.ty);
    function.set_operands(inst, &[sum]);
    if let (Some(block), Some(sum)) = (function.block_of(inst), sum.inst()) {
        function.place(inst, block, function.next(sum));
    }
}
