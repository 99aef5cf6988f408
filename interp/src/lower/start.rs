//! How an entry starts: its arguments, its place in a dispatch, and the block that runs before its body.

use passproof_ir::{Align, Attribute, ConstKind, Func, Place, Type, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};

use super::call::Values;
use super::port::BUFFER_SIZE;
use super::{Lowering, Result, Unsupported, dxil, unsupported};
use crate::Entry;
use crate::entry::shows_initializer;
use crate::interface::{Class, Key, PortId, global_name};
use crate::primitive::Binary;
use crate::program::{Edge, Exit, Preset, Scope, Slot, Span};

/// The most invocations in a workgroup that Vulkan's and Direct3D's implementations allow.
const LARGEST_WORKGROUP: u64 = 1024;
/// The workgroup of a function that has barriers or thread ids, and states no size.
const DEFAULT_WORKGROUP: [u32; 3] = [4, 1, 1];

impl Lowering<'_> {
    pub(super) fn entry(&mut self, entry: Entry) -> Result<()> {
        self.add_object(0, Align::PAGE, Scope::Dispatch)?;
        let func = match (entry, self.shader) {
            (Entry::Function(func), _) => Some(func),
            (_, Some(shader)) => Some(shader.func),
            _ => None,
        };
        let exit = match func {
            Some(func) => {
                self.set_stage(func)?;
                let params = self.arguments(func)?;
                let result = self.module[func].result;
                self.value_port(Key::Result, result)?;
                self.code.program.result = self.fresh(result)?;
                self.functions(func, params, self.code.program.result)?;
                Exit::Jump(Edge { target: 0, rank: 0, moves: Span::default(), back: false })
            }
            None => {
                self.mention_initialized_globals()?;
                Exit::Return
            }
        };
        self.code.program.start = self.code.program.blocks.len() as u32;
        self.tables.expressions.clear();
        self.store_initializers()?;
        self.close_block(exit);
        if dxil::ignores_alignment(self.module) {
            let program = &mut *self.code.program;
            program.accesses.iter_mut().for_each(|access| access.align = Align::ONE);
            program.bulks.iter_mut().for_each(|bulk| (bulk.target_align, bulk.source_align) = (Align::ONE, Align::ONE));
        }
        if !(1..=LARGEST_WORKGROUP).contains(&self.code.program.invocations()) {
            return Err(Unsupported::Limit("a workgroup that is empty or has more than 1,024 invocations"));
        }
        Ok(())
    }

    fn mention_initialized_globals(&mut self) -> Result<()> {
        let module = self.module;
        for global in module.globals() {
            let shown = match self.before {
                None => shows_initializer(module, global),
                Some(_) => self.ports.contains_key(&Key::Global(global_name(module, global))),
            };
            if shown {
                self.address_of(global)?;
            }
        }
        Ok(())
    }

    fn set_stage(&mut self, func: Func) -> Result<()> {
        let Some(shader) = self.shader else {
            self.code.program.workgroup = dxil::workgroup_size(self.module, func);
            return Ok(());
        };
        match ExecutionModel::from_u32(shader.stage) {
            Some(ExecutionModel::Vertex | ExecutionModel::Fragment) => return Ok(()),
            Some(ExecutionModel::GLCompute) => {}
            Some(stage) => return unsupported(format!("the {stage:?} stage")),
            None => return unsupported(format!("stage {}", shader.stage)),
        }
        let stated = shader.modes(ExecutionMode::LocalSize).chain(shader.modes(ExecutionMode::LocalSizeId)).next();
        let axes = workgroup_size_constant(self.module).or(stated).unwrap_or(&[]);
        let mut size = [1; 3];
        for (axis, &value) in size.iter_mut().zip(axes) {
            *axis = match (value, self.module.const_kind(value)) {
                (Value::Literal(count), _) => count,
                (_, Some(ConstKind::Bits(count) | ConstKind::Specialised(count))) => count as u32,
                _ => return unsupported("a computed workgroup size"),
            };
        }
        self.code.program.workgroup = Some(size);
        Ok(())
    }

    /// Makes the program one that runs as a workgroup, and returns its size.
    pub(super) fn require_workgroup(&mut self) -> [u32; 3] {
        // A SPIR-V function outside a compute shader has no other invocations to meet.
        let default = if self.rules.has_poison { DEFAULT_WORKGROUP } else { [1; 3] };
        *self.code.program.workgroup.get_or_insert(default)
    }

    /// A 32-bit `LocalId`, `GroupId` or `GroupCount`.
    pub(super) fn dispatch_id(&mut self, id: Preset) -> Slot {
        self.require_workgroup();
        let (kind, axis) = match id {
            Preset::LocalId(axis) => (0, axis),
            Preset::GroupId(axis) => (1, axis),
            Preset::GroupCount(axis) => (2, axis),
            _ => return self.code.preset(32, id),
        };
        *self.tables.ids[kind][usize::from(axis) % 3].get_or_insert_with(|| self.code.preset(32, id))
    }

    /// `low` plus `high` times the workgroup's size along `axis`.
    fn across_workgroups(&mut self, low: Slot, high: Slot, axis: u8) -> Slot {
        let size = self.require_workgroup()[usize::from(axis) % 3];
        let scaled = self.code.binary_with(Binary::Mul, high, size.into());
        self.code.binary(Binary::Add, low, scaled)
    }

    /// The invocation's place in the whole dispatch.
    pub(super) fn global_id(&mut self, axis: u8) -> Slot {
        let (local, group) = (self.dispatch_id(Preset::LocalId(axis)), self.dispatch_id(Preset::GroupId(axis)));
        self.across_workgroups(local, group, axis)
    }

    /// The invocation's number in its workgroup.
    pub(super) fn local_index(&mut self) -> Slot {
        let [x, y, z] = [0, 1, 2].map(|axis| self.dispatch_id(Preset::LocalId(axis)));
        let row = self.across_workgroups(y, z, 1);
        self.across_workgroups(x, row, 0)
    }

    fn arguments(&mut self, func: Func) -> Result<Values> {
        let function = &self.module[func];
        if self.before.is_some()
            && self.ports.keys().filter(|key| matches!(key, Key::Param(_))).count() != function.params.len()
        {
            return Err(Unsupported::Interface("the number of parameters is not the same".to_owned()));
        }
        let mut params = Values::new();
        for (index, param) in (0..).zip(&function.params) {
            let port = self.value_port(Key::Param(index), param.ty)?;
            let value = self.input(port, param.ty)?;
            if self.before.is_none() {
                self.describe_argument(func, index, port, param.ty)?;
            }
            for leaf in 0..value.len() {
                // An input pointer lies within its object, or is null.
                self.code.set_inside(self.code.scalar(value, leaf).bits);
            }
            params.push(value);
        }
        Ok(params)
    }

    /// Says what inputs suit a parameter, and makes a buffer for each pointer in it.
    fn describe_argument(&mut self, func: Func, param: u32, port: PortId, ty: Type) -> Result<()> {
        let (module, has_poison) = (self.module, self.rules.has_poison);
        let pointee = module.types.pointee(ty);
        let mut least_size = pointee.filter(|_| !has_poison).map_or(0, |ty| module.types.size(ty));
        let (mut align, mut natural_align) = (None, Align::ONE);
        let (mut exclusive, mut defined, mut non_null) = (!has_poison, !has_poison, !has_poison);
        for (attribute, _) in module.notes.attributes(module[func].notes, Place::Param(param)) {
            match attribute {
                Attribute::NoUndef => defined = true,
                Attribute::NonNull => non_null = true,
                Attribute::NoAlias => exclusive = true,
                Attribute::Align(stated) => align = Some(stated),
                Attribute::Dereferenceable(bytes) => {
                    (least_size, defined, non_null) = (least_size.max(bytes), true, true)
                }
                Attribute::DereferenceableOrNull(bytes) => (least_size, defined) = (least_size.max(bytes), true),
                Attribute::OtherTyped(name, ty) if &module.symbols[name] != "elementtype" => {
                    // `sret`, `byref` and their kin point to a value of this type, which LLVM takes `sret` to align.
                    (least_size, defined, non_null) = (least_size.max(module.types.size(ty)), true, true);
                    natural_align = if &module.symbols[name] == "sret" { module.types.align(ty) } else { Align::ONE };
                }
                Attribute::ByVal(ty) => (least_size, exclusive, non_null) = (module.types.size(ty), true, true),
                _ => {}
            }
        }
        (self.interface[port].may_be_poison, self.interface[port].may_be_null) = (!defined, !non_null);
        for leaf in 0..self.interface[port].leaves.len() {
            let Class::Pointer(space) = self.interface.leaves(port)[leaf].class else { continue };
            // There is always room to spare, so that the size is an input.
            let size =
                least_size.max(pointee.map_or(0, |ty| module.types.size(ty))).saturating_add(16).max(BUFFER_SIZE);
            let (buffer, _) = self.buffer(Key::Pointee { param, leaf: leaf as u32 }, least_size, size, 64)?;
            let buffer = &mut self.interface[buffer];
            (buffer.space, buffer.align, buffer.exclusive) = (space, align.unwrap_or(natural_align), exclusive);
        }
        Ok(())
    }
}

/// The axes of the constant that overrides the size of every workgroup in the module.
pub(super) fn workgroup_size_constant(module: &passproof_ir::Module) -> Option<&[Value]> {
    let is_size = |&constant: &_| {
        let notes = module.consts[constant].notes;
        !notes.is_empty()
            && module.notes.decoration_literal(notes, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
    };
    module.consts.iter().find(is_size).map(|constant| module.consts.operands(constant))
}
