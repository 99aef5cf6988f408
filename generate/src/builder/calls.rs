//! Helper functions, their parameters, and calls to what the module only declares.

use passproof_ir::{Align, Attribute, Func, InstData, Linkage, List, NoteKind, Op, Param, Symbol, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::FunctionControl;

use super::loops::MOST_REPEATS;
use super::objects::{Home, Place};
use super::scope::Known;
use super::{Builder, Demand, Frame, Risk};
use crate::{Features, odds};

/// How deeply calls nest.
const MOST_LEVELS: u8 = 2;

/// What a caller must pass.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    Value(Risk),
    /// LLVM's output buffer.
    Output,
    /// The buffer in which each invocation of a kernel has inputs of its own.
    Inputs,
    /// A kernel's argument that is passed in memory.
    InMemory {
        ty: Type,
        align: Align,
        is_copied: bool,
    },
    /// Memory from the checker.
    Buffer {
        size: u64,
        align: Align,
        aliased: bool,
    },
    /// The address of anything that can stand in for this place.
    Address(Place),
}

pub(super) struct Helper {
    func: Func,
    level: u8,
    parameters: Vec<Parameter>,
    result_risk: Risk,
    most_repeats: u32,
    is_convergent: bool,
}

impl Builder<'_, '_> {
    pub(super) fn add_parameter(&mut self, ty: Type, parameter: Parameter) -> Value {
        self.frame.parameters.push(parameter);
        self.function_mut().params.push(Param { ty, name: Symbol::NONE, notes: List::EMPTY });
        Value::Param(self.frame.parameters.len() as u32 - 1)
    }

    /// Gives the current function the type that its parameters have come to.
    pub(super) fn finish_signature(&mut self) {
        let params: SmallVec<[Type; 16]> = self.function_mut().params.iter().map(|param| param.ty).collect();
        let result = self.function_mut().result;
        let ty = self.module.types.function(result, &params, false);
        self.function_mut().ty = ty;
        if self.recipe.spirv {
            self.function_mut().pointer = ty;
        }
        if let Some(triple) = self.recipe.triple {
            self.finish_target_function(triple);
        }
    }

    pub(super) fn call(&mut self) -> Option<()> {
        let earlier = self.choose.below(self.helpers.len());
        let ty = match self.helpers.get(earlier).filter(|_| self.choose.chance(odds::EARLIER_CALLEE)) {
            Some(helper) => self.module[helper.func].result,
            None if self.choose.chance(odds::VOID_CALLEE) => Type::VOID,
            None => self.any_type(),
        };
        let call = |builder: &mut Self| {
            let result = builder.call_giving(ty)?;
            if ty != Type::VOID {
                builder.offer(result);
            }
            Some(())
        };
        call(self)?;
        // A second call sees what the first left behind, and makes an inliner copy the body.
        if self.choose.chance(odds::SECOND_CALL) {
            call(self);
        }
        Some(())
    }

    pub(super) fn call_giving(&mut self, ty: Type) -> Option<Value> {
        let fits = |helper: &Helper| {
            self.module[helper.func].result == ty
                && helper.level > self.frame.level
                && !(helper.is_convergent && self.frame.may_be_split)
                && helper.result_risk <= self.demand.tolerated
                && helper.most_repeats * self.frame.repeats <= MOST_REPEATS
        };
        let recent = self.helpers.len().saturating_sub(8)..self.helpers.len();
        if let Some(index) = recent.rev().find(|&index| fits(&self.helpers[index])) {
            let model = self.helpers[index].parameters.iter().find_map(|parameter| match parameter {
                Parameter::Address(model) => Some(*model),
                _ => None,
            });
            let address = match model {
                Some(model) => Some(self.argument_address(&model)?),
                None => None,
            };
            return Some(self.call_helper(index, address));
        }
        if self.frame.level == MOST_LEVELS || self.room() < 8 {
            return None;
        }
        let passed = if self.has(Features::ESCAPES) && self.choose.chance(odds::POINTER_ARGUMENT) {
            self.passed_place()
        } else {
            None
        };
        self.add_helper(ty, passed);
        Some(self.call_helper(self.helpers.len() - 1, passed.map(|place| place.pointer)))
    }

    /// SPIR-V may only pass whole variables, and assumes that the callee has no other way to them.
    fn is_passable(place: &Place) -> bool {
        place.whole && place.home == Home::Local
    }

    fn passed_place(&mut self) -> Option<Place> {
        if self.recipe.spirv { self.find_place(|_, place| Self::is_passable(place)) } else { self.model_place() }
    }

    fn argument_address(&mut self, model: &Place) -> Option<Value> {
        if !self.recipe.spirv {
            return self.try_stand_in(model);
        }
        let fits = |builder: &Self, place: &Place| {
            Self::is_passable(place) && place.ty == model.ty && builder.can_stand_in(place, model)
        };
        Some(self.find_place(fits)?.pointer)
    }

    fn add_helper(&mut self, result: Type, passed: Option<Place>) {
        let size = self.inner_size();
        let name = if self.recipe.spirv { Symbol::NONE } else { self.label.next_name(self.module, "f") };
        let mut frame = Frame::open(self.module, name, Linkage::Internal, result, size);
        (frame.level, frame.repeats, frame.most_repeats) =
            (self.frame.level + 1, self.frame.repeats, self.frame.repeats);
        frame.result_risk = self.draw_risk(result).min(self.demand.tolerated);
        frame.may_be_split = self.frame.may_be_split;
        let pointer_type = passed.map(|place| self.type_of(place.pointer));
        let (caller, outer_risk) = (std::mem::replace(&mut self.frame, frame), self.risk);

        self.demanding(Demand::PLAIN, |builder| {
            if let Some((place, ty)) = passed.zip(pointer_type) {
                let pointer = builder.add_parameter(ty, Parameter::Address(place));
                builder.frame.places.push(Place { pointer, whole: false, ..place });
                builder.update();
            } else if builder.sometimes(Features::GLOBALS, odds::CALLEE_WITH_OWN_GLOBAL) {
                builder.global();
                builder.update();
            }
            builder.statements(size);
            builder.finish_body();
        });
        self.finish_signature();
        if self.sometimes(Features::HINTS, odds::EVEN) {
            self.hint_inlining();
        }

        let Frame { func, level, parameters, result_risk, most_repeats, is_convergent, .. } =
            std::mem::replace(&mut self.frame, caller);
        self.risk = outer_risk;
        self.helpers.push(Helper {
            func,
            level,
            parameters,
            result_risk,
            most_repeats: most_repeats / self.frame.repeats,
            is_convergent,
        });
    }

    fn hint_inlining(&mut self) {
        let hints = [(FunctionControl::INLINE, "alwaysinline"), (FunctionControl::DONT_INLINE, "noinline")];
        let (control, attribute) = self.choose.pick(&hints);
        if self.recipe.spirv {
            self.function_mut().control = control.bits();
        } else {
            let attribute = Attribute::Other(self.module.symbols.intern(attribute));
            self.add_attribute(passproof_ir::Place::Function, attribute);
        }
    }

    pub(super) fn add_attribute(&mut self, place: passproof_ir::Place, attribute: Attribute) {
        let notes = self.function_mut().notes;
        self.function_mut().notes = self.module.notes.with(notes, NoteKind::Attribute(place, attribute), &[]);
    }

    fn call_helper(&mut self, index: usize, address: Option<Value>) -> Value {
        let Helper { func, result_risk, most_repeats, is_convergent, .. } = self.helpers[index];
        self.frame.is_convergent |= is_convergent;
        let outer_risk = self.risk;
        let mut arguments = SmallVec::<[Value; 8]>::new();
        for position in 0..self.helpers[index].parameters.len() {
            let ty = self.module[func].params[position].ty;
            arguments.extend(match self.helpers[index].parameters[position] {
                Parameter::Value(tolerated) => {
                    Some(self.demanding(Demand { tolerated, depth: 0, ..self.demand }, |builder| builder.operand(ty)))
                }
                Parameter::Output => Some(self.record_parameter(Parameter::Output)),
                _ => address,
            });
        }
        self.risk = outer_risk.max(result_risk);
        self.frame.most_repeats = self.frame.most_repeats.max(most_repeats * self.frame.repeats);
        self.emit_call(func, &arguments)
    }

    pub(super) fn emit_call(&mut self, callee: Func, arguments: &[Value]) -> Value {
        let data = InstData { element: self.module[callee].ty, ..InstData::new(Op::Call, self.module[callee].result) };
        let mut operands: SmallVec<[Value; 8]> = smallvec![callee.into()];
        operands.extend_from_slice(arguments);
        self.insert(data, &operands)
    }

    pub(super) fn declare_external(&mut self, result: Type, parameters: &[Type]) -> Func {
        let name = self.label.next_name(self.module, "external");
        let signature = self.module.types.function(result, parameters, false);
        self.module.add_func(name, signature, Linkage::External)
    }

    pub(super) fn external_call(&mut self) -> Option<()> {
        let ty = self.number_type();
        let result = self.choose.pick(&[Type::VOID, ty]);
        let callee = self.declare_external(result, &[ty]);
        let argument = self.tolerating(Risk::None, |builder| builder.value(ty));
        let value = self.emit_call(callee, &[argument]);
        if result != Type::VOID {
            self.frame.values.push(Known::unused(value, ty, Risk::Undefined));
        }
        Some(())
    }

    /// Tells DXC that a float must be computed exactly as written.
    pub(super) fn precise_marker(&mut self) -> Option<()> {
        let ty = self.float_type()?;
        let name = match ty {
            Type::F16 => "dx.attribute.precise.half",
            Type::F32 => "dx.attribute.precise.float",
            _ => "dx.attribute.precise.double",
        };
        let marker = self.module.find_func(name).unwrap_or_else(|| {
            let (name, signature) =
                (self.module.symbols.intern(name), self.module.types.function(Type::VOID, &[ty], false));
            self.module.add_func(name, signature, Linkage::External)
        });
        let tolerated = self.choose.pick(&[Risk::Inexact, Risk::Undefined]);
        let value = self.tolerating(tolerated, |builder| {
            let read = match builder.choose.below(8) {
                0 | 1 => builder.recall(|known| known.ty == ty && !known.used),
                2 | 3 => builder.relay(ty),
                4 => builder.crossed_relay(ty),
                5 => builder.resource_relay(ty),
                6 => builder.carried_relay(ty).or_else(|| builder.reading(ty)),
                _ => builder.reading(ty),
            };
            read.unwrap_or_else(|| builder.value(ty))
        });
        self.emit_call(marker, &[value]);
        self.output(value);
        Some(())
    }
}
