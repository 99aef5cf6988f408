//! Rewrites a module for composite types that lose parts, and scalars that give way to others.

use passproof_ir::{ConstKind, Func, GlobalData, InstData, Module, NoteKind, Op, Type, TypeKind, Value, sign_extend};
use rustc_hash::FxHashMap;

use super::Draft;

/// Composite types that change together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Shape {
    Type(Type),
    /// Comparisons and conversions tie all vectors of one length to each other.
    Lanes(u32),
}

impl Shape {
    pub fn of(module: &Module, ty: Type) -> Shape {
        module.types.vector_len(ty).map_or(Shape::Type(ty), Shape::Lanes)
    }
}

pub(super) enum Cut {
    /// These parts stay. They are sorted.
    Keep(Vec<u64>),
    /// This part takes the place of the whole.
    Unwrap(u64),
}

impl Cut {
    fn kept(&self) -> &[u64] {
        match self {
            Cut::Keep(kept) => kept,
            Cut::Unwrap(part) => std::slice::from_ref(part),
        }
    }

    /// Where `part` went. An index of a part that is gone moves to the first.
    fn position(&self, part: u64) -> u64 {
        self.kept().binary_search(&part).unwrap_or(0) as u64
    }

    fn pick<T: Copy>(&self, parts: &[T]) -> Vec<T> {
        self.kept().iter().filter_map(|&part| parts.get(part as usize).copied()).collect()
    }
}

/// For an operation with a path of indices: the type that the path goes into, and the operand where it starts. `first`
/// is the type of the first operand.
pub(super) fn indexing(module: &Module, op: Op, element: Type, first: Type) -> Option<(Type, usize)> {
    match op {
        Op::Gep => Some((element, 2)),
        Op::AccessChain | Op::ArrayLength => Some((module.types.pointee(first)?, 1)),
        Op::PtrAccessChain => Some((module.types.pointee(first)?, 2)),
        Op::Extract | Op::ExtractLane => Some((first, 1)),
        Op::Insert | Op::InsertLane => Some((first, 2)),
        _ => None,
    }
}

pub(super) fn index_of(module: &Module, index: Value) -> Option<u64> {
    index.literal().map(u64::from).or_else(|| module.bits_of(index)?.try_into().ok())
}

/// `swaps` are scalar types, each with the one that takes its place.
pub(super) fn reshape(draft: &mut Draft, cuts: FxHashMap<Shape, Cut>, swaps: &[(Type, Type)]) {
    let old = draft.base.module();
    let mut reshaper =
        Reshaper { old, cuts: &cuts, draft, types: swaps.iter().copied().collect(), constants: FxHashMap::default() };
    for global in old.globals() {
        let (ty, pointer) = (reshaper.ty(old[global].ty), reshaper.ty(old[global].pointer));
        let init = old[global].init.map(|init| reshaper.value(init));
        let space = reshaper.draft.module.types.space(pointer).unwrap_or(old[global].space);
        reshaper.draft.module[global] = GlobalData { ty, pointer, space, init, ..old[global] };
    }
    old.funcs().for_each(|func| reshaper.function(func));
    let stays = |&value: &Value| reshaper.value(value) == value;
    draft.module.declared = old.declared.iter().copied().filter(stays).collect();
}

struct Reshaper<'r, 'a> {
    old: &'r Module,
    cuts: &'r FxHashMap<Shape, Cut>,
    draft: &'r mut Draft<'a>,
    types: FxHashMap<Type, Type>,
    constants: FxHashMap<Value, Value>,
}

enum Rewritten {
    Operands(Vec<Value>),
    /// The operation has nothing left to do, and this is its result.
    Moot(Value),
}

impl<'r> Reshaper<'r, '_> {
    fn cut(&self, ty: Type) -> Option<&'r Cut> {
        self.cuts.get(&Shape::of(self.old, ty))
    }

    fn function(&mut self, func: Func) {
        let old = &self.old[func];
        let [ty, pointer, result] = [old.ty, old.pointer, old.result].map(|ty| self.ty(ty));
        let function = &mut self.draft.module[func];
        (function.ty, function.pointer, function.result) = (ty, pointer, result);
        for (index, param) in old.params.iter().enumerate() {
            self.draft.module[func].params[index].ty = self.ty(param.ty);
        }
        for inst in old.all_insts() {
            let (data, operands) = (old[inst], old.operands(inst));
            self.draft.module[func][inst] = InstData { ty: self.ty(data.ty), element: self.ty(data.element), ..data };
            let types: Vec<Type> = operands.iter().map(|&operand| self.old.type_of(old, operand)).collect();
            match self.operation(&data, operands, &types) {
                Rewritten::Operands(operands) => self.draft.module[func].set_operands(inst, &operands),
                Rewritten::Moot(value) => self.draft.replace(func, inst, value),
            }
        }
    }

    fn ty(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        // A type that points to itself meets this entry.
        self.types.insert(ty, ty);
        let (types, cut) = (&self.old.types, self.cut(ty));
        let old_parts: Vec<Type> = types.members(ty).iter().map(|member| member.ty).chain(types.params(ty)).collect();
        let kept = cut.map_or_else(|| old_parts.clone(), |cut| cut.pick(&old_parts));
        let parts: Vec<Type> = kept.into_iter().map(|part| self.ty(part)).collect();
        let count = |old: u64| cut.map_or(old, |cut| cut.kept().len() as u64);
        let kind = match types.kind(ty) {
            TypeKind::Vector { element, len } => {
                TypeKind::Vector { element: self.ty(element), len: count(len.into()) as u32 }
            }
            TypeKind::Matrix { column, columns } => {
                TypeKind::Matrix { column: self.ty(column), columns: count(columns.into()) as u32 }
            }
            TypeKind::Array { element, len, length } => TypeKind::Array {
                element: self.ty(element),
                len: count(len),
                length: if cut.is_none() { length } else { None },
            },
            TypeKind::RuntimeArray { element } => TypeKind::RuntimeArray { element: self.ty(element) },
            TypeKind::Pointer { space, pointee } => TypeKind::Pointer { space, pointee: pointee.map(|it| self.ty(it)) },
            TypeKind::Function { result, variadic } => TypeKind::Function { result: self.ty(result), variadic },
            other => other,
        };
        let new = match (cut, kind) {
            (Some(&Cut::Unwrap(part)), _) => self.ty(types.part(ty, part).unwrap_or(ty)),
            _ if kind == types.kind(ty) && parts == old_parts => ty,
            (_, TypeKind::Function { result, variadic }) => self.draft.module.types.function(result, &parts, variadic),
            _ if types.is_distinct(ty) => self.look_alike(ty, kind, &parts),
            (_, TypeKind::Struct { packed }) => self.draft.module.types.structure(&parts, packed),
            _ => self.draft.module.types.intern(kind),
        };
        self.types.insert(ty, new);
        new
    }

    /// A new type with the name and decorations of `old`. The members that stay keep their offsets.
    fn look_alike(&mut self, old: Type, kind: TypeKind, parts: &[Type]) -> Type {
        let (cut, notes, module) = (self.cut(old), &self.old.notes, &mut self.draft.module);
        let moved =
            |member: u32| cut.map_or(Some(member), |cut| Some(cut.kept().binary_search(&member.into()).ok()? as u32));
        let decorations = notes[self.old.types.notes(old)].iter().filter_map(|&note| match notes[note].kind {
            NoteKind::Decoration { decoration, member: Some(member) } => Some(
                module
                    .notes
                    .add(NoteKind::Decoration { decoration, member: Some(moved(member)?) }, notes.operands(note)),
            ),
            NoteKind::Decoration { .. } => Some(note),
            _ => None,
        });
        let decorations: Vec<_> = decorations.collect();
        let (new, list) = (module.types.distinct(kind, parts), module.notes.list(decorations));
        module.types.set_name(new, self.old.types.name(old));
        module.annotate_type(new, list);
        new
    }

    fn value(&mut self, value: Value) -> Value {
        let constant = match value {
            _ if let Some(&known) = self.constants.get(&value) => return known,
            Value::Type(ty) => return self.ty(ty).into(),
            Value::Const(constant) => constant,
            _ => return value,
        };
        let (data, operands) = (self.old.consts[constant], self.old.consts.operands(constant));
        let types: Vec<Type> = operands.iter().map(|&operand| self.old.constant_type(operand)).collect();
        let (op, element, kind) = match data.kind {
            ConstKind::Expr { op, flags, element } => {
                (op, element, ConstKind::Expr { op, flags, element: self.ty(element) })
            }
            ConstKind::Aggregate { .. } => (Op::Construct, Type::VOID, data.kind),
            _ => (Op::Copy, Type::VOID, data.kind),
        };
        let ty = self.ty(data.ty);
        let new = match self.operation(&InstData { element, ..InstData::new(op, data.ty) }, operands, &types) {
            Rewritten::Moot(value) => value,
            Rewritten::Operands(new) if (ty, kind, &new[..]) == (data.ty, data.kind, operands) => value,
            Rewritten::Operands(new) => match (kind, self.cut(data.ty)) {
                (ConstKind::Bits(bits) | ConstKind::Specialised(bits), _) => self.number(bits, data.ty, ty),
                (ConstKind::Zero, _) => self.draft.module.zero(ty),
                (ConstKind::Splat { .. }, Some(Cut::Unwrap(_))) => new[0],
                _ => self.draft.module.consts.intern(ty, kind, &new).into(),
            },
        };
        *self.constants.entry(value).or_insert(new)
    }

    fn number(&mut self, bits: u128, old: Type, new: Type) -> Value {
        let (width, module) = (self.old.types.bits(old) as u32, &mut self.draft.module);
        match self.old.types.float_encoding(old) {
            Some(encoding) => module.float(new, encoding.value(bits as u64, width)),
            None => module.bits(new, sign_extend(bits, width) as u128),
        }
    }

    /// `data`, `operands` and their `types` are the old ones.
    fn operation(&mut self, data: &InstData, operands: &[Value], types: &[Type]) -> Rewritten {
        let mut new: Vec<Value> = operands.iter().map(|&operand| self.value(operand)).collect();
        let path = indexing(self.old, data.op, data.element, types.first().copied().unwrap_or(Type::VOID));
        if let Some((ty, start)) = path.filter(|&(_, start)| start < operands.len()) {
            let indices = new.split_off(start);
            new.extend(self.path(ty, &indices));
            return match data.op {
                Op::AccessChain | Op::Extract | Op::ExtractLane | Op::Insert | Op::InsertLane if new.len() == start => {
                    Rewritten::Moot(new[start - 1])
                }
                _ => Rewritten::Operands(new),
            };
        }
        match (data.op, self.cut(data.ty)) {
            (Op::Cast(_), _) if types[0] != data.ty && self.ty(types[0]) == self.ty(data.ty) => Rewritten::Moot(new[0]),
            (Op::Shuffle, _) => self.shuffle(data.ty, new, [types[0], types[1]]),
            (Op::Construct, Some(cut)) if self.old.types.part_count(data.ty) == Some(new.len() as u64) => match cut {
                Cut::Keep(_) => Rewritten::Operands(cut.pick(&new)),
                Cut::Unwrap(part) => Rewritten::Moot(new[*part as usize]),
            },
            _ => Rewritten::Operands(new),
        }
    }

    fn path(&mut self, mut ty: Type, indices: &[Value]) -> Vec<Value> {
        let mut new = Vec::new();
        for &index in indices {
            let module = &mut self.draft.module;
            let part = index_of(module, index);
            new.extend(match (self.cuts.get(&Shape::of(self.old, ty)), part) {
                (Some(Cut::Unwrap(_)), _) => None,
                (Some(cut), Some(part)) if index.literal().is_some() => Some(Value::Literal(cut.position(part) as u32)),
                (Some(cut), Some(part)) => Some(module.bits(module.constant_type(index), cut.position(part).into())),
                _ => Some(index),
            });
            ty = self.old.types.part(ty, part.unwrap_or(0)).unwrap_or(Type::VOID);
        }
        new
    }

    fn shuffle(&self, ty: Type, mut operands: Vec<Value>, sources: [Type; 2]) -> Rewritten {
        let (old_len, first_cut) = (self.old.types.leaf_count(sources[0]), self.cut(sources[0]));
        let new_len = first_cut.map_or(old_len, |cut| cut.kept().len() as u64);
        let moved = |lane: &Value| match index_of(self.old, *lane) {
            _ if *lane == Value::NO_LANE => *lane,
            Some(lane) if lane < old_len => Value::Literal(first_cut.map_or(lane, |cut| cut.position(lane)) as u32),
            Some(lane) => {
                let lane = lane - old_len;
                Value::Literal((new_len + self.cut(sources[1]).map_or(lane, |cut| cut.position(lane))) as u32)
            }
            None => *lane,
        };
        let mask: Vec<Value> = operands.split_off(2).iter().map(moved).collect();
        match self.cut(ty) {
            Some(&Cut::Unwrap(lane)) => {
                Rewritten::Moot(operands[usize::from(mask[lane as usize] == Value::Literal(1))])
            }
            cut => Rewritten::Operands([operands, cut.map_or(mask.clone(), |cut| cut.pick(&mask))].concat()),
        }
    }
}
