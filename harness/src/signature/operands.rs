//! How instructions differ between two modules that have them in the same places.

use std::collections::BTreeSet;

use passproof_ir::{Func, Inst, InstData, Module, Op, Value, validate};
use rustc_hash::FxHashMap;

use super::code::{Code, Operation};
use crate::shape::Shapes;

/// More changes than this are one rewrite of the whole.
const MOST_CHANGES: usize = 4;

/// An operand, in terms that mean the same in another module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
        how.extend((data.flags != twin_data.flags).then_some("flags"));
        // A tool may write out the alignment that was implied.
        how.extend((data.align.is_some() && data.align != twin_data.align).then_some("alignment"));
        how.extend(
            ((data.ordering, data.failure_ordering) != (twin_data.ordering, twin_data.failure_ordering))
                .then_some("ordering"),
        );
        (!how.is_empty()).then_some((operation, how))
    };
    before.operations.iter().zip(&after.operations).filter_map(difference).collect()
}

/// For two modules that have their instructions in the same places and differ in several: the first with each one of
/// those differences alone.
pub(super) fn single_changes(before: &Code, after: &Code) -> Vec<Module> {
    let (old, new) = (Operands::of(before), Operands::of(after));
    let twins = || before.operations.iter().zip(&after.operations).filter(|(old, _)| old.place.is_some());
    let altered: Vec<_> = altered(before, after).into_iter().map(|(operation, _)| operation.place).collect();
    let changed: Vec<_> = twins().filter(|(old, new)| old.name != new.name || altered.contains(&old.place)).collect();
    if old.positions.len() != new.positions.len() || !(2..=MOST_CHANGES).contains(&changed.len()) {
        return Vec::new();
    }
    let alone = |(operation, twin): (&Operation, &Operation)| {
        let ((func, inst), (twin_func, twin_inst)) = (operation.place?, twin.place?);
        let (mut module, twin_function) = (before.module.clone(), &after.module[twin_func]);
        let own_inst = |inst| Some(before.operations[*new.positions.get(&(twin_func, inst))?].place?.1);
        let mut own = |(index, &value): (usize, &Value)| {
            let old_value = before.module[func].operands(inst).get(index).copied();
            match value {
                Value::Inst(source) => own_inst(source).map(Value::Inst),
                Value::Block(block) => {
                    before.module[func].block_of(own_inst(twin_function.last(block)?)?).map(Value::Block)
                }
                Value::Param(_) | Value::Literal(_) => Some(value),
                _ => match after.module.bits_of(value) {
                    Some(bits) => Some(module.bits(before.module.type_of(&before.module[func], old_value?), bits)),
                    None => old_value,
                },
            }
        };
        let operands: Vec<Value> =
            twin_function.operands(twin_inst).iter().enumerate().map(&mut own).collect::<Option<_>>()?;
        let InstData { op, flags, align, ordering, .. } = twin_function[twin_inst];
        module[func][inst] = InstData { op, flags, align, ordering, ..module[func][inst] };
        module[func].set_operands(inst, &operands);
        validate(&module).is_ok().then_some(module)
    };
    changed.into_iter().filter_map(alone).collect()
}

fn differences(op: Op, old: &[Operand], new: &[Operand]) -> BTreeSet<&'static str> {
    if old.len() != new.len() {
        return BTreeSet::from([if new.len() < old.len() { "fewer operands" } else { "more operands" }]);
    }
    let changed = || (0..old.len()).filter(|&index| old[index] != new[index]);
    let how = |index: usize| {
        let is_swapped = changed().any(|other| (old[index], old[other]) == (new[other], new[index]));
        // A switch's first target is its default.
        match (old[index], new[index], op == Op::Switch && index == 1) {
            (.., true) if is_swapped => "default swapped",
            (.., true) => "default",
            _ if is_swapped => "swapped",
            (Operand::Block(_), ..) => "target",
            (Operand::Constant(_), Operand::Constant(_), _) => "constant",
            (Operand::Literal(_), ..) => "literal",
            _ => "operand",
        }
    };
    let mut all: BTreeSet<_> = changed().map(how).collect();
    if all.contains("default swapped") {
        all.remove("swapped");
    }
    all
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
