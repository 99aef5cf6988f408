//! The editor, and what the validator and the uses make of its work.

use passproof_ir::analysis::Uses;
use passproof_ir::{Dialect, Func, Inst, IntOp, Linkage, Module, Op, Problem, Type, Value, validate};

const X: Value = Value::Param(0);

/// A function of `x` that returns `((x + x) + x) + x`, with its three sums and its `ret`.
fn sums() -> (Module, Func, [Inst; 4]) {
    let mut module = Module::new(Dialect::Llvm, Default::default());
    let (name, ty) = (module.symbols.intern("f"), module.types.function(Type::I32, &[Type::I32], false));
    let func = module.add_func(name, ty, Linkage::External);
    let entry = module[func].append_block();
    let mut editor = module.edit(func);
    let sum = (0..3).fold(X, |sum, _| editor.at_end(entry).int(IntOp::Add, sum, X));
    editor.emit(Op::Return, Type::VOID, &[sum]);
    drop(editor);
    let insts = module[func].all_insts().collect::<Vec<_>>().try_into().unwrap();
    (module, func, insts)
}

fn first_problem(module: &Module) -> Option<Problem> {
    validate(module).err().map(|problems| problems[0].problem)
}

#[test]
fn replacements_chain_in_either_order() {
    for order in [[1, 2], [2, 1]] {
        let (mut module, func, insts) = sums();
        let mut editor = module.edit(func);
        order.into_iter().for_each(|index| editor.replace(insts[index], insts[index - 1].into()));
        assert_eq!(editor.operand(insts[3], 0), insts[0].into());
        drop(editor);
        assert_eq!(module[func].all_insts().collect::<Vec<_>>(), [insts[0], insts[3]]);
        assert_eq!((module[func].operands(insts[3]), first_problem(&module)), (&[insts[0].into()][..], None));
    }
}

#[test]
fn the_position_outlives_the_instruction_that_it_names() {
    let (mut module, func, [first, second, third, last]) = sums();
    let mut editor = module.edit(func);
    editor.before(second).replace(second, X);
    let product = editor.int(IntOp::Mul, X, X).inst().unwrap();
    drop(editor);
    assert_eq!(module[func].all_insts().collect::<Vec<_>>(), [first, product, third, last]);
}

#[test]
fn a_use_of_what_was_removed_or_comes_later_is_invalid() {
    let (mut module, func, [first, _, third, _]) = sums();
    let entry = module[func].entry().unwrap();
    module[func].place(first, entry, Some(third));
    assert_eq!(first_problem(&module), Some(Problem::NotDominated(0)));
    module[func].remove(first);
    assert_eq!(first_problem(&module), Some(Problem::Dangling(0)));
}

#[test]
fn uses_are_listed_in_the_order_written() {
    let (module, func, [first, second, third, last]) = sums();
    let uses = Uses::new(&module[func]);
    let of = |value: Value| uses.of(value).iter().map(|it| (it.user, it.operand)).collect::<Vec<_>>();
    assert_eq!(of(X), [(first, 0), (first, 1), (second, 1), (third, 1)]);
    assert_eq!((of(third.into()), of(last.into())), (vec![(last, 0)], vec![]));
}
