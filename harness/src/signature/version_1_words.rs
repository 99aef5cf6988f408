//! The words in which format version 1 said what a reduced module has. They are stored data.

use std::collections::BTreeSet;

use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{
    AddrSpace, ConstKind, Contents, Dialect, Flags, FloatOp, Function, Inst, IntOp, IntPredicate, Intrinsic, Module,
    Op, Type, TypeKind, Value,
};
use passproof_record::operations;
use passproof_reduce::{constants_in, is_plumbing, is_port};

pub(super) type Words = BTreeSet<String>;

pub(super) const NULL: &str = "null constant";
pub(super) const UNDEFINED: &str = "undefined constant";
pub(super) const SPECIALISED: &str = "specialisation constant";
pub(super) const MIXED: &str = "mixed signedness";
pub(super) const DECORATED: &str = "decorated instruction";
pub(super) const SPACE: &str = "address space";
pub(super) const COUNTED: &str = "counted alloca";
pub(super) const DEAD: &str = "dead block";
pub(super) const NO_SUCH_LANE: &str = "lane out of range";
pub(super) const EMPTY: &str = "empty array";
pub(super) const BOOLEAN: &str = "boolean vector";
pub(super) const PADDED: &str = "padded vector";
pub(super) const IRREDUCIBLE: &str = "irreducible loop";
pub(super) const DYNAMIC: &str = "dynamic address";
pub(super) const UNSIGNED: &str = "unsigned icmp";

/// What a module has, from the rarest to the commonest.
#[derive(Clone, Default)]
pub(super) struct Contains {
    /// Types that do not lie in memory as their parts would in an array.
    pub layouts: Words,
    /// What reductions would have made ordinary, had the fault allowed it.
    pub oddities: Words,
    pub objects: Words,
    pub control: Words,
    pub operations: Words,
    /// The operations of SPIR-V's constant expressions that are folded by rules of their own.
    pub expressions: Words,
    /// The operations that carry values from one place to another.
    pub glue: Words,
    /// Whether it has a call or a volatile access.
    pub has_events: bool,
}

impl Contains {
    pub fn of(module: &Module) -> Contains {
        let (mut contains, mut constants) = (Contains::default(), module.declared.clone());
        for global in module.globals() {
            constants.extend(module[global].init);
            if !is_port(module, global) {
                contains.object(module, "global", module[global].ty, module[global].space);
            }
        }
        for function in module.funcs().map(|func| &module[func]).filter(|function| !function.order.is_empty()) {
            contains.flow(function);
            for inst in function.all_insts().filter(|&inst| function[inst].op != Op::Debug) {
                constants.extend(function.operands(inst));
                contains.instruction(module, function, inst);
            }
        }
        contains.constants(module, constants);
        contains
    }

    fn oddity(&mut self, is_there: bool, word: &str) {
        self.oddities.extend(is_there.then(|| word.to_owned()));
    }

    fn object(&mut self, module: &Module, word: &str, ty: Type, space: AddrSpace) {
        self.objects.insert(word.into());
        self.oddity(module.dialect != Dialect::Spirv && space != AddrSpace(0), SPACE);
        self.layout(module, ty);
    }

    /// `ty` says where things lie in memory.
    fn layout(&mut self, module: &Module, ty: Type) {
        let types = &module.types;
        let is_empty = types.contents(ty).contains(Contents::EMPTY_ARRAY);
        self.oddity(is_empty, EMPTY);
        self.layouts.extend(is_empty.then(|| EMPTY.into()));
        match types.kind(ty) {
            _ if module.dialect == Dialect::Spirv || !types.contents(ty).contains(Contents::VECTOR) => {}
            TypeKind::Vector { element: Type::BOOL, .. } => _ = self.layouts.insert(BOOLEAN.into()),
            TypeKind::Vector { element, len } => {
                let is_like_array = types.size(ty) == types.size(element) * u64::from(len)
                    && types.bits(element) == 8 * types.size(element);
                self.layouts.extend((!is_like_array).then(|| PADDED.into()));
            }
            _ => {
                let parts: BTreeSet<Type> =
                    types.members(ty).iter().map(|member| member.ty).chain(types.element(ty)).collect();
                parts.into_iter().for_each(|part| self.layout(module, part));
            }
        }
    }

    fn flow(&mut self, function: &Function) {
        let cfg = Cfg::new(function);
        let closes_cycle = |&block| {
            cfg.is_reachable(block) && function.successors(block).any(|next| cfg.rank(next) <= cfg.rank(block))
        };
        let has = |op| function.all_insts().any(|inst| function[inst].op == op);
        let is_loop = function.order.iter().any(closes_cycle) || has(Op::LoopMerge);
        let loops = Loops::new(&cfg);
        let words = [
            (is_loop, "loop"),
            (loops.irreducible, IRREDUCIBLE),
            (loops.all.iter().any(|it| it.parent.is_some()), "nesting"),
            (has(Op::Switch), "switch"),
            (has(Op::Branch) && !is_loop, "branch"),
        ];
        self.control.extend(words.into_iter().filter(|(is_there, _)| *is_there).map(|(_, word)| word.to_owned()));
        let is_dead_code = |&block| !cfg.is_reachable(block) && function.first(block) != function.last(block);
        self.oddity(function.order.iter().any(is_dead_code), DEAD);
    }

    fn instruction(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (data, operands) = (&function[inst], function.operands(inst));
        self.has_events |= data.op == Op::Call || data.flags.contains(Flags::VOLATILE);
        let decorations = Flags::PRECISE | Flags::NSW | Flags::NUW | Flags::RELAXED_PRECISION;
        self.oddity(module.dialect == Dialect::Spirv && data.flags.intersects(decorations), DECORATED);
        match data.op {
            Op::Alloca | Op::Variable => {
                self.object(module, "local", data.element, module.types.space(data.ty).unwrap_or(AddrSpace(0)));
                self.oddity(
                    data.op == Op::Alloca && operands.iter().any(|&count| module.bits_of(count) != Some(1)),
                    COUNTED,
                );
            }
            Op::Call if matches!(operands[0], Value::Func(callee) if module.is_precise_marker(callee)) => return,
            Op::Gep => {
                self.layout(module, data.element);
                self.glue.extend(operands[1..].iter().any(|index| index.constant().is_none()).then(|| DYNAMIC.into()));
            }
            Op::ExtractLane | Op::InsertLane => {
                let (index, lanes) = (operands[operands.len() - 1], module.type_of(function, operands[0]));
                self.oddity(module.types.bits(module.type_of(function, index)) < 8, "narrow index");
                self.oddity(module.bits_of(index) >= Some(module.types.leaf_count(lanes).into()), NO_SUCH_LANE);
            }
            Op::Load => self.layout(module, data.ty),
            Op::Store => self.layout(module, module.type_of(function, operands[1])),
            Op::Int(_) | Op::Neg | Op::Not => {
                let differs = |&operand: &Value| module.type_of(function, operand) != data.ty;
                let is_shift = matches!(data.op, Op::Int(IntOp::Shl | IntOp::LShr | IntOp::AShr));

                self.oddity(operands.iter().take(if is_shift { 1 } else { 2 }).any(differs), MIXED);
            }
            _ => {}
        }
        if !is_plumbing(module, function, inst)
            && let Some((word, is_glue)) = family(data.op)
        {
            if is_glue { &mut self.glue } else { &mut self.operations }.insert(word);
        }
    }

    fn constants(&mut self, module: &Module, values: Vec<Value>) {
        let is_spirv = module.dialect == Dialect::Spirv;
        for constant in constants_in(module, values) {
            match module.consts[constant].kind {
                ConstKind::Undef | ConstKind::Poison => self.oddity(true, UNDEFINED),
                ConstKind::Zero => self.oddity(is_spirv, NULL),
                ConstKind::Specialised(_) => self.oddity(true, SPECIALISED),
                ConstKind::Expr { op, .. } if is_spirv => {
                    self.oddity(true, SPECIALISED);
                    self.expressions.extend(if matches!(op, Op::Cast(_) | Op::Select) {
                        family(op).map(|(word, _)| word)
                    } else {
                        None
                    });
                }
                _ => {}
            }
        }
    }
}

/// The word for operations that compilers treat in one place, and whether they are glue. `None` for those that the
/// objects and the control flow stand for.
fn family(op: Op) -> Option<(String, bool)> {
    use IntPredicate::{Uge, Ugt, Ule, Ult};
    use Intrinsic::*;
    let (word, is_glue) = match op {
        Op::Alloca | Op::Variable | Op::SelectionMerge | Op::LoopMerge | Op::Phi => return None,
        Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable => return None,
        Op::Intrinsic(SMin | SMax | UMin | UMax | SClamp | UClamp) => ("integer min/max", false),
        Op::Intrinsic(FMin | FMax | MinNum | MaxNum | Minimum | Maximum | FClamp | NClamp) => ("float min/max", false),
        Op::Intrinsic(MemCpy | MemMove | MemSet) | Op::CopyMemory => ("bulk memory", false),
        Op::Intrinsic(MaskedLoad | MaskedStore | MaskedGather | MaskedScatter) => ("masked access", false),
        Op::Atomic(_) | Op::CompareExchange => ("atomic", false),
        Op::ICmp(Ugt | Uge | Ult | Ule) => (UNSIGNED, false),
        Op::ExtractLane | Op::InsertLane => ("lane access", true),
        Op::Load | Op::Store | Op::Gep | Op::AccessChain => ("memory access", true),
        Op::Int(IntOp::Add | IntOp::Sub)
        | Op::Float(FloatOp::Add)
        | Op::ICmp(_)
        | Op::Cast(_)
        | Op::Select
        | Op::Copy => {
            return Some((operations::llvm_name(op), true));
        }
        Op::Construct | Op::Extract | Op::Insert | Op::Shuffle => return Some((operations::llvm_name(op), true)),
        Op::Foreign(opcode) => return Some((format!("opcode {opcode}"), false)),
        _ => return Some((operations::llvm_name(op), false)),
    };
    Some((word.to_owned(), is_glue))
}
