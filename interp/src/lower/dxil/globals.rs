//! The globals by which clang's HLSL names something outside, and the bindings that the back end for Vulkan gives out. They
//! are the same ports as in the code that the back ends make.

use std::collections::BTreeSet;

use passproof_ir::{AddrSpace, Environment, Global, Module, Op, Type, Value};
use spirv::Decoration;

use super::binding::Binding;
use super::metadata::constant_buffer_of;
use super::origin::callee;
use super::resource::{Class, Format, Layout, target_type};
use crate::interface::Key;
use crate::lower::port::UNBOUND;
use crate::lower::spirv::stated_of;
use crate::lower::{Lowering, Result};
use crate::program::Scalar;

const INPUT_SPACE: AddrSpace = AddrSpace(7);
const OUTPUT_SPACE: AddrSpace = AddrSpace(8);
const PUSH_CONSTANT_SPACE: AddrSpace = AddrSpace(13);

/// Where each member of the block that a handle's type names begins, and whether it is only padding.
pub(super) fn members(module: &Module, handle: Type) -> Vec<(u64, bool)> {
    let Some((_, &[Value::Type(contents), ..])) = target_type(module, handle) else { return Vec::new() };
    if let Some((_, [_, _, offsets @ ..])) = target_type(module, contents) {
        return offsets.iter().filter_map(|offset| Some((offset.literal()?.into(), false))).collect();
    }
    // The reader makes padding an array of bytes that keeps its spelling as a note.
    let is_padding = |ty| module.types.element(ty) == Some(Type::I8) && !module.types.notes(ty).is_empty();
    module.types.members(contents).iter().map(|member| (member.offset, is_padding(member.ty))).collect()
}

/// The set and the binding that a call of `name` asks for. One that is left to the back end is known by its order.
fn binding_of(module: &Module, name: &str, arguments: &[Value]) -> Option<(u32, u32)> {
    let number = |index: usize| Some(module.bits_of(*arguments.get(index)?)? as u32);
    Some(
        match name.strip_prefix("llvm.spv.resource.").or(name.strip_prefix("llvm.dx.resource."))?.split('.').next()? {
            "handlefrombinding" => (number(0)?, number(1)?),
            "handlefromimplicitbinding" => (number(1)?, UNBOUND | number(0)?),
            "counterhandlefrombinding" => (number(2)?, number(1)?),
            "counterhandlefromimplicitbinding" => (number(2)?, UNBOUND | number(1)?),
            _ => return None,
        },
    )
}

/// The number by which `module` knows the resource that the back end puts at this binding, if it leaves that open. Each
/// such resource in turn gets the lowest free binding of its set.
pub(crate) fn implicit_binding(module: &Module, set: u32, binding: u32) -> Option<u32> {
    let functions = module.funcs().map(|func| &module[func]);
    let calls = functions.flat_map(|function| function.all_insts().filter_map(|inst| callee(module, function, inst)));
    let asked = calls.filter_map(|(name, arguments)| binding_of(module, name, arguments));
    let in_set: BTreeSet<u32> = asked.filter(|asked| asked.0 == set).map(|(_, binding)| binding).collect();
    let free = (0..).filter(|binding| !in_set.contains(binding));
    in_set.range(UNBOUND..).zip(free).find(|&(_, free)| free == binding).map(|(&order, _)| order)
}

/// The binding of the handle that the module stores in a global.
fn stored_binding(module: &Module, holder: Global) -> Option<(u32, u32)> {
    module.funcs().map(|func| &module[func]).find_map(|function| {
        function.all_insts().find_map(|inst| match (function[inst].op, function.operands(inst)) {
            (Op::Store, &[pointer, Value::Inst(handle)]) if pointer == Value::Global(holder) => {
                let (name, arguments) = callee(module, function, handle)?;
                binding_of(module, name, arguments)
            }
            _ => None,
        })
    })
}

impl Lowering<'_> {
    /// The address of a stage variable, of the push constants or of a member of a constant buffer.
    pub(in crate::lower) fn hlsl_global(&mut self, global: Global) -> Result<Option<Scalar>> {
        let (module, data) = (self.module, &self.module[global]);
        let is_vulkan = self.rules.environment == Environment::Vulkan;
        if !self.is_llvm() || !is_vulkan && !self.options.whole_constant_buffers || data.init.is_some() {
            return Ok(None);
        }
        let bits = self.bits(data.pointer);
        let is_placed =
            [Decoration::Location, Decoration::BuiltIn].iter().any(|&it| stated_of(module, global, it).is_some());
        if is_vulkan && matches!(data.space, INPUT_SPACE | OUTPUT_SPACE) && is_placed {
            let object = self.varying(global, data.space == OUTPUT_SPACE)?;
            self.code.program.objects[object as usize].global = Some(global);
            return Ok(Some(self.code.pointer_to(object, bits)));
        }
        let (key, format, offset) = if is_vulkan && data.space == PUSH_CONSTANT_SPACE {
            (Some(Key::PushConstants), Layout::block(module, data.ty).map(|layout| Format::new(layout, false)), Some(0))
        } else {
            let Some((holder, position)) = constant_buffer_of(module, global) else { return Ok(None) };
            let format = Format::of_type(module, module[holder].ty);
            let binding = stored_binding(module, holder).map(|(set, binding)| match is_vulkan {
                true => Binding::Descriptors { set, binding },
                false => Binding::Registers { class: Class::Constants, space: set, first: binding },
            });
            let offsets = members(module, module[holder].ty).into_iter().filter(|&(_, is_padding)| !is_padding);
            (
                binding.zip(format).map(|(binding, format)| binding.key(0, format)),
                format,
                offsets.map(|(offset, _)| offset).nth(position),
            )
        };
        let (Some(key), Some(format), Some(offset)) = (key, format, offset) else { return Ok(None) };
        let start = self.open_resource(key, format, bits)?;
        Ok(Some(Scalar { bits: self.code.constant(bits, offset.into()), ..start }))
    }
}
