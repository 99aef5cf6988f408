//! Wrong rewrites of the kinds that compilers make, planted in a module one at a time.

use passproof_interp::primitive::Format;
use passproof_ir::{
    ConstKind, FloatOp, FloatPredicate, Func, Inst, IntOp, IntPredicate, Intrinsic, Module, Op, Type, TypeKind, Value,
    validate,
};
use rand::prelude::*;
use spirv::{Op as Opcode, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Kind {
    Operation,
    Constant,
    Operand,
    Lane,
    Comparison,
    DroppedStore,
    Coordinate,
    Channel,
    Sampler,
    Derivative,
    /// Every store to a fragment's colour stores zero.
    Black,
    /// The entry point returns at once.
    NoBody,
}

impl Kind {
    /// Those that change one instruction.
    pub const REWRITES: [Kind; 10] = {
        use Kind::*;
        [Operation, Constant, Operand, Lane, Comparison, DroppedStore, Coordinate, Channel, Sampler, Derivative]
    };
}

/// A module with one fault, and the instruction that it was made in.
pub struct Mutant {
    pub kind: Kind,
    pub module: Module,
    pub place: String,
}

/// Each intrinsic may become the next in its row.
const NEIGHBOURS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[
        &[Sin, Cos, Tan],
        &[Floor, Ceil, Trunc, Fract],
        &[Exp, Exp2, Log2, Log],
        &[Sqrt, InverseSqrt],
        &[FAbs, FSign, Normalize],
        &[FMin, FMax, Pow, Step],
        &[MinNum, MaxNum],
        &[SMin, SMax],
        &[UMin, UMax],
        &[FClamp, Mix, SmoothStep, Fma],
        &[Cross, Reflect],
        &[Dot, Distance],
    ]
};

/// Chooses a kind that the module has room for, and then a place for it, both evenly.
pub fn plant(module: &Module, kinds: &[Kind], random: &mut impl Rng) -> Option<Mutant> {
    let mut kinds = kinds.to_vec();
    kinds.shuffle(random);
    let mut places: Vec<(Func, Inst)> =
        module.funcs().flat_map(|func| module[func].all_insts().map(move |inst| (func, inst))).collect();
    places.shuffle(random);
    let mut attempts = kinds.into_iter().flat_map(|kind| places.iter().map(move |&place| (kind, place)));
    // An attempt that finds no room changes nothing, so one copy serves until one does.
    let mut changed = module.clone();
    attempts.find_map(|(kind, (func, inst))| {
        Site { module: &mut changed, func, inst }.rewrite(kind, random)?;
        let changed = std::mem::replace(&mut changed, module.clone());
        let place = passproof_formats::inst_text(module, func, inst);
        validate(&changed).is_ok().then_some(Mutant { kind, module: changed, place })
    })
}

struct Site<'m> {
    module: &'m mut Module,
    func: Func,
    inst: Inst,
}

impl Site<'_> {
    fn op(&self) -> Op {
        self.module[self.func][self.inst].op
    }

    fn operands(&self) -> Vec<Value> {
        self.module[self.func].operands(self.inst).to_vec()
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(&self.module[self.func], value)
    }

    fn set_op(&mut self, op: Op) {
        self.module[self.func][self.inst].op = op;
    }

    fn set_operand(&mut self, index: usize, value: Value) {
        self.module[self.func].operands_mut(self.inst)[index] = value;
    }

    fn opcode(&self) -> Option<Opcode> {
        if let Op::Foreign(opcode) = self.op() { Opcode::from_u32(opcode.into()) } else { None }
    }

    fn reads_image(&self) -> bool {
        let range = Opcode::ImageSampleImplicitLod as u32..=Opcode::ImageRead as u32;
        self.opcode().is_some_and(|opcode| range.contains(&(opcode as u32)))
    }

    /// The operands that are numbers which the instruction computes with.
    fn numbers(&self) -> Vec<(usize, Value)> {
        let first = match self.op() {
            Op::Int(_)
            | Op::Float(_)
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Construct
            | Op::Select
            | Op::FNeg
            | Op::Cast(_) => 0,
            Op::Intrinsic(intrinsic) if !intrinsic.touches_memory() => 0,
            Op::Store => return vec![(1, self.operands()[1])],
            _ => return Vec::new(),
        };
        self.operands().into_iter().enumerate().skip(first).collect()
    }

    fn rewrite(&mut self, kind: Kind, random: &mut impl Rng) -> Option<()> {
        match kind {
            Kind::Operation => other_operation(self.op()).map(|op| self.set_op(op)),
            Kind::Comparison => other_comparison(self.op(), random).map(|op| self.set_op(op)),
            Kind::Constant => {
                let &(index, value) =
                    self.numbers().iter().filter(|(_, value)| value.constant().is_some()).choose(random)?;
                other_constant(self.module, value, random).map(|other| self.set_operand(index, other))
            }
            Kind::Operand => {
                let &(index, value) = self.numbers().choose(random)?;
                self.earlier_value_like(value, random).map(|other| self.set_operand(index, other))
            }
            Kind::Lane => self.change_lane(random),
            Kind::DroppedStore => (self.op() == Op::Store).then(|| self.module[self.func].remove(self.inst)),
            Kind::Coordinate if self.reads_image() || self.opcode() == Some(Opcode::ImageWrite) => {
                self.swap_coordinates()
            }
            Kind::Channel if self.reads_image() => self.rotate_channels(),
            Kind::Sampler => self.change_resource(random),
            Kind::Derivative => {
                let pairs = [
                    [Opcode::DPdx, Opcode::DPdy],
                    [Opcode::DPdxFine, Opcode::DPdyFine],
                    [Opcode::DPdxCoarse, Opcode::DPdyCoarse],
                    [Opcode::Fwidth, Opcode::DPdx],
                ];
                next_in(pairs.iter().map(|pair| &pair[..]), self.opcode()?)
                    .map(|other| self.set_op(Op::Foreign(other as u16)))
            }
            Kind::Black => self.blacken(),
            Kind::NoBody => self.remove_body(),
            Kind::Coordinate | Kind::Channel => None,
        }
    }

    /// One of the last few values of the same type in the block.
    fn earlier_value_like(&self, value: Value, random: &mut impl Rng) -> Option<Value> {
        let function = &self.module[self.func];
        let earlier =
            std::iter::successors(function.previous(self.inst), |&inst| function.previous(inst)).map(Value::Inst);
        earlier.filter(|&other| other != value && self.type_of(other) == self.type_of(value)).take(4).choose(random)
    }

    fn change_lane(&mut self, random: &mut impl Rng) -> Option<()> {
        let (operands, types) = (self.operands(), &self.module.types);
        let (index, vector) = match (self.op(), &operands[..]) {
            (Op::Extract | Op::ExtractLane, &[vector, _]) => (1, self.type_of(vector)),
            (Op::Insert | Op::InsertLane, &[vector, _, _]) => (2, self.type_of(vector)),
            (Op::Shuffle, &[vector, _, _, ..]) => (random.random_range(2..operands.len()), self.type_of(vector)),
            (Op::AccessChain, &[pointer, ref path @ .., _]) => {
                let part = |ty, &index: &Value| types.part(ty, self.module.bits_of(index).unwrap_or(0) as u64);
                (operands.len() - 1, path.iter().try_fold(types.pointee(self.type_of(pointer))?, part)?)
            }
            _ => return None,
        };
        let len = types.vector_len(vector).filter(|&len| len > 1)?;
        let other = match operands[index] {
            Value::NO_LANE => return None,
            Value::Literal(lane) => Value::Literal(lane / len * len + (lane + 1) % len),
            lane => self.module.bits(self.type_of(lane), (self.module.bits_of(lane)? + 1) % u128::from(len)),
        };
        self.set_operand(index, other);
        Some(())
    }

    fn swap_coordinates(&mut self) -> Option<()> {
        let point = self.operands()[1];
        let ty = self.type_of(point);
        let lanes = [1, 0].into_iter().chain(2..self.module.types.vector_len(ty)?).map(Value::Literal);
        let swapped = self.module.edit(self.func).before(self.inst).emit(
            Op::Shuffle,
            ty,
            &[point, point].into_iter().chain(lanes).collect::<Vec<_>>(),
        );
        self.set_operand(1, swapped);
        Some(())
    }

    fn rotate_channels(&mut self) -> Option<()> {
        let (data, operands) = (self.module[self.func][self.inst], self.operands());
        let len = self.module.types.vector_len(data.ty)?;
        let texel = Value::Inst(self.module.edit(self.func).before(self.inst).insert(data, &operands));
        let lanes = (1..=len).map(|lane| Value::Literal(lane % len));
        let mut editor = self.module.edit(self.func);
        let rotated = editor.before(self.inst).emit(
            Op::Shuffle,
            data.ty,
            &[texel, texel].into_iter().chain(lanes).collect::<Vec<_>>(),
        );
        editor.replace(self.inst, rotated);
        Some(())
    }

    /// Loads another image or sampler of the same type, which the same function uses too.
    fn change_resource(&mut self, random: &mut impl Rng) -> Option<()> {
        let (&[Value::Global(global)], Op::Load) = (&self.operands()[..], self.op()) else { return None };
        let (module, function) = (&*self.module, &self.module[self.func]);
        matches!(module.types.kind(module[global].ty), TypeKind::Opaque(_)).then_some(())?;
        let is_alike = |value: &&Value| matches!(**value, Value::Global(other) if other != global && module[other].ty == module[global].ty);
        let other = *function.all_insts().flat_map(|inst| function.operands(inst)).filter(is_alike).choose(random)?;
        self.set_operand(0, other);
        Some(())
    }

    fn blacken(&mut self) -> Option<()> {
        self.module
            .shader
            .entry_points
            .iter()
            .any(|entry| entry.stage == spirv::ExecutionModel::Fragment as u32)
            .then_some(())?;
        let is_colour = |site: &Site| {
            let is_output =
                |pointer| site.module.types.space(site.type_of(pointer)) == Some(StorageClass::Output.into());
            let is_zero =
                |value| site.module.bits_of(value) == Some(0) || site.module.const_kind(value) == Some(ConstKind::Zero);
            site.op() == Op::Store && is_output(site.operands()[0]) && !is_zero(site.operands()[1])
        };
        is_colour(self).then_some(())?;
        for func in self.module.funcs().collect::<Vec<_>>() {
            for inst in self.module[func].all_insts().collect::<Vec<_>>() {
                let mut site = Site { module: self.module, func, inst };
                if is_colour(&site) {
                    let zero = site.module.zero(site.type_of(site.operands()[1]));
                    site.set_operand(1, zero);
                }
            }
        }
        Some(())
    }

    fn remove_body(&mut self) -> Option<()> {
        let is_entry = self.module.shader.entry_points.iter().any(|entry| entry.func == self.func);
        let function = &mut self.module[self.func];
        (function.result == Type::VOID && (is_entry || !function.params.is_empty() && !function.linkage.is_local()))
            .then_some(())?;
        function.clear();
        let block = function.append_block();
        self.module.edit(self.func).at_end(block).emit(Op::Return, Type::VOID, &[]);
        Some(())
    }
}

fn next_in<'a, T: Copy + PartialEq + 'a>(mut rows: impl Iterator<Item = &'a [T]>, item: T) -> Option<T> {
    rows.find_map(|row| Some(row[(row.iter().position(|&other| other == item)? + 1) % row.len()]))
}

fn other_operation(op: Op) -> Option<Op> {
    use IntOp::*;
    let integers: [&[IntOp]; 5] =
        [&[Add, Sub, Mul], &[UDiv, URem], &[SDiv, SRem, SMod], &[Shl, LShr, AShr], &[And, Or]];
    match op {
        Op::Int(Xor) => Some(Op::Int(Or)),
        Op::Int(op) => next_in(integers.into_iter(), op).map(Op::Int),
        Op::Float(FloatOp::Add) => Some(Op::Float(FloatOp::Sub)),
        Op::Float(FloatOp::Sub | FloatOp::Mul) => Some(Op::Float(FloatOp::Add)),
        Op::Float(_) => Some(Op::Float(FloatOp::Mul)),
        Op::Intrinsic(intrinsic) => next_in(NEIGHBOURS.iter().copied(), intrinsic).map(Op::Intrinsic),
        _ => None,
    }
}

/// An integer comparison is turned round, or moved by one. A float's bound has no neighbour, so that is only turned round.
fn other_comparison(op: Op, random: &mut impl Rng) -> Option<Op> {
    let integers: [&[IntPredicate]; 9] = {
        use IntPredicate::*;
        [
            &[Eq, Ne],
            &[Ult, Ugt],
            &[Ule, Uge],
            &[Slt, Sgt],
            &[Sle, Sge],
            &[Ult, Ule],
            &[Ugt, Uge],
            &[Slt, Sle],
            &[Sgt, Sge],
        ]
    };
    let floats: [&[FloatPredicate]; 6] = {
        use FloatPredicate::*;
        [&[Oeq, Une], &[One, Ueq], &[Olt, Ogt], &[Ole, Oge], &[Ult, Ugt], &[Ule, Uge]]
    };
    match op {
        Op::ICmp(predicate) => {
            next_in(integers.into_iter().filter(|row| row.contains(&predicate)).choose(random).into_iter(), predicate)
                .map(Op::ICmp)
        }
        Op::FCmp(predicate) => next_in(floats.into_iter(), predicate).map(Op::FCmp),
        _ => None,
    }
}

/// The next integer, or a float that is a tenth larger. In a vector, one lane changes.
fn other_constant(module: &mut Module, value: Value, random: &mut impl Rng) -> Option<Value> {
    let ty = module.constant_type(value);
    if let Some(len) = module.types.vector_len(ty) {
        let mut lanes = (0..len.into()).map(|lane| module.part_of(value, lane)).collect::<Option<Vec<_>>>()?;
        let lane = lanes.choose_mut(random)?;
        *lane = other_constant(module, *lane, random)?;
        return Some(module.aggregate(ty, &lanes));
    }
    matches!(module.const_kind(value)?, ConstKind::Bits(_) | ConstKind::Zero).then_some(())?;
    let bits = module.bits_of(value)?;
    Some(match module.types.float_bits(ty) {
        Some(width) => {
            let number = Format(width as u8).value(bits as u64);
            module.float(ty, if number == 0.0 { 0.1 } else { number * 1.1 })
        }
        None => module.bits(ty, passproof_ir::low_bits(bits.wrapping_add(1), module.types.int_bits(ty)?)),
    })
}
