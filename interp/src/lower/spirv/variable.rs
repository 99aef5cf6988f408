//! What each storage class makes of a variable.

use passproof_ir::{Align, Dialect, Global, List, Module, Note, Type, Value};
use spirv::{Decoration, ExecutionModel, StorageClass};

use super::has;
use crate::interface::Key;
use crate::lower::{Lowering, Result, unsupported};
use crate::program::{Scope, Segment, Subject};

pub(super) fn is_block(module: &Module, ty: Type) -> bool {
    [Decoration::Block, Decoration::BufferBlock]
        .into_iter()
        .any(|decoration| has(module, module.types.notes(ty), decoration))
}

/// The decorations that LLVM's metadata gives a variable, each with its operands.
pub(super) fn listed_decorations(module: &Module, global: Global) -> impl Iterator<Item = (u32, &[Value])> {
    let listed = module.attachment(module[global].notes, "spirv.Decorations").unwrap_or_default();
    listed.iter().filter_map(move |&node| {
        let Value::Note(node) = node else { return None };
        let (&decoration, operands) = module.notes.operands(node).split_first()?;
        Some((module.bits_of(decoration)? as u32, operands))
    })
}

/// The first operand of a variable's decoration, in either format.
pub(in crate::lower) fn stated_of(module: &Module, global: Global, decoration: Decoration) -> Option<u32> {
    if module.dialect == Dialect::Spirv {
        return module.notes.decoration_literal(module[global].notes, None, decoration);
    }
    let (_, operands) = listed_decorations(module, global).find(|&(number, _)| number == decoration as u32)?;
    Some(module.bits_of(*operands.first()?)? as u32)
}

impl Lowering<'_> {
    /// The object of a variable; for an array of resources, that of the first.
    pub(in crate::lower) fn shader_variable(&mut self, global: Global) -> Result<u32> {
        use StorageClass::*;
        let (module, data) = (self.module, &self.module[global]);
        let Some(class) = data.space.storage_class() else {
            return unsupported(format!("storage class {}", data.space.0));
        };
        let is_task = self.has_stage(ExecutionModel::TaskEXT);
        let scope = match class {
            Input | Output => return self.varying(global, class == Output),
            CrossWorkgroup | UniformConstant if !self.rules.relaxed_floats => return self.kernel_variable(global),
            // Each descriptor in it is a port of its own.
            _ if super::untyped::heap_of(module, global).is_some() => Scope::Dispatch,
            PushConstant | Uniform | UniformConstant | StorageBuffer | ShaderRecordBufferKHR
                if self.rules.relaxed_floats =>
            {
                let start = self.resource(global, 0)?;
                return Ok(start.object.and_then(|object| self.code.known(object)).unwrap_or(0) as u32);
            }
            // All blocks of workgroup memory begin at the same place.
            Workgroup if is_block(module, data.ty) => {
                let blocks = module.globals().filter(|&other| module[other].space == data.space);
                let size = blocks.map(|other| module.types.size(module[other].ty)).max().unwrap_or(0);
                let object = self
                    .tables
                    .dynamic_shared
                    .map_or_else(|| self.add_object(size, Align::ONE, Scope::Workgroup), Ok)?;
                return Ok(*self.tables.dynamic_shared.insert(object));
            }
            HitAttributeKHR if !self.has_stage(ExecutionModel::IntersectionKHR) => {
                return self.provided(global, "hit attributes", Scope::Invocation, true);
            }
            IncomingRayPayloadKHR | IncomingCallableDataKHR => {
                return self.provided(global, "payload", Scope::Invocation, true);
            }
            TaskPayloadWorkgroupEXT => {
                return self.provided(
                    global,
                    "payload",
                    if is_task { Scope::Workgroup } else { Scope::Dispatch },
                    !is_task,
                );
            }
            Private | RayPayloadKHR | CallableDataKHR | HitAttributeKHR => Scope::Invocation,
            Workgroup => Scope::Workgroup,
            _ => return unsupported(format!("the {class:?} storage class")),
        };
        self.annotate_variable(global, Subject::Variable(global));
        self.add_object(module.types.size(data.ty), self.variable_align(data.notes, data.ty), scope)
    }

    /// Only a physical pointer can tell how a variable is aligned.
    pub(in crate::lower) fn variable_align(&self, notes: List<Note>, ty: Type) -> Align {
        if self.rules.logical_pointers {
            return Align::ONE;
        }
        let stated = self
            .module
            .notes
            .decoration_literal(notes, None, Decoration::Alignment)
            .and_then(|bytes| Align::new(bytes.into()));
        stated.unwrap_or_default().max(self.module.types.align(ty))
    }

    /// A variable that all the kernels of a program share. One that may be written is known by its name, as in LLVM IR.
    fn kernel_variable(&mut self, global: Global) -> Result<u32> {
        let (module, data) = (self.module, &self.module[global]);
        let is_constant = self.is_constant_space(data.space) || has(module, data.notes, Decoration::Constant);
        let align = self.variable_align(data.notes, data.ty);
        let name = match module.notes.decoration(data.notes, None, Decoration::LinkageAttributes) {
            Some(&[Value::Text(name), ..]) => &module.symbols[name],
            _ => &module.symbols[data.name],
        };
        let object = if is_constant && data.init.is_some() {
            self.add_object(module.types.size(data.ty), align, Scope::Dispatch)?
        } else if name.is_empty() {
            return unsupported("a variable of a whole program that has no name");
        } else {
            let (port, object) = self.typed_port(Key::Global(name.into()), data.ty, align, Scope::Dispatch)?;
            let made = &mut self.interface[port];
            (made.space, made.align, made.global, made.segment) = (data.space, align, Some(global), Segment::Global);
            (made.read_only, made.has_initializer) = (is_constant, data.init.is_some());
            self.annotate_variable(global, Subject::Port(port));
            object
        };
        self.code.program.objects[object as usize].read_only = is_constant;
        Ok(object)
    }

    /// The object of an input or an output.
    pub(in crate::lower) fn varying(&mut self, global: Global, is_output: bool) -> Result<u32> {
        if !is_output && self.is_computed(global) {
            self.computed_variable(global)
        } else {
            self.stage_variable(global, is_output)
        }
    }

    /// Memory that one stage hands to another.
    fn provided(&mut self, global: Global, name: &str, scope: Scope, is_input: bool) -> Result<u32> {
        let (port, object) = self.typed_port(Key::Provided(name.into()), self.module[global].ty, Align::ONE, scope)?;
        if self.interface[port].global.replace(global).is_some() {
            return unsupported(format!("two variables for one {name}"));
        }
        self.interface[port].from_initializer = !is_input;
        self.annotate_variable(global, Subject::Port(port));
        Ok(object)
    }
}
