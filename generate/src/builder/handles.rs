//! Values that go through a DirectX resource, which one function may reach by several handles.

use passproof_formats::verbatim;
use passproof_ir::{AddrSpace, IntOp, Op, Type, Value};

use super::objects::{Home, Place};
use super::{Builder, Risk};
use crate::{Features, odds};

/// An array of two structured buffers at one register.
#[derive(Clone, Copy)]
struct BufferArray {
    element: Type,
    register: u32,
}

impl Builder<'_, '_> {
    /// A value that is written to a resource and read back, perhaps by another handle. Another resource may be written too.
    pub(super) fn resource_relay(&mut self, ty: Type) -> Option<Value> {
        let is_welcome = self.recipe.has_handles && self.host.is_none() && self.has(Features::EXTERNAL_CALLS);
        let risk = self.demand.tolerated;
        if !is_welcome || !self.accept_risk(risk) {
            return None;
        }
        let [buffers, others] = [(); 2].map(|()| BufferArray { element: ty, register: self.bindings.take() * 2 });
        let first = self.buffer_handle(buffers);
        self.write_through(first, ty, risk);
        if self.choose.chance(odds::EVEN) {
            let other = self.buffer_handle(others);
            self.write_through(other, ty, risk);
        }
        let second = if self.choose.chance(odds::EVEN) { first } else { self.buffer_handle(buffers) };
        let read = self.first_element(second, ty, risk);
        let value = self.load(&read);
        if self.choose.chance(odds::EVEN) {
            self.write_through(first, ty, risk);
        }
        Some(value)
    }

    /// A handle to the array's first buffer, or to one that is chosen at run time.
    fn buffer_handle(&mut self, buffers: BufferArray) -> Value {
        const WRITABLE: Value = Value::Literal(1);
        const NOT_RASTERIZER_ORDERED: Value = Value::Literal(0);
        let index = if self.sometimes(Features::DYNAMIC_INDICES, odds::EVEN) {
            let operands = [self.steering(Type::I32), self.word(1)];
            self.emit(Op::Int(IntOp::And), Type::I32, &operands)
        } else {
            self.word(0)
        };
        let parameters = [buffers.element.into(), WRITABLE, NOT_RASTERIZER_ORDERED];
        let ty = verbatim::target_type(self.module, "dx.RawBuffer", &parameters);
        let space = self.label.register_space();
        let pointer = self.module.types.pointer(AddrSpace(0));
        let binding = [self.word(space), self.word(buffers.register), self.word(2), index, self.module.zero(pointer)];
        self.target_call("llvm.dx.resource.handlefrombinding", ty, &binding, false)
    }

    fn first_element(&mut self, handle: Value, ty: Type, risk: Risk) -> Place {
        let (pointer, index) = (self.module.types.pointer(AddrSpace(0)), self.word(0));
        let pointer = self.target_call("llvm.dx.resource.getpointer", pointer, &[handle, index], false);
        Place { risk, ..self.new_place(pointer, ty, self.types().align(ty), Home::Buffer) }
    }

    fn write_through(&mut self, handle: Value, ty: Type, risk: Risk) {
        let (value, place) = (self.computed(ty), self.first_element(handle, ty, risk));
        self.store(&place, value);
    }
}
