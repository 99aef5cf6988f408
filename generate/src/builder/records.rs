//! The structs that hold a shader's inputs and outputs. They gain members as it is built, and get their types in the end.

use passproof_ir::{AddrSpace, Align, Global, Op, Type, TypeKind, Value};
use spirv::{Decoration, StorageClass};

use super::Builder;
use super::resources::Laid;
use crate::{Features, odds};

/// Past this many members, an input of a type that the record has is read again.
const USUAL_INPUTS: usize = 8;

/// The number of each is its slot among the case's bindings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The same for all invocations.
    Inputs,
    /// These two have an element for each invocation.
    Outputs,
    OwnInputs,
}

#[derive(Default)]
pub(super) struct Record {
    global: Option<Global>,
    members: Vec<Laid>,
}

impl Builder<'_, '_> {
    fn record(&mut self, role: Role) -> &mut Record {
        &mut self.interface.records[role as usize]
    }

    pub(super) fn output_variable(&mut self) -> Option<Global> {
        self.record(Role::Outputs).global
    }

    /// The class of a payload, or `None` for a storage buffer.
    fn payload_of(&self, role: Role) -> Option<StorageClass> {
        self.payload_class().filter(|_| role == Role::Outputs)
    }

    fn record_space(&self, role: Role) -> AddrSpace {
        self.payload_of(role).unwrap_or(StorageClass::StorageBuffer).into()
    }

    fn copies(&self, role: Role) -> u32 {
        if role == Role::Inputs { 1 } else { self.launch.all() }
    }

    /// Returns its index.
    fn add_member(&mut self, role: Role, ty: Type) -> usize {
        let member = if self.payload_of(role).is_some() { Laid::plain(ty) } else { self.lay_out(ty, Align::ONE) };
        self.record(role).members.push(member);
        self.record(role).members.len() - 1
    }

    fn member_address(&mut self, role: Role, index: usize) -> Value {
        let space = self.record_space(role);
        let global = self.record(role).global.unwrap_or_else(|| self.add_global(Type::I32, space));
        self.record(role).global = Some(global);
        let (ty, index) = (self.record(role).members[index].ty, self.word(index as u32));
        if self.copies(role) == 1 {
            return self.access_chain(global.into(), space, ty, &[index]);
        }
        let indices = [self.word(0), self.own_index(), index];
        self.access_chain(global.into(), space, ty, &indices)
    }

    fn read_member(&mut self, role: Role, ty: Type) -> Value {
        let count = self.record(role).members.len();
        let mut earlier = self.choose.rotation(count).filter(|_| count >= USUAL_INPUTS);
        let index = earlier
            .find(|&index| self.record(role).members[index].ty == ty)
            .unwrap_or_else(|| self.add_member(role, ty));
        let pointer = self.member_address(role, index);
        self.emit(Op::Load, ty, &[pointer])
    }

    /// A number or an address that is the same in all invocations.
    pub(super) fn uniform_input(&mut self, ty: Type) -> Value {
        match self.recipe.triple {
            Some(triple) => self.kernel_uniform(triple, ty),
            None => self.read_member(Role::Inputs, ty),
        }
    }

    pub(super) fn shader_input(&mut self, ty: Type) -> Value {
        if self.launch.all() > 1 {
            return match self.choose.below(4) {
                0 if ty == Type::I32 => self.any_id(),
                1 => self.uniform_input(ty),
                _ => self.read_member(Role::OwnInputs, ty),
            };
        }
        let built_in =
            if self.sometimes(Features::BUILT_INS, odds::BUILT_IN_INPUT) { self.built_in_input(ty) } else { None };
        let may_vary = self.recipe.stage.has_varyings() && self.choose.chance(odds::VARYING_INPUT);
        built_in.or_else(|| may_vary.then(|| self.varying_input(ty))?).unwrap_or_else(|| self.uniform_input(ty))
    }

    pub(super) fn shader_output(&mut self, value: Value) {
        if self.recipe.stage.has_varyings() {
            return self.varying_output(value);
        }
        let ty = self.type_of(value);
        let index = self.add_member(Role::Outputs, ty);
        let stored = self.record(Role::Outputs).members[index].ty;
        let (value, pointer) = (self.as_twin(value, ty, stored), self.member_address(Role::Outputs, index));
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
    }

    fn record_type(&mut self, role: Role, members: &[Laid]) -> Type {
        if self.payload_of(role).is_some() {
            let types: Vec<Type> = members.iter().map(|member| member.ty).collect();
            return self.module.types.structure(&types, false);
        }
        let copies = self.copies(role);
        let block = self.laid_struct(members, Align::ONE, copies == 1);
        if copies == 1 {
            return block.ty;
        }
        let kind = TypeKind::Array { element: block.ty, len: copies.into(), length: None };
        let array = self.laid_array(block, kind, Align::ONE);
        self.laid_struct(&[array], Align::ONE, true).ty
    }

    pub(super) fn finish_records(&mut self) {
        for role in [Role::Inputs, Role::Outputs, Role::OwnInputs] {
            let Record { global: Some(global), members } = std::mem::take(self.record(role)) else { continue };
            let (ty, space) = (self.record_type(role, &members), self.record_space(role));
            (self.module[global].ty, self.module[global].pointer) = (ty, self.module.pointer_to(ty, space));
            if self.payload_of(role).is_none() {
                self.bind(global, role as u32);
            }
            // Outside compute shaders, a device need not let a shader write to buffers.
            if role != Role::Outputs && !self.is_alone() {
                self.decorate(global, Decoration::NonWritable, &[]);
            }
        }
    }
}
