//! One name for all failures with one cause.
//!
//! What a reduced module still has, its fault needs. But one fault shows through many operations and many messages, so
//! the signature names the rarest things in the module, and leaves out what merely uses their results.

use std::collections::BTreeSet;

use passproof_interp::program::Fault;
use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{
    AddrSpace, ConstKind, Contents, Dialect, Flags, FloatOp, Function, Inst, IntOp, IntPredicate, Intrinsic, Module,
    Op, Problem, Type, TypeKind, Value, validate,
};

use super::case::constants_in;
use super::weight;
use crate::failure::Failure;
use crate::{Verdict, operations};

type Words = BTreeSet<String>;

const NULL: &str = "null constant";
const DECORATED: &str = "decorated instruction";
const DYNAMIC: &str = "dynamic address";
const IRREDUCIBLE: &str = "irreducible loop";
const NO_SUCH_LANE: &str = "lane out of range";
const UNSIGNED: &str = "unsigned icmp";
/// The families of operations that take a value along some path other than arithmetic.
const ROUTES: [&str; 7] = ["addrspacecast", "atomic", "bulk memory", "call", DYNAMIC, "lane access", "masked access"];

/// The signature of a failure that is reduced as far as it goes.
pub fn signature(failure: &Failure) -> String {
    if failure.fault.telling {
        return failure.symptom();
    }
    let contains = Contains::of(&failure.before.module);
    let mut plain = failure.clone();
    let misplaces = failure.fault.verdict == Verdict::Differs && !contains.layouts.is_empty();
    if let Some(rule) = broken_rule(failure) {
        plain.fault.gist = rule;
    } else if failure.fault.verdict == Verdict::Differs && contains.odd_control().is_some() {
        plain.fault.gist = "control goes another way".into();
    } else if misplaces && !failure.fault.gist.ends_with(&Fault::Misaligned.to_string()) {
        // What lies at a wrong address is chance: another value, poison, or nothing.
        plain.fault.gist = "memory is accessed differently".into();
    }
    match Vec::from_iter(contains.rarest(failure)).join(", ") {
        words if words.is_empty() => plain.symptom(),
        words => format!("{} [{words}]", plain.symptom()),
    }
}

/// The kind of rule that the subject's output breaks, whichever instruction shows it.
fn broken_rule(failure: &Failure) -> Option<String> {
    const UNDEFINED: &str = "a name is not defined";
    const ILL_TYPED: &str = "a type does not fit";
    if failure.malformed.is_some() {
        return Some(if failure.fault.gist.contains("not defined") { UNDEFINED } else { ILL_TYPED }.into());
    }
    Some(match validate(&failure.after.as_ref()?.module).err()?[0].problem {
        Problem::Operand { .. } | Problem::Result(_) => ILL_TYPED.into(),
        Problem::Dangling(_) => UNDEFINED.into(),
        Problem::NotDominated(_) => "a definition does not dominate its use".into(),
        problem => problem.to_string(),
    })
}

/// What a module has, from the rarest to the commonest.
#[derive(Default)]
struct Contains {
    /// Vectors that do not lie in memory as arrays do.
    layouts: Words,
    /// What reductions would have made ordinary, had the fault allowed it.
    oddities: Words,
    objects: Words,
    control: Words,
    operations: Words,
    /// The operations that carry values from one place to another.
    glue: Words,
}

impl Contains {
    fn of(module: &Module) -> Contains {
        let (mut contains, mut constants) = (Contains::default(), module.declared.clone());
        for global in module.globals() {
            constants.extend(module[global].init);
            if !weight::is_port(module, global) {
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

    /// Control flow that is more than loops and two-way branches.
    fn odd_control(&self) -> Option<&'static str> {
        [IRREDUCIBLE, "switch"].into_iter().find(|&word| self.control.contains(word))
    }

    fn rarest(self, failure: &Failure) -> Words {
        let only = match failure.fault.verdict {
            Verdict::Differs => self.odd_control(),
            // A pass that trips over one of these does so on any instruction.
            Verdict::Crash => [DECORATED, NO_SUCH_LANE].into_iter().find(|&word| self.oddities.contains(word)),
            _ => None,
        };
        if let Some(word) = only {
            return Words::from([word.to_owned()]);
        }
        let Contains { layouts, oddities, objects, control, operations, glue } = self;
        // Such a fault does not care which kind of variable it meets.
        let variable = Words::from_iter(objects.first().map(|_| "variable".to_owned()));
        let parts = match failure.fault.verdict {
            Verdict::Differs if !layouts.is_empty() => {
                vec![layouts, variable, oddities.into_iter().filter(|word| word == "counted alloca").collect()]
            }
            // A pass misses a value because of the way that it takes, whichever operation computes it.
            Verdict::Contract => {
                let routes = operations.into_iter().chain(glue).filter(|word| ROUTES.contains(&word.as_str()));
                vec![objects, control, routes.collect()]
            }
            // A constant that is misread is misread by any operation.
            Verdict::Differs if oddities.contains(NULL) && objects.is_empty() && control.is_empty() => vec![oddities],
            // A variable that is gone is missed by any user.
            Verdict::Invalid if failure.fault.gist.contains("not defined") && !objects.is_empty() => {
                vec![objects, oddities.into_iter().filter(|word| word == "dead block").collect()]
            }
            // Output that breaks a rule breaks it at whatever happens to use the wrong value.
            Verdict::Invalid if !oddities.is_empty() => vec![oddities.into_iter().take(1).collect()],

            Verdict::Invalid if failure.malformed.is_some() && !objects.is_empty() => vec![objects],
            // A loop must compute something, and it seldom matters what.
            _ if control.contains("loop") => {
                let is_causal = |word: &String| word != "switch" && word != DECORATED;
                let counting = operations.into_iter().filter(|word| word == UNSIGNED);
                vec![oddities.into_iter().chain(control).filter(is_causal).chain(counting).collect()]
            }
            _ if objects.is_empty() && control.is_empty() && operations.is_empty() => vec![oddities, glue],
            _ if oddities.is_empty() => vec![objects, control, operations],
            _ => vec![oddities, variable, control, operations],
        };
        parts.into_iter().flatten().collect()
    }

    fn oddity(&mut self, is_there: bool, word: &str) {
        self.oddities.extend(is_there.then(|| word.to_owned()));
    }

    fn object(&mut self, module: &Module, word: &str, ty: Type, space: AddrSpace) {
        self.objects.insert(word.into());
        self.oddity(module.dialect != Dialect::Spirv && space != AddrSpace(0), "address space");
        self.layout(module, ty);
    }

    /// `ty` says where things lie in memory.
    fn layout(&mut self, module: &Module, ty: Type) {
        let types = &module.types;
        self.oddity(types.contents(ty).contains(Contents::EMPTY_ARRAY), "empty array");
        match types.kind(ty) {
            _ if module.dialect == Dialect::Spirv || !types.contents(ty).contains(Contents::VECTOR) => {}
            TypeKind::Vector { element: Type::BOOL, .. } => _ = self.layouts.insert("boolean vector".into()),
            TypeKind::Vector { element, len } => {
                let is_like_array = types.size(ty) == types.size(element) * u64::from(len)
                    && types.bits(element) == 8 * types.size(element);
                self.layouts.extend((!is_like_array).then(|| "padded vector".into()));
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
        self.oddity(function.order.iter().any(is_dead_code), "dead block");
    }

    fn instruction(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (data, operands) = (&function[inst], function.operands(inst));
        let decorations = Flags::PRECISE | Flags::NSW | Flags::NUW | Flags::RELAXED_PRECISION;
        self.oddity(module.dialect == Dialect::Spirv && data.flags.intersects(decorations), DECORATED);
        match data.op {
            Op::Alloca | Op::Variable => {
                self.object(module, "local", data.element, module.types.space(data.ty).unwrap_or(AddrSpace(0)));
                self.oddity(
                    data.op == Op::Alloca && operands.iter().any(|&count| module.bits_of(count) != Some(1)),
                    "counted alloca",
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
                // An optimizer spells the zero that it finds as a null.
                let cancels = matches!(data.op, Op::Int(IntOp::Sub | IntOp::Xor)) && operands[0] == operands[1];
                self.oddity(cancels && module.dialect == Dialect::Spirv, NULL);
                self.oddity(operands.iter().take(if is_shift { 1 } else { 2 }).any(differs), "mixed signedness");
            }
            _ => {}
        }
        if !weight::is_plumbing(module, function, inst)
            && let Some((word, is_glue)) = family(data.op)
        {
            if is_glue { &mut self.glue } else { &mut self.operations }.insert(word);
        }
    }

    fn constants(&mut self, module: &Module, values: Vec<Value>) {
        let is_spirv = module.dialect == Dialect::Spirv;
        for constant in constants_in(module, values) {
            match module.consts[constant].kind {
                ConstKind::Undef | ConstKind::Poison => self.oddity(true, "undefined constant"),
                ConstKind::Zero => self.oddity(is_spirv, NULL),
                ConstKind::Specialised(_) => self.oddity(true, "specialisation constant"),
                ConstKind::Expr { op, .. } if is_spirv => {
                    self.oddity(true, "specialisation constant");
                    self.operations
                        .extend(family(op).map(|(word, _)| word).filter(|_| matches!(op, Op::Cast(_) | Op::Select)));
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
            return Some((operations::name(op), true));
        }
        Op::Construct | Op::Extract | Op::Insert | Op::Shuffle => return Some((operations::name(op), true)),
        Op::Foreign(opcode) => return Some((format!("opcode {opcode}"), false)),
        _ => return Some((operations::name(op), false)),
    };
    Some((word.to_owned(), is_glue))
}
