//! The rewrite for every operator, lane type, width and order of operands.
//!
//! An integer division of this form has an undefined lane in its divisor, so it is undefined on every input.

use passproof_ir::{Flags, FloatOp, IntOp, Op, Type, Value};

use crate::Template;
use crate::sketch::{FLOATS, INTEGERS, Scalar, default_layout, template};

pub fn all() -> Vec<Template> {
    let integer = IntOp::ALL.iter().filter(|&&op| op != IntOp::SMod).map(|&op| (Op::Int(op), op.name(), &INTEGERS[..]));
    let float =
        FloatOp::ALL.iter().filter(|&&op| op != FloatOp::Mod).map(|&op| (Op::Float(op), op.name(), &FLOATS[..]));
    let mut all = Vec::new();
    for (op, name, lanes) in integer.chain(float) {
        for (&lane, constant_first) in lanes.iter().flat_map(|lane| [(lane, false), (lane, true)]) {
            let sketch = |len, flags| one_lane(op, name, flags, lane, len, constant_first);
            all.extend([2, 4, 8, 16, 32, 64].map(|len| sketch(len, Flags::empty())));
            all.extend(flags_of(op).map(|flags| sketch(4, flags)));
        }
    }
    all
}

fn flags_of(op: Op) -> Option<Flags> {
    match op {
        Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl) => Some(Flags::NSW | Flags::NUW),
        Op::Int(IntOp::UDiv | IntOp::SDiv | IntOp::LShr | IntOp::AShr) => Some(Flags::EXACT),
        Op::Int(IntOp::Or) => Some(Flags::DISJOINT),
        Op::Float(_) => Some(Flags::NNAN | Flags::NINF),
        _ => None,
    }
}

fn one_lane(op: Op, name: &str, flags: Flags, (lane, lane_name): Scalar, len: u32, constant_first: bool) -> Template {
    let rewrite = if constant_first { "constant on the left" } else { "constant on the right" };
    let instance = format!("{name} <{len} x {lane_name}>{}", if flags.is_empty() { "" } else { " with flags" });
    template(rewrite, instance, &default_layout(), |s| {
        let ty = s.module.types.vector(lane, len);
        let (scalar, poison, zero) = (s.param(lane), s.module.poison(ty), s.module.zero(Type::I32));
        let mut lanes = vec![s.module.poison(lane); len as usize];
        lanes[0] = s.pattern(lane, &mut 2);
        let (constant, inserted) = (s.module.aggregate(ty, &lanes), s.insert_lane(poison, scalar, zero));
        let result =
            s.flagged(op, flags, ty, &if constant_first { [constant, inserted] } else { [inserted, constant] });
        let operands: Vec<Value> = [result, poison].into_iter().chain((0..len).map(|_| Value::Literal(0))).collect();
        s.emit(Op::Shuffle, ty, &operands)
    })
}
