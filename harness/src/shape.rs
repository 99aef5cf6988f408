//! Summaries of code that ignore names and numbering, so that they can be compared between modules.

use std::hash::{BuildHasher, Hash, Hasher};

use passproof_ir::{Const, ConstKind, EntityRef, Flags, Func, Function, Module, Op, Type, TypeKind, Value};
use passproof_reduce::kind_of;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

#[derive(Debug, Default)]
pub(crate) struct Shape {
    /// Differs if the code does, alignments, attributes and metadata aside.
    pub digest: u64,
    /// How often each kind of instruction has each kind of operand.
    pub pairs: FxHashMap<u64, u32>,
    pub instructions: u64,
}

/// Takes the shapes of parts of one valid module.
pub(crate) struct Shapes<'m> {
    module: &'m Module,
    types: FxHashMap<Type, u64>,
    constants: FxHashMap<Const, u64>,
}

impl<'m> Shapes<'m> {
    pub fn new(module: &'m Module) -> Shapes<'m> {
        Shapes { module, types: FxHashMap::default(), constants: FxHashMap::default() }
    }

    pub fn of_module(module: &Module) -> Shape {
        let mut shapes = Shapes::new(module);
        let mut shape = shapes.reached_from(module.funcs());
        shape.digest = module.globals().fold(shape.digest, |sum, global| sum.wrapping_add(shapes.value(global.into())));
        shape
    }

    /// The shape of `roots` and all that they call.
    pub fn reached_from(&mut self, roots: impl IntoIterator<Item = Func>) -> Shape {
        let mut shape = Shape::default();
        let (mut queue, mut seen) = (Vec::from_iter(roots), FxHashSet::default());
        while let Some(func) = queue.pop() {
            if seen.insert(func) {
                self.add_body(&self.module[func], &mut shape, &mut queue);
            }
        }
        shape
    }

    fn add_body(&mut self, function: &Function, shape: &mut Shape, callees: &mut Vec<Func>) {
        let insts = || function.all_insts().filter(|&inst| function[inst].op != Op::Debug);
        let mut hasher = FxHasher::default();
        let digest = &mut hasher;
        let mut positions = vec![0; function.inst_bound()];
        insts().zip(0_u32..).for_each(|(inst, position)| positions[inst.index()] = position);
        for inst in insts() {
            let (data, kind) = (&function[inst], kind_of(self.module, function, inst));
            // On a variable this flag reads back as a decoration.
            (data.op, data.flags - Flags::RELAXED_PRECISION, self.ty(data.ty), self.ty(data.element)).hash(digest);
            shape.instructions += 1;
            // An empty mask means the same as none, and so does an alloca's count of one.
            let module = self.module;
            let implied =
                |operand| operand == Value::Literal(0) || data.op == Op::Alloca && module.bits_of(operand) == Some(1);
            for &operand in function.operands(inst).iter().filter(|&&operand| !implied(operand)) {
                let (exact, rough) = match operand {
                    Value::Inst(source) => (positions[source.index()].into(), hash(function[source].op)),
                    Value::Block(block) => {
                        (function.first(block).map_or(0, |first| positions[first.index()].into()), 0)
                    }
                    _ => (self.value(operand), self.class(operand)),
                };
                exact.hash(digest);
                *shape.pairs.entry(hash((kind, rough))).or_default() += 1;
                if let Value::Func(callee) = operand {
                    // Of an intrinsic or a library's function, the name is all that says what it does.
                    if module[callee].is_declaration() {
                        module.symbols[module[callee].name].hash(digest);
                    }
                    callees.push(callee);
                }
            }
        }
        // A sum, since the order of functions means nothing.
        shape.digest = shape.digest.wrapping_add(hasher.finish());
    }

    /// What optimizers tell apart in an operand that is no instruction.
    fn class(&self, value: Value) -> u64 {
        match self.module.const_kind(value) {
            Some(ConstKind::Bits(bits)) => hash((bits == 0, bits.is_power_of_two())),
            Some(kind) => hash(std::mem::discriminant(&kind)),
            None => hash(std::mem::discriminant(&value)),
        }
    }

    /// A digest of an operand that is no instruction or block.
    pub fn value(&mut self, value: Value) -> u64 {
        match value {
            Value::Const(constant) => self.constant(constant),
            Value::Global(global) => {
                let data = self.module[global];
                hash((
                    self.ty(data.ty),
                    data.space,
                    data.constant,
                    data.init.and_then(|init| self.module.bits_of(init)),
                ))
            }
            Value::Type(ty) => self.ty(ty),
            Value::Param(_) | Value::Literal(_) => hash(value),
            _ => 0,
        }
    }

    fn constant(&mut self, constant: Const) -> u64 {
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let (module, data) = (self.module, self.module.consts[constant]);
        let parts: Vec<_> = module.consts.operands(constant).iter().map(|&operand| self.value(operand)).collect();
        let digest = match data.kind {
            ConstKind::Bits(bits) => hash(bits),
            ConstKind::Zero => hash(0_u128),
            // Printers spell a composite of equal parts in several ways.
            ConstKind::Aggregate { .. } | ConstKind::Splat { .. } if parts.iter().all(|&part| part == parts[0]) => {
                parts.first().copied().unwrap_or(hash(0_u128))
            }
            // LLVM's parser folds these two.
            ConstKind::Expr { op: Op::Gep, .. } if parts[1..].iter().all(|&index| index == hash(0_u128)) => parts[0],
            ConstKind::Expr { op: Op::Cast(_), .. } => parts[0],
            ConstKind::Expr { op, element, .. } => hash((op, self.ty(element), parts)),
            kind => hash((kind, parts)),
        };
        *self.constants.entry(constant).or_insert(digest)
    }

    pub fn ty(&mut self, ty: Type) -> u64 {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let types = &self.module.types;
        let digest = match types.kind(ty) {
            kind @ (TypeKind::Int { .. } | TypeKind::Float { .. }) => hash(kind),
            TypeKind::Pointer { space, .. } => hash(space),
            TypeKind::Struct { .. } => {
                types.members(ty).iter().fold(0, |digest, member| hash((digest, self.ty(member.ty))))
            }
            kind => {
                hash((std::mem::discriminant(&kind), types.part_count(ty), types.element(ty).map(|part| self.ty(part))))
            }
        };
        *self.types.entry(ty).or_insert(digest)
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
