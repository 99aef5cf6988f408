//! How instructions differ between two modules that have them in the same places.

use std::collections::BTreeSet;

use passproof_ir::{Func, Inst, Module, Op, Value, validate};
use rustc_hash::FxHashMap;

use super::code::{Code, Operation};
use crate::shape::Shapes;

const FLAGS: &str = "flags";
const ALIGNMENT: &str = "alignment";

/// An operand, in terms that mean the same in another module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operand {
    /// By its position.
    Result(Option<usize>),
    Block(Option<usize>),
    Constant(u64),
    Literal(u32),
    Other(u64),
}

/// Each instruction of `before` that `after` has in the same place and in another form, with the fixed names of how.
pub(super) fn altered<'a>(before: &'a Code, after: &Code) -> Vec<(&'a Operation, BTreeSet<&'static str>)> {
    let (mut old, mut new) = (Operands::of(before), Operands::of(after));
    if old.positions.len() != new.positions.len() {
        return Vec::new();
    }
    let difference = |(operation, twin): (&'a Operation, &Operation)| {
        let ((func, inst), (twin_func, twin_inst)) = (operation.place?, twin.place?);
        if operation.name != twin.name {
            return None;
        }
        let (data, twin_data) = (&before.module[func][inst], &after.module[twin_func][twin_inst]);
        let mut how = differences(data.op, &old.of_inst(func, inst), &new.of_inst(twin_func, twin_inst));
        let is_retyped = [old.shapes.ty(data.ty), old.shapes.ty(data.element)]
            != [new.shapes.ty(twin_data.ty), new.shapes.ty(twin_data.element)];
        how.extend(is_retyped.then_some("type"));
        how.extend((data.flags != twin_data.flags).then_some(FLAGS));
        // A tool may write out the alignment that was implied.
        how.extend((data.align.is_some() && data.align != twin_data.align).then_some(ALIGNMENT));
        how.extend(
            ((data.ordering, data.failure_ordering) != (twin_data.ordering, twin_data.failure_ordering))
                .then_some("ordering"),
        );
        (!how.is_empty()).then_some((operation, how))
    };
    before.operations.iter().zip(&after.operations).filter_map(difference).collect()
}

/// The first of two modules that have their instructions in the same places, with one of the differences alone. There is
/// one for each difference that is `wanted`, by the operation's name and how it differs. That is empty if it became another.
pub(super) fn single_changes<'a>(
    before: &'a Code,
    after: &'a Code,
    wanted: impl Fn(&str, &str) -> bool + 'a,
) -> impl Iterator<Item = Module> + 'a {
    let (mut old, mut new) = (Operands::of(before), Operands::of(after));
    let altered: FxHashMap<_, _> =
        altered(before, after).into_iter().map(|(operation, how)| (operation.place, how)).collect();
    let twins = before.operations.iter().zip(&after.operations).take(if old.positions.len() == new.positions.len() {
        old.positions.len()
    } else {
        0
    });
    let changes = twins.flat_map(move |(operation, twin)| {
        let ways = if operation.name == twin.name {
            altered.get(&operation.place).cloned().unwrap_or_default()
        } else {
            BTreeSet::from([""])
        };
        ways.into_iter().map(move |how| (operation, twin, how))
    });
    changes.filter(move |(operation, _, how)| wanted(&operation.name, how)).filter_map(move |(operation, twin, how)| {
        let ((func, inst), (twin_func, twin_inst)) = (operation.place?, twin.place?);
        let (mut module, twin_function) = (before.module.clone(), &after.module[twin_func]);
        let (old_operands, new_operands) = (old.of_inst(func, inst), new.of_inst(twin_func, twin_inst));
        let is_whole = how.is_empty() || old_operands.len() != new_operands.len();
        let ways = if is_whole { Vec::new() } else { operand_changes(operation.op, &old_operands, &new_operands) };
        let own_inst = |inst| Some(before.operations[*new.positions.get(&(twin_func, inst))?].place?.1);
        let mut own = |(index, &value): (usize, &Value)| {
            let old_value = before.module[func].operands(inst).get(index).copied();
            match value {
                _ if !is_whole && ways[index] != Some(how) => old_value,
                Value::Inst(source) => own_inst(source).map(Value::Inst),
                Value::Block(block) => {
                    before.module[func].block_of(own_inst(twin_function.last(block)?)?).map(Value::Block)
                }
                Value::Param(_) | Value::Literal(_) => Some(value),
                // Any other value is in the original too, if it only moved.
                _ => match (old_operands.iter().position(|it| *it == new_operands[index]), after.module.bits_of(value))
                {
                    (Some(position), _) => Some(before.module[func].operands(inst)[position]),
                    (None, Some(bits)) => {
                        Some(module.bits(before.module.type_of(&before.module[func], old_value?), bits))
                    }
                    (None, None) => None,
                },
            }
        };
        let operands: Vec<Value> =
            twin_function.operands(twin_inst).iter().enumerate().map(&mut own).collect::<Option<_>>()?;
        let (data, twin_data) = (&mut module[func][inst], twin_function[twin_inst]);
        match how {
            "" => (data.op, data.flags) = (twin_data.op, twin_data.flags),
            FLAGS => data.flags = twin_data.flags,
            ALIGNMENT => data.align = twin_data.align,
            _ => {}
        }
        module[func].set_operands(inst, &operands);
        validate(&module).is_ok().then_some(module)
    })
}

fn differences(op: Op, old: &[Operand], new: &[Operand]) -> BTreeSet<&'static str> {
    if old.len() != new.len() {
        return BTreeSet::from([if new.len() < old.len() { "fewer operands" } else { "more operands" }]);
    }
    operand_changes(op, old, new).into_iter().flatten().collect()
}

/// How each of equally many operands changed, if it did.
fn operand_changes(op: Op, old: &[Operand], new: &[Operand]) -> Vec<Option<&'static str>> {
    let changed: FxHashMap<_, _> =
        (0..old.len()).filter(|&it| old[it] != new[it]).map(|it| ((old[it], new[it]), it)).collect();
    // A switch's first target is its default.
    let is_default = |index| op == Op::Switch && index == 1;
    let how = |index: usize| match (changed.get(&(new[index], old[index])), old[index], new[index]) {
        (_, old, new) if old == new => None,
        (Some(&other), ..) if is_default(index) || is_default(other) => Some("default swapped"),
        (Some(_), ..) => Some("swapped"),
        _ if is_default(index) => Some("default"),
        (_, Operand::Block(_), _) => Some("target"),
        (_, Operand::Constant(_), Operand::Constant(_)) => Some("constant"),
        (_, Operand::Literal(_), _) => Some("literal"),
        _ => Some("operand"),
    };
    (0..old.len()).map(how).collect()
}

struct Operands<'a> {
    code: &'a Code<'a>,
    shapes: Shapes<'a>,
    /// Of the instructions.
    positions: FxHashMap<(Func, Inst), usize>,
}

impl<'a> Operands<'a> {
    fn of(code: &'a Code<'a>) -> Operands<'a> {
        let positions = code.operations.iter().filter_map(|operation| operation.place).zip(0..).collect();
        Operands { code, shapes: Shapes::new(code.module), positions }
    }

    fn of_inst(&mut self, func: Func, inst: Inst) -> Vec<Operand> {
        let function = &self.code.module[func];
        let position = |inst| self.positions.get(&(func, inst)).copied();
        let operand = |&value: &Value| match value {
            Value::Inst(source) => Operand::Result(position(source)),
            Value::Block(block) => Operand::Block(function.last(block).and_then(position)),
            Value::Literal(literal) => Operand::Literal(literal),
            Value::Const(_) => Operand::Constant(self.shapes.value(value)),
            _ => Operand::Other(self.shapes.value(value)),
        };
        function.operands(inst).iter().map(operand).collect()
    }
}
