//! Untyped pointers, whose instructions name the type that they step through, and the heaps of descriptors that such
//! pointers index.

use passproof_ir::{ConstKind, Function, Global, Inst, Module, Op, Type, TypeKind, Value};
use spirv::{BuiltIn, Decoration, Op as Opcode, StorageClass};

use super::image::image_type;
use super::opaque_type;
use crate::interface::Key;
use crate::lower::instruction::Operation;
use crate::lower::port::BUFFER_SIZE;
use crate::lower::{Lowering, Result, unsupported};
use crate::program::Span;

/// An access chain of any of the eight kinds.
pub(super) struct Chain<'f> {
    pub base: Value,
    /// What the base is taken to point to, if its own type does not say.
    pub stated: Option<Type>,
    /// Those that lead into the pointee. One that steps over whole pointees is left out.
    pub indices: &'f [Value],
}

impl<'f> Chain<'f> {
    pub fn of(op: Op, operands: &'f [Value]) -> Option<Chain<'f>> {
        let (stated, base, indices) = match (op, operands) {
            (Op::AccessChain | Op::PtrAccessChain, [base, indices @ ..]) => (None, *base, indices),
            (Op::Foreign(_), [Value::Type(ty), base, indices @ ..]) => (Some(*ty), *base, indices),
            _ => return None,
        };
        Some(Chain { base, stated, indices: indices.get(usize::from(begins_with_step(op)?)..)? })
    }
}

/// Whether the first index of a chain steps over whole pointees. `None` if `op` is no chain.
fn begins_with_step(op: Op) -> Option<bool> {
    use Opcode::*;
    match op {
        Op::AccessChain => Some(false),
        Op::PtrAccessChain => Some(true),
        Op::Foreign(opcode) => match Opcode::from_u32(opcode.into())? {
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => Some(false),
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => Some(true),
            _ => None,
        },
        _ => None,
    }
}

pub(super) const BUFFER_POINTER: Op = Op::Foreign(Opcode::BufferPointerEXT as u16);

/// Which heap a variable is, if it is one.
pub(super) fn heap_of(module: &Module, global: Global) -> Option<BuiltIn> {
    let built_in =
        BuiltIn::from_u32(module.notes.decoration_literal(module[global].notes, None, Decoration::BuiltIn)?)?;
    matches!(built_in, BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT).then_some(built_in)
}

/// The descriptor of which `ty` is an array, if its stride is that descriptor's own size. Any other stride is a number that
/// only the device knows.
fn descriptor_of(module: &Module, ty: Type) -> Option<Type> {
    let descriptor = module.types.element(ty)?;
    let stated = module.notes.decoration(module.types.notes(ty), None, Decoration::ArrayStrideIdEXT)?;
    let stride = stated.first()?.constant()?;
    let is_size = matches!(module.consts[stride].kind, ConstKind::Expr { op: Op::Foreign(opcode), .. } if opcode == Opcode::ConstantSizeOfEXT as u16);
    (is_size && module.consts.operands(stride) == [Value::Type(descriptor)]).then_some(descriptor)
}

fn users(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    function
        .all_insts()
        .filter(move |&user| function[user].op != Op::Debug && function.operands(user).contains(&inst.into()))
}

/// Whether every instruction that takes a pointer to a storage buffer only reads through it or computes another.
fn only_reads_buffers(module: &Module) -> bool {
    module.funcs().map(|func| &module[func]).all(|function| {
        let is_in_buffer = |&operand: &Value| {
            module.types.space(module.type_of(function, operand)) == Some(StorageClass::StorageBuffer.into())
        };
        function.all_insts().all(|inst| match function[inst].op {
            Op::Load | Op::Copy | Op::ArrayLength | Op::Debug => true,
            op => begins_with_step(op).is_some() || !function.operands(inst).iter().any(is_in_buffer),
        })
    })
}

impl Lowering<'_> {
    pub(super) fn untyped_instruction(&mut self, op: Opcode, operation: Operation) -> Result<Option<Span>> {
        let Operation { data, operands, args } = operation;
        let is_pointer = |index: usize| {
            args.get(index).is_some_and(|arg| arg.len() == 1)
                && self.module.types.space(self.type_of(operands[index])).is_some()
        };
        let after_type = || Operation { data, operands: &operands[1..], args: &args[1..] };
        Ok(Some(match (op, operands) {
            (Opcode::UntypedArrayLengthKHR, &[Value::Type(ty), _, _]) if is_pointer(1) => {
                self.array_length_in(ty, after_type())?
            }
            (Opcode::BufferPointerEXT, &[descriptor]) if self.heap_chain(descriptor).is_some() => args[0],
            (_, &[Value::Type(ty), base, ref indices @ ..])
                if let Some(has_step) = begins_with_step(data.op)
                    && is_pointer(1)
                    && indices
                        .iter()
                        .all(|&index| matches!(self.module.types.kind(self.type_of(index)), TypeKind::Int { .. })) =>
            {
                match base {
                    Value::Global(global) if let Some(heap) = heap_of(self.module, global) => {
                        self.heap_descriptor(heap, ty, operation)?
                    }
                    Value::Global(global)
                        if self.resource_type(global) != self.module[global].ty
                            && (has_step || ty != self.module[global].ty) =>
                    {
                        return unsupported("an array of resources that is indexed as another type");
                    }
                    _ => self.chain_in(ty, has_step, after_type())?,
                }
            }
            _ => return Ok(None),
        }))
    }

    /// The access chain that `value` is, if that starts from a heap.
    pub(super) fn heap_chain(&self, value: Value) -> Option<Chain<'_>> {
        let (function, inst) = self.function.zip(value.inst())?;
        let chain = Chain::of(function[inst].op, function.operands(inst))?;
        matches!(chain.base, Value::Global(global) if heap_of(self.module, global).is_some()).then_some(chain)
    }

    /// The resource that a chain through the array `ty` chooses from a heap. Such an index may differ between invocations.
    fn heap_descriptor(&mut self, heap: BuiltIn, ty: Type, chain: Operation) -> Result<Span> {
        let module = self.module;
        let (Some(descriptor), Some((function, inst)), &[_, _, index], Some(false)) = (
            descriptor_of(module, ty),
            self.function.zip(self.tables.body.inst),
            chain.args,
            begins_with_step(chain.data.op),
        ) else {
            return unsupported("a heap that is not indexed as an array of one kind of descriptor");
        };
        let kind = opaque_type(module, descriptor);
        let is_buffer = matches!(kind, Some((Opcode::TypeBufferEXT, _)));
        let is_proper = |user: Inst| match function[user].op {
            Op::Load => !is_buffer && function[user].ty == descriptor,
            op => is_buffer && op == BUFFER_POINTER,
        };
        if !users(function, inst).all(is_proper) {
            return unsupported("a pointer into a heap that is not just read as its descriptor");
        }
        let block = users(function, inst).find_map(|user: Inst| module.types.pointee(function[user].ty));
        let (name, image, is_read_only) = match (heap, kind) {
            (BuiltIn::SamplerHeapEXT, Some((Opcode::TypeSampler, _))) => ("a sampler".to_owned(), None, true),
            (BuiltIn::ResourceHeapEXT, Some((Opcode::TypeImage, _))) => {
                let image = image_type(module, descriptor)?;
                (image.to_string(), Some(image), !image.is_storage)
            }
            (BuiltIn::ResourceHeapEXT, Some((Opcode::TypeBufferEXT, &[Value::Literal(class)]))) => {
                let is_constant = class == StorageClass::Uniform as u32;
                let name = if is_constant { "a constant buffer" } else { "a buffer" };
                (name.to_owned(), None, is_constant || only_reads_buffers(module))
            }
            _ => return unsupported("this kind of descriptor in a heap"),
        };
        let index = self.descriptor_index(self.code.scalar(index, 0).bits, true);
        let chosen = self.choose_element(index, None, is_read_only, |this, index| {
            let key = Key::heap(index, &name);
            match (image, block) {
                (Some(image), _) => this.open_image(key, image, 64),
                (_, Some(block)) => this.open_block(key, block),
                _ if is_buffer => Ok(this.buffer(key, 0, BUFFER_SIZE, 64)?.1),
                _ => this.open_sampler(key, 64),
            }
        })?;
        Ok(self.code.value([chosen]))
    }
}
