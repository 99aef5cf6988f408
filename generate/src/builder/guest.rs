//! Building inside a module that came from elsewhere, within what its dialect, version and capabilities allow.

use passproof_ir::analysis::{Cfg, Dominators, Uses};
use passproof_ir::{
    AddrSpace, ConstKind, Contents, Dialect, EntityRef, EntryPoint, Func, Global, Inst, InstData, Intrinsic, Linkage,
    Module, Op, Type, TypeKind, Value,
};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel};

use super::gpu::has_kernel;
use super::objects::{Home, Place};
use super::scope::{Known, Mark};
use super::{Builder, Frame, Label, Risk};
use crate::choices::Choices;
use crate::features::all_of;
use crate::recipe::Recipe;
use crate::{Features, Options, REQUIREMENTS, Stage};

/// How many of the host's values, and how many of its variables, new code can reach.
const MOST_IN_SCOPE: usize = 24;

/// The most outputs that a module gains at once.
const MOST_OBSERVATIONS: usize = 256;

/// What a host module can take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Welcome {
    /// Only changes to the instructions that it has.
    Edits,
    /// New instructions, but no outputs: its invocations would race for them.
    Expressions,
    Statements,
}

#[derive(Clone, Copy)]
pub(super) struct Host {
    welcome: Welcome,
    forbidden: Features,
}

fn has_capability(module: &Module, capability: Capability) -> bool {
    module.shader.capabilities.contains(&(capability as u32))
}

fn welcome(module: &Module) -> Welcome {
    let is_alone = |entry: &EntryPoint| match ExecutionModel::from_u32(entry.stage) {
        Some(ExecutionModel::GLCompute) => {
            entry.modes(ExecutionMode::LocalSize).any(|size| size == [Value::Literal(1); 3])
        }
        _ => true,
    };
    match module.dialect {
        Dialect::Llvm if has_kernel(module) => Welcome::Expressions,
        Dialect::Llvm => Welcome::Statements,
        Dialect::Dxc => Welcome::Edits,
        Dialect::Spirv if has_capability(module, Capability::Kernel) || module.shader.addressing_model != 0 => {
            Welcome::Edits
        }
        Dialect::Spirv if module.shader.entry_points.iter().all(is_alone) => Welcome::Statements,
        Dialect::Spirv => Welcome::Expressions,
    }
}

/// The features that new code in `module` must do without.
fn forbidden(module: &Module) -> Features {
    if module.dialect != Dialect::Spirv {
        return if module.dialect == Dialect::Dxc { Features::all() } else { Features::OF_PIPELINES };
    }
    let is_declared = |capability: &Capability| has_capability(module, *capability);
    let undeclared = REQUIREMENTS.iter().filter(|row| !row.capabilities.iter().all(is_declared)).map(|row| row.feature);
    let mut forbidden = undeclared.collect::<Features>() | Features::OF_PIPELINES;
    forbidden |= all_of!(SPEC_CONSTANTS ADDRESS_SPACES WORKGROUPS ATOMICS FLAGS PRECISE);
    if module.shader.version < (1, 4) {
        forbidden |= all_of!(SELECTS ARRAYS STRUCTS MATRICES CONSTANT_EXPRESSIONS);
    }
    forbidden
}

impl Builder<'_, '_> {
    /// Lets `work` build in `module`. It must first say where, with [`Builder::move_before`].
    pub(super) fn visit(
        module: &mut Module,
        choose: &mut Choices,
        options: &Options,
        work: impl FnOnce(&mut Builder) -> bool,
    ) -> bool {
        let Some((func, entry)) = module.funcs().find_map(|func| Some((func, module[func].entry()?))) else {
            return false;
        };
        let (welcome, forbidden) = (welcome(module), forbidden(module));
        let recipe = Recipe::draw(
            choose,
            &Options {
                dialect: module.dialect,
                disabled: options.disabled | forbidden,
                stage: Stage::Compute,
                triple: None,
                ..*options
            },
        );
        // The number of a program is part of its names in LLVM, and is its descriptor set in SPIR-V.
        let set_of =
            |global: Global| module.notes.decoration_literal(module[global].notes, None, Decoration::DescriptorSet);
        let program = match module.dialect {
            Dialect::Spirv => module.globals().filter_map(set_of).max().map_or(0, |set| set.wrapping_add(1)),
            _ => (module.global_bound() + module.func_bound()) as u32,
        };
        let mut builder = Builder::new(module, choose, recipe, Label::new(0, program), Frame::new(func, entry));
        builder.host = Some(Host { welcome, forbidden });
        let changed = work(&mut builder);
        if recipe.spirv {
            builder.publish_globals();
        }
        changed
    }

    fn publish_globals(&mut self) {
        self.finish_records();
        let added = (self.interface.first_global..self.module.global_bound()).map(Global::new);
        let shader = &mut self.module.shader;
        if shader.version >= (1, 4) {
            shader.entry_points.iter_mut().for_each(|entry| entry.interface.extend(added.clone()));
        } else if shader.version < (1, 3) && added.len() > 0 {
            let extension = self.module.symbols.intern("SPV_KHR_storage_buffer_storage_class");
            if !shader.extensions.contains(&extension) {
                shader.extensions.push(extension);
            }
        }
    }

    pub(super) fn is_welcome(&self, least: Welcome) -> bool {
        self.host.is_none_or(|host| host.welcome >= least)
    }

    /// Whether the current function is the host's, whose parameters and returns are not ours to add.
    pub(super) fn is_guest(&self) -> bool {
        self.host.is_some() && self.frame.level == 0
    }

    /// Whether new code can make, store and output values of a type that the host has.
    pub(super) fn is_usable(&self, ty: Type) -> bool {
        let forbids = |features| self.host.is_some_and(|host| self.recipe.spirv && host.forbidden.intersects(features));
        let types = self.types();
        let fits = !self.is_large(ty) && !types.contents(ty).intersects(Contents::UNDEFINED | Contents::EMPTY_ARRAY);
        fits && match types.kind(ty) {
            TypeKind::Int { bits, .. } => {
                matches!(bits, 1 | 32 | 64) || (matches!(bits, 5..=128) && !forbids(Features::SHORT_INTS))
            }
            TypeKind::Float { bits, encoding: passproof_ir::FloatEncoding::Ieee } => {
                bits > 16 || !forbids(Features::HALVES)
            }
            TypeKind::Vector { element, len } => (len <= 4 || !self.recipe.spirv) && self.is_usable(element),
            // An explicit layout is not allowed everywhere.
            _ if forbids(Features::ARRAYS) || !types.notes(ty).is_empty() => false,
            TypeKind::Array { length: Some(length), .. }
                if !matches!(self.module.consts[length].kind, ConstKind::Bits(_)) =>
            {
                false
            }
            TypeKind::Array { element, .. } | TypeKind::Matrix { column: element, .. } => self.is_usable(element),
            TypeKind::Struct { .. } => {
                types.leaf_count(ty) > 0 && types.members(ty).iter().all(|member| self.is_usable(member.ty))
            }
            _ => false,
        }
    }

    /// Moves to just before `inst`, or to before its merge instruction, with nothing in scope.
    pub(super) fn move_before(&mut self, func: Func, inst: Inst) -> Option<()> {
        let function = &self.module[func];
        let block = function.block_of(inst)?;
        if matches!(function[inst].op, Op::Phi | Op::Variable | Op::Debug) {
            return None;
        }
        // New code may split the block, and a convergence token must be made in the block where it stands now.
        let mut rest = std::iter::successors(Some(inst), |&inst| function.next(inst));
        if rest.any(|inst| self.module.types.kind(function[inst].ty) == TypeKind::Token) {
            return None;
        }
        self.frame = Frame::new(func, block);
        self.stand_before(inst);
        Some(())
    }

    /// Brings into scope the nearest values and variables that dominate the current position.
    pub(super) fn gather_scope(&mut self) {
        let function = &self.module[self.frame.func];
        let dominators = Dominators::new(&Cfg::new(function));
        let above = std::iter::successors(dominators.immediate(self.frame.block), |&block| dominators.immediate(block));
        let starts = self
            .frame
            .before
            .and_then(|inst| function.previous(inst))
            .into_iter()
            .chain(above.filter_map(|block| function.last(block)));
        let insts = starts.flat_map(|last| std::iter::successors(Some(last), |&inst| function.previous(inst)));
        let (mut values, mut variables) = (Vec::new(), Vec::new());
        for value in insts.map(Value::Inst).chain((0..function.params.len() as u32).map(Value::Param)) {
            let ty = self.type_of(value);
            if values.len() < MOST_IN_SCOPE && self.is_usable(ty) {
                values.push(Known::used(value, ty, Risk::None));
            }
            variables.extend(value.inst().filter(|&inst| variables.len() < MOST_IN_SCOPE && self.is_variable(inst)));
        }
        for known in values.into_iter().rev() {
            self.palette.adopt(&self.module.types, known.ty);
            self.frame.values.push(known);
        }
        for variable in variables {
            let place = self.variable_place(variable);
            self.frame.places.push(place);
        }
    }

    fn is_variable(&self, inst: Inst) -> bool {
        let function = &self.module[self.frame.func];
        let is_single = function[inst].op == Op::Variable
            || (function[inst].op == Op::Alloca && function.operands(inst).is_empty());
        is_single && self.is_usable(function[inst].element)
    }

    fn variable_place(&mut self, variable: Inst) -> Place {
        let InstData { element, align, .. } = self.function_mut()[variable];
        let align = align.unwrap_or_else(|| self.types().align(element));
        Place { whole: false, ..self.new_place(variable.into(), element, align, Home::Local) }
    }

    /// Memory that the checker fills and reads, for a guest in LLVM, which cannot add parameters.
    pub(super) fn external_global(&mut self, ty: Type) -> Place {
        let global = self.add_global(ty, AddrSpace(0));
        self.module[global].linkage = Linkage::External;
        self.module[global].init = Some(self.module.zero(ty));
        Place { risk: Risk::None, ..self.new_place(global.into(), ty, self.types().align(ty), Home::Buffer) }
    }

    /// Runs statements before the current position, in blocks of their own.
    pub(super) fn splice_statements(&mut self, size: usize) -> Option<()> {
        let (head, first) = (self.frame.block, self.frame.before?);
        let function = &self.module[self.frame.func];
        let moved: Vec<Inst> = std::iter::successors(Some(first), |&inst| function.next(inst)).collect();
        // A loop's header must stay the target of its back edge, allocas belong in the entry block, and a sampled image must
        // be used in the block that makes it.
        let is_opaque = |&value: &Value| self.types().contents(self.type_of(value)).contains(Contents::OPAQUE);
        let stays = |&inst: &Inst| {
            matches!(function[inst].op, Op::LoopMerge | Op::Alloca)
                || (self.recipe.spirv && function.operands(inst).iter().any(is_opaque))
        };
        if moved.iter().any(stays) {
            return None;
        }
        let function = self.function_mut();
        let (position, old_count) = (function.order.iter().position(|&block| block == head)?, function.order.len());
        moved.iter().for_each(|&inst| function.remove(inst));
        self.frame.before = None;
        let mark = self.mark();
        self.statements(size);
        self.observe_globals();
        self.close(mark);

        let tail = self.frame.block;
        let function = self.function_mut();
        moved.iter().for_each(|&inst| function.place(inst, tail, None));
        let phis: Vec<Inst> = function.successors(tail).flat_map(|successor| function.phis(successor)).collect();
        for phi in phis {
            function
                .operands_mut(phi)
                .iter_mut()
                .filter(|operand| **operand == head.into())
                .for_each(|operand| *operand = tail.into());
        }
        function.order[position + 1..].rotate_left(old_count - position - 1);
        Some(())
    }

    pub fn make_observable(module: &mut Module, choose: &mut Choices) -> bool {
        let options = Options { disabled: Features::all(), ..Options::default() };
        Builder::visit(module, choose, &options, |builder| {
            let funcs: Vec<Func> = builder.module.funcs().filter(|_| builder.is_welcome(Welcome::Statements)).collect();
            let mut left = MOST_OBSERVATIONS;
            for func in funcs {
                for (value, position) in builder.unobserved(func).into_iter().take(left) {
                    left -= usize::from(builder.observe_before(func, value, position).is_some());
                }
            }
            left < MOST_OBSERVATIONS
        })
    }

    /// Results that nothing uses and variables that die, each with the instruction to observe it before.
    fn unobserved(&mut self, func: Func) -> Vec<(Inst, Inst)> {
        self.frame.func = func;
        let function = &self.module[func];
        let uses = Uses::new(function);
        let unused = function.all_insts().filter(|&inst| self.is_usable(function[inst].ty) && uses.of(inst).is_empty());
        let mut found: Vec<_> =
            unused.filter_map(|inst| Some((inst, function.terminator(function.block_of(inst)?)?))).collect();
        // Reading a variable after the end of its lifetime would be undefined.
        let lives_on = |inst| {
            uses.of(inst).iter().all(|user| {
                !matches!(function[user.user].op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
            })
        };
        let variables = function
            .entry()
            .into_iter()
            .flat_map(|entry| function.insts(entry))
            .filter(|&inst| self.is_variable(inst) && lives_on(inst));
        let returns: Vec<Inst> = function.all_insts().filter(|&inst| function[inst].op == Op::Return).collect();
        found.extend(
            variables.flat_map(|variable| returns.iter().map(move |&exit| (variable, exit))).take(MOST_OBSERVATIONS),
        );
        found
    }

    fn observe_before(&mut self, func: Func, inst: Inst, position: Inst) -> Option<()> {
        self.move_before(func, position)?;
        if self.is_variable(inst) {
            let place = self.variable_place(inst);
            self.offer_contents(&place);
        } else {
            self.offer(inst.into());
        }
        self.close(Mark::default());
        Some(())
    }
}
