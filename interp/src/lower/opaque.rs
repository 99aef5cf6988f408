//! Steps that we cannot look into: volatile accesses, markers and operations with no model.

use passproof_ir::{Access, Intrinsic, MatrixLayout, Type};
use smallvec::SmallVec;

use super::constant::for_each_leaf;
use super::instruction::Operation;
use super::{Lowering, Result};
use crate::interface::{Class, Leaf};
use crate::primitive::Binary;
use crate::program::{Event, Opaque, Operand, Preset, Scalar, Span, Step};

pub(super) type Operands = SmallVec<[Operand; 8]>;

impl Opaque {
    /// A function of its operands alone, which may really be any.
    pub(super) const PURE: Opaque = Opaque {
        operation: 0,
        operands: Span { start: 0, end: 0 },
        results: Span { start: 0, end: 0 },
        event: None,
        reach: Access::empty(),
        callee: None,
        active_set: None,
        sees_outputs: false,
        may_not_return: false,
        made_up: false,
        is_geometric: false,
        sampling: None,
    };
    /// A function of its operands alone, with a meaning that we do not know.
    pub(super) const UNKNOWN: Opaque = Opaque { made_up: true, ..Opaque::PURE };
    pub(super) const REQUIRED: Opaque = Opaque { event: Some(Event::Required), ..Opaque::PURE };
}

impl Lowering<'_> {
    /// The number of a name in the interface.
    pub(super) fn name(&mut self, name: &str) -> u32 {
        self.names.get(name).copied().unwrap_or_else(|| {
            self.interface.names.push(name.to_owned());
            *self.names.entry(name.into()).or_insert(self.interface.names.len() as u32 - 1)
        })
    }

    /// An operation with no model on all the operands of `operation`. `pointee` says what it may do through each.
    pub(super) fn uninterpreted(
        &mut self,
        name: &str,
        opaque: Opaque,
        operation: Operation,
        pointee: impl Fn(&Self, usize) -> Access,
    ) -> Result<Span> {
        let mut operands = Operands::new();
        for (index, (&operand, &arg)) in operation.operands.iter().zip(operation.args).enumerate() {
            operands.extend(self.operands(self.type_of(operand), arg, pointee(self, index)));
        }
        self.opaque_value(name, opaque, &operands, operation.data.ty)
    }

    /// The result, of type `ty`, of an operation with no model. A handle among it is a made-up number, and points to nothing.
    pub(super) fn opaque_value(&mut self, name: &str, opaque: Opaque, operands: &[Operand], ty: Type) -> Result<Span> {
        let result = self.filled(
            ty,
            |this, bits, is_object| if is_object { this.code.constant(bits, 0) } else { this.code.slot(bits) },
        )?;
        let results = self.operands(ty, result, Access::empty());
        self.emit_opaque(name, opaque, operands, &results);
        Ok(result)
    }

    pub(super) fn operands(&self, ty: Type, value: Span, pointee: Access) -> Operands {
        let mut operands = Operands::new();
        for_each_leaf(self.module, if value.is_empty() { Type::VOID } else { ty }, MatrixLayout::default(), |leaf| {
            let pointee = if matches!(leaf.class, Class::Pointer(_)) { pointee } else { Access::empty() };
            operands.push(Operand { pointee, ..Operand::plain(self.code.scalar(value, operands.len()), leaf.class) });
        });
        operands
    }

    /// The operands of `operation` from `first` on, none of which is used to reach memory.
    pub(super) fn plain_operands(&self, operation: Operation, first: usize) -> Operands {
        let operands = operation.operands.iter().zip(operation.args).skip(first);
        operands.flat_map(|(&operand, &arg)| self.operands(self.type_of(operand), arg, Access::empty())).collect()
    }

    /// Stores at `query` the number that stands for a ray query after the operation `name`.
    pub(super) fn advance_query(&mut self, name: &str, query: Scalar, operands: &[Operand]) -> Result<()> {
        let next = self.fresh(Type::I64)?;
        let result = Operand::plain(self.code.scalar(next, 0), Class::Mixed);
        self.emit_opaque(
            &format!("the query after {name}"),
            Opaque { is_geometric: true, ..Opaque::PURE },
            operands,
            &[result],
        );
        self.store(Type::I64, query, next, super::memory::Manner::PLAIN);
        Ok(())
    }

    pub(super) fn emit_opaque(&mut self, name: &str, mut opaque: Opaque, operands: &[Operand], results: &[Operand]) {
        if self.options.observe_markers && name != MARKER {
            // What is marked is computed from values, so memory that a callee may find by itself does not count.
            (opaque.event, opaque.callee, opaque.reach) = (None, None, Access::empty());
        }
        opaque.operation = self.name(name);
        let program = &mut *self.code.program;
        [opaque.operands, opaque.results] = [operands, results].map(|items| {
            program.operands.extend_from_slice(items);
            Span::since(program.operands.len() - items.len(), &program.operands)
        });
        program.opaques.push(opaque);
        program.steps.push(Step::Opaque(program.opaques.len() as u32 - 1));
    }

    /// A call that marks its argument as `precise`.
    pub(super) fn marker(&mut self, call: Operation) -> Result<Span> {
        if let (true, Some(&operand)) = (self.options.observe_markers, call.operands.first()) {
            let operands = self.operands(self.type_of(operand), call.args[0], Access::READ);
            self.emit_opaque(MARKER, Opaque::REQUIRED, &operands, &[]);
        }
        self.uniform(call.data.ty, Preset::Undef)
    }

    /// The events of a volatile load or store: one for each scalar, since a target may have to split an access.
    pub(super) fn volatile(&mut self, ty: Type, pointer: Scalar, stored: Option<Span>, matrix: MatrixLayout) {
        let (mut index, is_strict) = (0, self.rules.strict_volatile);
        // AMDGPU moves the bytes of a vector a word at a time, whatever type it gives them.
        let packed =
            self.module.types.vector_len(ty).filter(|_| self.rules.environment == passproof_ir::Environment::Amdgpu);
        for_each_leaf(self.module, ty, matrix, |Leaf { bit_offset, class, bits }| {
            let packed = packed.filter(|_| bits == 8);
            let lanes = packed.map_or(1, |len| (len as usize - index).min(4));
            index += 1;
            if packed.is_some() && bit_offset % 32 != 0 {
                return;
            }
            let place =
                Scalar { bits: self.code.binary_with(Binary::Add, pointer.bits, (bit_offset / 8).into()), ..pointer };
            let value = stored.map(|stored| {
                let mut word = self.code.scalar(stored, index - 1);
                for lane in 1..lanes as u8 {
                    let parts = [word.bits, self.code.scalar(stored, index - 1 + usize::from(lane)).bits];
                    let [low, high] = parts.map(|part| self.code.resize(false, part, (lane + 1) * bits));
                    let high = self.code.binary_with(Binary::Shl, high, (lane * bits).into());
                    word.bits = self.code.binary(Binary::Or, low, high);
                }
                Operand::plain(word, if lanes > 1 { Class::Int } else { class })
            });
            let name = match (value.is_some(), is_strict && class == Class::Float) {
                (true, true) => "a volatile store of a float",
                (true, false) => "a volatile store",
                (false, true) => "a volatile load of a float",
                (false, false) => "a volatile load",
            };
            self.volatile_event(
                name,
                Opaque { may_not_return: is_strict && value.is_some(), ..Opaque::PURE },
                place,
                value,
            );
        });
    }

    /// LangRef does not say which accesses a volatile `memcpy` makes, so one may become any others.
    pub(super) fn volatile_bulk(&mut self, intrinsic: Intrinsic, target: Scalar, source: Scalar, len: Scalar) {
        for pointer in [target, source].into_iter().filter(|pointer| pointer.object.is_some()) {
            self.volatile_event(
                &format!("a volatile {}", intrinsic.name()),
                Opaque::UNKNOWN,
                pointer,
                Some(Operand::plain(len, Class::Int)),
            );
        }
    }

    fn volatile_event(&mut self, name: &str, opaque: Opaque, pointer: Scalar, value: Option<Operand>) {
        let operands: Operands =
            [Operand::plain(pointer, Class::Pointer(Default::default()))].into_iter().chain(value).collect();
        if !self.options.observe_markers {
            self.emit_opaque(name, Opaque { event: Some(Event::Volatile), ..opaque }, &operands, &[]);
        }
    }
}

const MARKER: &str = "the precise marker";
