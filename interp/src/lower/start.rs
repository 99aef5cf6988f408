//! How an entry starts and ends: its arguments, and the blocks that run before and after its body.

use passproof_ir::{Align, Attribute, Environment, Func, Place, Type, Value};

use super::call::Values;
use super::claims::operands_text;
use super::port::BUFFER_SIZE;
use super::{Lowering, Result, unsupported};
use crate::Entry;
use crate::entry::shows_initializer;
use crate::interface::{Class, Key, PortId};
use crate::program::{Event, Exit, Gap, Obligation, Scope, Span, Stage, Step, Subject, Uses};

impl Lowering<'_> {
    pub(super) fn entry(&mut self) -> Result<()> {
        self.add_object(0, Align::PAGE, Scope::Dispatch)?;
        self.interface.generic_pointers = matches!(self.rules.environment, Environment::Amdgpu | Environment::Nvptx);
        let mut entered = None;
        let starts = match (self.entry, self.shader) {
            (Entry::Function(func), _) | (_, Some(&passproof_ir::EntryPoint { func, .. })) => {
                if !self.is_llvm() {
                    self.pin_sizes();
                }
                self.set_launches(func)?;
                self.annotate_entry_point();
                let (params, result) = (self.arguments(func)?, self.module[func].result);
                let port = self.value_port(Key::Result, result)?;
                self.interface[port].sharers = 1;
                self.code.program.result = self.fresh(result)?;
                entered = Some((func, params.clone()));
                self.functions([(func, params, self.code.program.result)])?
            }
            _ => self.initial_state()?,
        };
        self.code.program.start = self.code.program.blocks.len() as u32;
        self.tables.expressions.clear();
        self.initialised_outputs().try_for_each(|output| self.address_of(output).map(drop))?;
        self.store_initializers()?;
        entered.map_or(Ok(()), |(func, params)| self.fill_packets(func, &params))?;
        self.copy_inputs()?;
        starts.into_iter().for_each(|start| self.close_block(Exit::Call(start)));
        self.copy_outputs()?;
        self.close_block(Exit::Return);
        self.finish();
        Ok(())
    }

    fn finish(&mut self) {
        self.finish_stage_ports();
        let program = &mut *self.code.program;
        self.tables.aliasing.finish(self.module, program);
        let launches = &mut program.launches;
        if launches.stage == Stage::Function
            && launches.uses.contains(Uses::QUADS)
            && !launches.uses.intersects(Uses::IDS)
        {
            launches.stage = Stage::Fragment;
        }
        self.interface.launches = *launches;
        let is_convergent =
            !program.collectives.is_empty() || program.opaques.iter().any(|opaque| opaque.active_set.is_some());
        // Once nothing in it depends on its company, the attribute may go.
        if self.tables.says_convergent || self.role != super::Role::Before && !is_convergent {
            self.claim(Obligation::Demand, Subject::Entry, crate::link::CONVERGENT);
        }
        self.find_unwritten_objects();
    }

    /// Marks the objects that no step can write, so that the engines need not watch them.
    fn find_unwritten_objects(&mut self) {
        let program = &*self.code.program;
        if program.opaques.iter().any(|opaque| {
            opaque.sampling.is_none() && !matches!(opaque.event, Some(Event::Unordered(_))) || opaque.callee.is_some()
        }) {
            return;
        }
        let mut written = smallvec::SmallVec::<[bool; 64]>::from_elem(false, program.objects.len());
        for step in &program.steps {
            let object = match *step {
                Step::Store(access) => Some(program.accesses[access as usize].object),
                Step::Bulk(bulk) => program.bulks[bulk as usize].target.object,
                Step::Begin { object } | Step::End { object } => Some(object),
                _ => continue,
            };
            match object.and_then(|object| written.get_mut(self.code.known(object)? as usize)) {
                Some(written) => *written = true,
                None => return,
            }
        }
        self.code.program.objects.iter_mut().zip(written).for_each(|(object, written)| object.unwritten = !written);
    }

    /// The visible globals once the module's constructors have run. Returns the first blocks of those.
    fn initial_state(&mut self) -> Result<Vec<u32>> {
        let (module, mut constructors) = (self.module, Vec::new());
        for global in module.globals() {
            let (data, name) = (&module[global], &module.symbols[module[global].name]);
            let entries = data.init.and_then(Value::constant).map_or(&[][..], |list| module.consts.operands(list));
            if name == "llvm.global_ctors" {
                for &entry in entries {
                    match entry.constant().map(|entry| module.consts.operands(entry)) {
                        Some(&[priority, Value::Func(func), ..])
                            if module[func].params.is_empty() && !module[func].is_declaration() =>
                        {
                            constructors.push((module.bits_of(priority), func));
                        }
                        _ => return unsupported("a global constructor with no body"),
                    }
                }
            } else if name == "llvm.global_dtors" && !entries.is_empty() {
                self.claim(
                    Obligation::Same,
                    Subject::Entry,
                    format!("the destructors{}", operands_text(module, entries)),
                );
            } else if shows_initializer(module, global) {
                self.address_of(global)?;
            }
        }
        constructors.sort_by_key(|&(priority, _)| priority);
        if constructors.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            self.gap(Gap::Constructors);
        }
        let roots =
            constructors.into_iter().map(|(_, func)| Ok((func, Values::new(), self.fresh(module[func].result)?)));
        let roots = roots.collect::<Result<Vec<_>>>()?;
        self.functions(roots)
    }

    fn arguments(&mut self, func: Func) -> Result<Values> {
        let mut params = Values::new();
        for (index, param) in (0..).zip(&self.module[func].params) {
            let port = self.value_port(Key::Param(index), param.ty)?;
            let value = self.input(port, param.ty)?;
            self.describe_argument(func, index, port, param.ty)?;
            for leaf in 0..value.len() {
                // An input pointer lies within its object, or is null.
                self.code.set_inside(self.code.scalar(value, leaf).bits);
            }
            params.push(value);
        }
        Ok(params)
    }

    /// An `sret` or `byref` argument points to a whole value of its type, and LLVM takes the first to be aligned for that.
    pub(super) fn assume_referent(&mut self, func: Func, param: u32, value: Span) {
        let module = self.module;
        for (attribute, _) in module.notes.attributes(module[func].notes, Place::Param(param)) {
            if let (super::Role::Before, Attribute::OtherTyped(name, ty)) = (self.role, attribute)
                && let name @ ("sret" | "byref") = &module.symbols[name]
            {
                self.assume_attribute(Attribute::Dereferenceable(module.types.size(ty)), value);
                if name == "sret" && self.stated_align(module[func].notes, param) == Align::ONE {
                    self.assume_attribute(Attribute::Align(module.types.align(ty)), value);
                }
            }
        }
    }

    /// Says what inputs suit a parameter, and makes a buffer for each pointer in it.
    fn describe_argument(&mut self, func: Func, param: u32, port: PortId, ty: Type) -> Result<()> {
        let (module, is_logical) = (self.module, self.rules.logical_pointers);
        let (pointee, is_kernel) = (module.types.pointee(ty), self.code.program.launches.stage == Stage::Compute);
        let mut least_size = pointee.filter(|_| is_logical).map_or(0, |ty| module.types.size(ty));
        let (mut align, mut natural_align) = (None, Align::ONE);
        // What launches a kernel copies real bytes into its arguments.
        let (mut exclusive, mut defined, mut non_null) = (is_logical, !self.rules.has_poison || is_kernel, is_logical);
        let (mut is_uniform, mut is_writable) = (is_kernel, false);
        let mut promises = module.notes[module[func].params[param as usize].notes]
            .iter()
            .filter_map(|&note| super::parameter_promise(module, note));
        exclusive |= promises.any(|promise| promise == spirv::FunctionParameterAttribute::NoAlias);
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
                Attribute::ByVal(ty) => {
                    (least_size, exclusive, non_null) = (module.types.size(ty), true, true);
                    natural_align = self.by_value_align(ty);
                }
                Attribute::Other(name) if &module.symbols[name] == "writable" => is_writable = true,
                Attribute::Other(name) => is_uniform |= &module.symbols[name] == "inreg",
                _ => {}
            }
        }
        // No other thread uses what is `writable` until the function synchronises with it.
        let may_synchronise = |inst: passproof_ir::Inst| {
            module[func][inst].op == passproof_ir::Op::Call || module[func][inst].ordering.is_some()
        };
        let is_unshared = exclusive || is_writable && !module[func].all_insts().any(may_synchronise);
        let data = &mut self.interface[port];
        (data.may_be_poison, data.may_be_null, data.sharers) = (!defined, !non_null, u32::from(!is_uniform));
        for leaf in 0..self.interface[port].leaves.len() {
            let Class::Pointer(space) = self.interface.leaves(port)[leaf].class else { continue };
            // There is always room to spare, so that the size is an input.
            let size = least_size.max(pointee.map_or(0, |ty| module.types.size(ty))).saturating_add(16);
            let size = size.max(BUFFER_SIZE).max(if is_kernel { 8 * self.expected_invocations() } else { 0 });
            let (buffer, start) = self.buffer(Key::Pointee { param, leaf: leaf as u32 }, least_size, size, 64)?;
            // What a kernel is given by reference lies among its arguments, which are constant.
            let is_argument = is_kernel
                && super::conduct::attribute(module, module[func].notes, Place::Param(param), "byref").is_some();
            let (is_read_only, segment) = (self.is_constant_space(space) || is_argument, self.outside_segment(space));
            let data = &mut self.interface[buffer];
            data.segment = segment;
            (data.space, data.align, data.exclusive) =
                (space, align.unwrap_or(natural_align), exclusive || is_read_only);
            (data.unshared, data.read_only) = (is_unshared, is_read_only);
            if let Some(object) = start.object.and_then(|object| self.code.known(object)) {
                let object = &mut self.code.program.objects[object as usize];
                object.read_only = is_read_only;
                if space == self.rules.workgroup_space {
                    (object.scope, object.storage) = (Scope::Workgroup, crate::program::Storage::Workgroup);
                }
            }
        }
        Ok(())
    }

    /// Whether nothing writes the memory of an address space while a kernel runs.
    pub(super) fn is_constant_space(&self, space: passproof_ir::AddrSpace) -> bool {
        match self.rules.environment {
            Environment::Amdgpu => matches!(space.0, 4 | 6),
            Environment::Nvptx => space.0 == 4,
            Environment::OpenCl if self.is_llvm() => space.0 == 2,
            Environment::OpenCl => space == spirv::StorageClass::UniformConstant.into(),
            _ => false,
        }
    }

    /// The value of a constant integer expression. The specialisation constants in it are pinned to their defaults.
    pub(super) fn folded(&mut self, value: Value) -> Option<u64> {
        self.pin(value);
        let value: Span = self.value(value).ok().filter(|value| value.len() == 1)?;
        self.code.known(self.code.scalar(value, 0).bits)
    }
}
