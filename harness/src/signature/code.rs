//! The instructions of a module, each under the name that its format has for it.

use passproof_formats::spirv_name;
use passproof_ir::{ConstKind, Dialect, EntityRef, Flags, Func, Function, Inst, InstData, Module, Op, Type, Value};
use passproof_record::operations::llvm_name;
use passproof_reduce::{constants_in, is_plumbing};
use rustc_hash::FxHashSet;

/// The flags that are part of an instruction's name, in LLVM's words and in SPIR-V's.
const FLAGS: [(Flags, &str, &str); 18] = [
    (Flags::NSW, "nsw", "NoSignedWrap"),
    (Flags::NUW, "nuw", "NoUnsignedWrap"),
    (Flags::EXACT, "exact", ""),
    (Flags::DISJOINT, "disjoint", ""),
    (Flags::NNEG, "nneg", ""),
    (Flags::SAMESIGN, "samesign", ""),
    (Flags::INBOUNDS, "inbounds", "InBounds"),
    (Flags::VOLATILE, "volatile", "Volatile"),
    (Flags::WEAK, "weak", "Weak"),
    (Flags::NNAN, "nnan", "NotNaN"),
    (Flags::NINF, "ninf", "NotInf"),
    (Flags::NSZ, "nsz", "NSZ"),
    (Flags::ARCP, "arcp", "AllowRecip"),
    (Flags::CONTRACT, "contract", "AllowContract"),
    (Flags::AFN, "afn", "AllowTransform"),
    (Flags::REASSOC, "reassoc", "AllowReassoc"),
    (Flags::PRECISE, "precise", "NoContraction"),
    (Flags::RELAXED_PRECISION, "", "RelaxedPrecision"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Computes,
    /// Terminators, merge instructions and phis.
    Steers,
    /// Brings an input in or an output out, as the reducer's own instructions do.
    Carries,
}

/// An instruction, or a constant expression.
pub(super) struct Operation {
    /// Such as `icmp slt`, or `OpLoad`.
    pub name: String,
    pub op: Op,
    pub flags: Flags,
    pub role: Role,
    pub has_effects: bool,
    /// Whether anything depends on it. A pass may leave behind what it has folded.
    pub is_live: bool,
    /// Whether a branch depends on it.
    pub decides: bool,
    pub place: Option<(Func, Inst)>,
}

pub(super) struct Code<'m> {
    pub module: &'m Module,
    pub funcs: Vec<Func>,
    /// In the order of the text.
    pub operations: Vec<Operation>,
}

impl<'m> Code<'m> {
    /// What the function or entry point `name` reaches, or everything if there is none of that name.
    pub fn of(module: &'m Module, name: &str) -> Code<'m> {
        let funcs = reached(module, name);
        let (mut operations, mut used) = (Vec::new(), Vec::new());
        for &func in &funcs {
            let function = &module[func];
            let live = needed_by(function, |it| it.op != Op::Debug && it.has_effects());
            let deciding = needed_by(function, |it| matches!(it.op, Op::Branch | Op::Switch));
            for inst in function.all_insts().filter(|&inst| function[inst].op != Op::Debug) {
                let (data, operands) = (&function[inst], function.operands(inst));
                used.extend(operands);
                let name = match operands {
                    [Value::Func(callee), ..] if data.op == Op::Call => call_name(module, *callee),
                    _ => op_name(module, data.op, data.ty),
                };
                let (role, place) = (role(module, function, inst), Some((func, inst)));
                operations.push(Operation {
                    name,
                    op: data.op,
                    flags: data.flags,
                    role,
                    has_effects: data.has_effects(),
                    is_live: live.contains(&inst),
                    decides: deciding.contains(&inst),
                    place,
                });
            }
        }
        let mut constants = Vec::from_iter(constants_in(module, used));
        constants.sort();
        for data in constants.into_iter().map(|constant| module.consts[constant]) {
            if let ConstKind::Expr { op, flags, .. } = data.kind {
                let name = format!("constant {}", op_name(module, op, data.ty));
                operations.push(Operation {
                    name,
                    op,
                    flags,
                    role: Role::Computes,
                    has_effects: false,
                    is_live: true,
                    decides: true,
                    place: None,
                });
            }
        }
        Code { module, funcs, operations }
    }

    /// An operation's name with its flags.
    pub fn full_name(&self, operation: &Operation) -> String {
        let (is_spirv, is_fast) = (self.module.dialect == Dialect::Spirv, operation.flags.contains(Flags::FAST));
        let flags = if is_fast { operation.flags - Flags::FAST } else { operation.flags };
        let words = FLAGS.iter().filter(|row| flags.contains(row.0)).map(|row| if is_spirv { row.2 } else { row.1 });
        let words = words.chain(is_fast.then_some(if is_spirv { "Fast" } else { "fast" }));
        words.fold(operation.name.clone(), |name, word| name + " " + word)
    }
}

pub(super) fn reached(module: &Module, name: &str) -> Vec<Func> {
    let entry_point = module.shader.entry_points.iter().find(|entry| &module.symbols[entry.name] == name);
    let Some(root) = entry_point.map(|entry| entry.func).or_else(|| module.find_func(name)) else {
        return module.funcs().collect();
    };
    let (mut pending, mut seen) = (vec![root], FxHashSet::default());
    while let Some(func) = pending.pop() {
        if module.func_bound() > func.index() && seen.insert(func) {
            let operands = module[func].all_insts().flat_map(|inst| module[func].operands(inst));
            pending.extend(
                operands.filter_map(|operand| if let Value::Func(callee) = operand { Some(callee) } else { None }),
            );
        }
    }
    module.funcs().filter(|func| seen.contains(func)).collect()
}

/// The roots, and all that they are computed from.
fn needed_by(function: &Function, is_root: impl Fn(&InstData) -> bool) -> FxHashSet<Inst> {
    let mut pending: Vec<_> = function.all_insts().filter(|&inst| is_root(&function[inst])).collect();
    let mut live = FxHashSet::default();
    while let Some(inst) = pending.pop() {
        if function.block_of(inst).is_some() && live.insert(inst) {
            pending.extend(function.operands(inst).iter().filter_map(|operand| operand.inst()));
        }
    }
    live
}

fn role(module: &Module, function: &Function, inst: Inst) -> Role {
    match function[inst].op {
        Op::Return => Role::Carries,
        // A task shader has no other way to end.
        Op::Foreign(opcode) if opcode == spirv::Op::EmitMeshTasksEXT as u16 => Role::Carries,
        op if op.is_terminator() || matches!(op, Op::SelectionMerge | Op::LoopMerge | Op::Phi) => Role::Steers,
        _ if !function.operands(inst).is_empty() && is_plumbing(module, function, inst) => Role::Carries,
        _ => Role::Computes,
    }
}

/// The name of a target's intrinsic says what it does, and that of any other function nothing.
fn call_name(module: &Module, callee: Func) -> String {
    let name = &module.symbols[module[callee].name];
    if !["llvm.", "dx."].iter().any(|prefix| name.starts_with(prefix)) {
        return op_name(module, Op::Call, Type::VOID);
    }
    let is_type =
        |part: &str| part.starts_with(['i', 'f', 'v', 'p']) && part[1..].starts_with(|it: char| it.is_ascii_digit());
    Vec::from_iter(name.split('.').take_while(|part| !is_type(part))).join(".")
}

fn op_name(module: &Module, op: Op, ty: Type) -> String {
    if module.dialect == Dialect::Spirv {
        let on_booleans = module.types.scalar(ty) == Type::BOOL && !matches!(op, Op::ICmp(_));
        return spirv_name(op, on_booleans).unwrap_or_else(|| format!("{op:?}"));
    }
    match op {
        Op::ICmp(predicate) => format!("icmp {}", predicate.name()),
        Op::FCmp(predicate) => format!("fcmp {}", predicate.name()),
        Op::Intrinsic(intrinsic) => intrinsic.name().to_owned(),
        Op::Atomic(op) => format!("atomicrmw {}", op.name()),
        Op::Jump | Op::Branch => "br".to_owned(),
        Op::Return => "ret".to_owned(),
        _ => llvm_name(op),
    }
}
