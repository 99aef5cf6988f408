//! Where values come from and go to.
//!
//! Each output has memory of its own, so one that is unspecified hides no other. In LLVM, inputs are parameters and outputs
//! lie in a buffer that a parameter points to. In SPIR-V both are members of storage buffers.

use std::mem::discriminant;

use passproof_ir::{Align, Attribute, Contents, InstData, Op, Place, Type, Value};

use super::calls::Parameter;
use super::guest::Welcome;
use super::palette::is_plain;
use super::records::Record;
use super::scope::Known;
use super::{Builder, Demand, Risk};
use crate::choices::Choices;

use crate::{Features, odds};

/// The alignment of the buffers that hold LLVM's outputs and a kernel's inputs, in bytes.
pub(super) const RECORD_ALIGN: u64 = 16;

#[derive(Default)]
pub(super) struct Interface {
    /// The bytes of those buffers.
    pub output_size: u64,
    pub input_size: u64,
    /// The program's globals are those from here on.
    pub first_global: usize,
    pub records: [Record; 3],
    pub spec_constants: Vec<Value>,
    pub row_major: bool,
}

impl Interface {
    pub fn draw(choose: &mut Choices, first_global: usize) -> Interface {
        Interface { first_global, row_major: choose.flip(), ..Interface::default() }
    }
}

impl Builder<'_, '_> {
    /// A value from outside the current function.
    pub(super) fn input(&mut self, ty: Type) -> Value {
        let by_parameter =
            !self.recipe.spirv || (self.frame.level > 0 && self.choose.chance(odds::CALLEE_INPUT_BY_PARAMETER));
        let outer_risk = std::mem::take(&mut self.risk);
        let value = self.demanding(Demand { depth: 0, ..self.demand }, |builder| {
            if builder.is_aggregate(ty) && (builder.frame.level == 0 || builder.choose.flip()) {
                let whole = if builder.choose.chance(odds::INPUT_AGGREGATE_FROM_PARTS) {
                    builder.construction(ty)
                } else {
                    None
                };
                whole.or_else(|| builder.insertion_into(ty, Self::constant)).unwrap_or_else(|| builder.constant(ty))
            } else if let (Some(triple), 0) = (builder.recipe.triple, builder.frame.level) {
                builder.kernel_input(triple, ty)
            } else if !builder.is_guest() && (by_parameter || builder.is_aggregate(ty)) {
                builder.parameter(ty)
            } else if builder.width(ty) == 1 {
                let is_built_in = builder.sometimes(Features::BUILT_INS, odds::BUILT_IN_INPUT);
                let built_in = if is_built_in { builder.built_in_input(ty) } else { None };
                built_in.or_else(|| builder.bit_test(ty)).unwrap_or_else(|| builder.constant(ty))
            } else if builder.recipe.spirv {
                builder.shader_input(ty)
            } else {
                let source = builder.external_global(ty);
                builder.load(&source)
            }
        });
        self.frame.values.push(Known::used(value, ty, self.risk));
        self.risk = self.risk.max(outer_risk);
        value
    }

    pub(super) fn parameter(&mut self, ty: Type) -> Value {
        let count = self.frame.parameters.len();
        if count >= if self.frame.level == 0 { 8 } else { 3 } {
            for index in self.choose.rotation(count) {
                if let Parameter::Value(risk) = self.frame.parameters[index]
                    && self.function_mut().params[index].ty == ty
                    && self.accept_risk(risk)
                {
                    return Value::Param(index as u32);
                }
            }
        }
        let risk = if self.frame.level > 0 {
            self.draw_risk(ty).min(self.demand.tolerated)
        } else if self.sometimes(Features::UNDEF, odds::EVEN) && self.accept_risk(Risk::Undefined) {
            Risk::Undefined
        } else {
            Risk::None
        };
        self.risk = self.risk.max(risk);
        self.add_parameter(ty, Parameter::Value(risk))
    }

    /// The parameter that points to the outputs or the inputs.
    pub(super) fn record_parameter(&mut self, which: Parameter) -> Value {
        if let Some(index) = self.frame.parameters.iter().position(|other| discriminant(other) == discriminant(&which))
        {
            return Value::Param(index as u32);
        }
        let ty = self.recipe.triple.map_or(Type::PTR, |triple| self.module.types.pointer(triple.conventions().buffers));
        self.add_parameter(ty, which)
    }

    /// Makes `value` part of what the program is seen to do.
    pub(super) fn output(&mut self, value: Value) {
        if !self.is_welcome(Welcome::Statements) {
            return;
        }
        let ty = self.type_of(value);
        // SPIR-V's buffers cannot hold booleans. In LLVM, packed lanes and empty arrays are for variables to have.
        let contents = self.types().contents(ty);
        let storable = is_plain(self.types(), ty) || (!self.recipe.spirv && !contents.contains(Contents::VECTOR));
        let in_parts = !storable || contents.contains(Contents::EMPTY_ARRAY) || self.is_large(ty);
        match self.types().part_count(ty) {
            Some(1..) if in_parts && self.is_aggregate(ty) => return self.output_parts(value),
            _ if !storable && !self.is_aggregate(ty) => {
                let bits = self.width(ty).next_power_of_two().max(if self.recipe.spirv { 32 } else { 8 });
                let scalar = self.module.types.int(bits);
                let wide = self.shaped_like(ty, scalar);
                let widened = self.tolerating(Risk::None, |builder| builder.resized(value, wide));
                return self.output(widened);
            }
            _ => {}
        }
        if self.recipe.spirv {
            return self.shader_output(value);
        }
        if let Some(triple) = self.recipe.triple {
            return self.kernel_output(triple, value);
        }
        if self.host.is_some() {
            let target = self.external_global(ty);
            return self.store(&target, value);
        }
        let align = self.types().align(ty).min(Align::covering(RECORD_ALIGN));
        let offset = align.round_up(self.interface.output_size);
        self.interface.output_size = offset + self.types().store_size(ty);
        let buffer = self.record_parameter(Parameter::Output);
        let pointer = if offset == 0 { buffer } else { self.byte_gep(buffer, offset) };
        self.insert(InstData { align: Some(align), ..InstData::new(Op::Store, Type::VOID) }, &[pointer, value]);
    }

    /// Outputs a few parts of an aggregate.
    pub(super) fn output_parts(&mut self, value: Value) {
        let ty = self.type_of(value);
        let most = if self.types().depth(ty) > 2 { 2 } else { 3 };
        for index in self.choose.rotation(self.types().part_count(ty).unwrap_or(0) as usize).take(most) {
            let part = self.part_at(value, &[index as u32]);
            self.output(part);
        }
    }

    pub(super) fn finish_interface(&mut self) {
        self.finish_signature();
        if self.recipe.spirv {
            return self.finish_shader();
        }
        if let Some(triple) = self.recipe.triple {
            self.finish_kernel(triple);
        }
        for index in 0..self.frame.parameters.len() {
            let place = Place::Param(index as u32);
            let (size, align, aliased) = match self.frame.parameters[index] {
                Parameter::Value(Risk::Undefined) | Parameter::Address(_) => continue,
                Parameter::Value(_) => {
                    self.add_attribute(place, Attribute::NoUndef);
                    continue;
                }
                Parameter::InMemory { ty, align, is_copied } => {
                    let passing = if is_copied {
                        Attribute::ByVal(ty)
                    } else {
                        Attribute::OtherTyped(self.module.symbols.intern("byref"), ty)
                    };
                    self.add_attribute(place, passing);
                    self.add_attribute(place, Attribute::Align(align));
                    continue;
                }
                Parameter::Inputs => (self.interface.input_size, Align::covering(RECORD_ALIGN), false),
                Parameter::Output => (self.interface.output_size, Align::covering(RECORD_ALIGN), false),
                Parameter::Buffer { size, align, aliased } => (size, align, aliased),
            };
            if !aliased {
                self.add_attribute(place, Attribute::NoAlias);
            }
            for attribute in [Attribute::NoUndef, Attribute::Align(align), Attribute::Dereferenceable(size.max(1))] {
                self.add_attribute(place, attribute);
            }
        }
    }
}
