//! Each way in which an operation can reach a precise value, for every float operator, type and width.

use passproof_ir::{CastOp, Flags, FloatOp, FloatPredicate, Intrinsic, Linkage, Op, Type, Value};

use super::MARKER_PREFIX;
use crate::Template;
use crate::sketch::{FLOATS, Sketch, default_layout, define, template};

/// Leads `value` to the result, which will be marked.
type Path = fn(&mut Sketch, Type, Value) -> Value;

const FLAGS: &str = "fast-math flags";

const PATHS: [(&str, &str, Path); 10] = [
    (FLAGS, "an operand", |s, ty, value| s.flagged(Op::FNeg, Flags::FAST, ty, &[value])),
    ("call", "an intrinsic", |s, ty, value| s.emit(Op::Intrinsic(Intrinsic::Floor), ty, &[value])),
    (FLAGS, "an alloca", |s, ty, value| through_memory(s, ty, value, false)),
    (FLAGS, "a global", |s, ty, value| through_memory(s, ty, value, true)),
    (FLAGS, "a memcpy", |s, ty, value| {
        let (source, target) = (s.object(ty, false), s.object(ty, false));
        s.store(source, value, None);
        let len = s.module.types.store_size(ty);
        let (len, volatile) = (s.number(len as i64), s.module.zero(Type::BOOL));
        s.emit(Op::Intrinsic(Intrinsic::MemCpy), Type::VOID, &[target, source, len, volatile]);
        s.load(ty, target, None)
    }),
    (FLAGS, "an out parameter", |s, ty, value| {
        let callee = define(s.module, "set", Linkage::Internal, |s| {
            let target = s.param(Type::PTR);
            s.store_param(ty, target, None);
            s.number(0)
        });
        let slot = s.object(ty, false);
        s.call(callee, &[slot, value]);
        s.load(ty, slot, None)
    }),
    (FLAGS, "a callee's result", |s, ty, value| {
        let callee = define(s.module, "square", Linkage::Internal, |s| {
            let x = s.param(ty);
            s.flagged(Op::Float(FloatOp::Mul), Flags::FAST, ty, &[x, x])
        });
        s.call(callee, &[value])
    }),
    (FLAGS, "the choice of a phi", |s, ty, value| {
        let (condition, first, second) = (is_positive(s, value), s.param(ty), s.param(ty));
        let [from, taken] = s.when(condition, |_| {});
        s.emit(Op::Phi, ty, &[first, from, second, taken])
    }),
    (FLAGS, "the condition of a store", |s, ty, value| {
        let (slot, condition) = (s.object(ty, false), is_positive(s, value));
        s.when(condition, |s| s.store_param(ty, slot, None));
        s.load(ty, slot, None)
    }),
    (FLAGS, "the index of a store", |s, ty, value| {
        let array = s.module.types.array(ty, 2);
        let (object, condition) = (s.object(array, false), is_positive(s, value));
        let index = s.cast(CastOp::ZExt, condition, Type::I32);
        let target = s.part_address(array, object, &[index]);
        s.store_param(ty, target, None);
        s.load(ty, object, None)
    }),
];

pub fn all() -> Vec<Template> {
    let mut all = Vec::new();
    for (rewrite, way, path) in PATHS {
        for &op in FloatOp::ALL.iter().filter(|&&op| op != FloatOp::Mod) {
            for ((lane, name), len) in FLOATS.into_iter().flat_map(|lane| [(lane, 1), (lane, 4)]) {
                let shape = if len == 1 { name.to_owned() } else { format!("<{len} x {name}>") };
                all.push(template(rewrite, format!("{} {shape} through {way}", op.name()), &default_layout(), |s| {
                    let ty = if len == 1 { lane } else { s.module.types.vector(lane, len) };
                    marked_beside_loose(s, Op::Float(op), ty, path)
                }));
            }
        }
    }
    all
}

/// Marks what `path` makes of one operation. A second one reaches no marker, which leaves the adversary a target.
fn marked_beside_loose(s: &mut Sketch, op: Op, ty: Type, path: Path) -> Value {
    let operands = [s.param(ty), s.param(ty)];
    let (first, loose) = (s.flagged(op, Flags::FAST, ty, &operands), s.flagged(op, Flags::FAST, ty, &operands));
    let precise = path(s, ty, first);
    let (name, signature) = (s.module.symbols.intern(MARKER_PREFIX), s.module.types.function(Type::VOID, &[ty], false));
    let marker = s.module.add_func(name, signature, Linkage::External);
    s.call(marker, &[precise]);
    loose
}

/// The element beside the one that is read holds something that must keep its flags.
fn through_memory(s: &mut Sketch, ty: Type, value: Value, is_global: bool) -> Value {
    let array = s.module.types.array(ty, 2);
    let (object, one) = (s.object(array, is_global), s.number(1));
    let (other, second) = (s.flagged(Op::FNeg, Flags::FAST, ty, &[value]), s.part_address(array, object, &[one]));
    s.store(second, value, None);
    s.store(object, other, None);
    s.load(ty, second, None)
}

fn is_positive(s: &mut Sketch, mut value: Value) -> Value {
    if s.module.types.vector_len(s.type_of(value)).is_some() {
        let first = s.number(0);
        value = s.extract_lane(value, first);
    }
    let ty = s.type_of(value);
    let zero = s.module.zero(ty);
    s.flagged(Op::FCmp(FloatPredicate::Ogt), Flags::FAST, Type::BOOL, &[value, zero])
}
