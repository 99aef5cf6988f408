//! How many invocations run, which one this is, and where they are all sure to be.

use passproof_ir::{Global, IntOp, Op, Type, Value};
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, StorageClass};

use super::kernels::{AMD_PROCESSORS, Id};
use crate::builder::{Builder, Demand, Phase, Risk};
use crate::choices::Choices;
use crate::features::all_of;
use crate::recipe::Recipe;
use crate::{Features, Stage, Triple, odds};

/// The most workgroups that a case has room for, and the largest workgroup of which there may be several.
const MOST_GROUPS: u32 = 3;
const LARGEST_OF_SEVERAL: u32 = 8;

pub(in crate::builder) struct Launch {
    /// The size of a workgroup.
    pub size: [u32; 3],
    /// The most workgroups, in a row.
    pub groups: u32,
    /// Whether an invocation may return before the others, which rules out all later barriers.
    pub returns_early: bool,
    /// Whether one may have ended already.
    pub has_left: bool,
    /// The GPU that an AMDGPU kernel is for.
    pub processor: &'static str,
    built_ins: SmallVec<[(BuiltIn, Global); 4]>,
}

impl Launch {
    pub fn draw(choose: &mut Choices, recipe: &Recipe) -> Launch {
        let has = |feature| recipe.features.contains(feature);
        let size = if has(Features::SUBGROUPS) {
            [choose.pick(&odds::WORKGROUP_SIZES_WITH_SUBGROUPS), 1, 1]
        } else if has(Features::WORKGROUPS) {
            choose.pick(&odds::WORKGROUP_SIZES)
        } else {
            [1; 3]
        };
        let groups = if has(Features::SEVERAL_WORKGROUPS) && size[0] <= LARGEST_OF_SEVERAL { MOST_GROUPS } else { 1 };
        let ends_together = matches!(recipe.stage, Stage::Task | Stage::Mesh);
        let returns_early = !ends_together && (size == [1; 3] || choose.chance(odds::EARLY_RETURN_IN_WORKGROUP));
        let processor = if recipe.triple == Some(Triple::Amdgpu) { choose.pick(&AMD_PROCESSORS) } else { "" };
        Launch { size, groups, processor, returns_early, has_left: false, built_ins: SmallVec::new() }
    }

    /// In one workgroup.
    pub fn invocations(&self) -> u32 {
        self.size.iter().product()
    }

    /// In all workgroups.
    pub fn all(&self) -> u32 {
        self.invocations() * self.groups
    }
}

impl Builder<'_, '_> {
    /// Whether no other invocation runs, so that this one may write any memory.
    pub fn is_alone(&self) -> bool {
        self.recipe.stage.has_workgroups() && self.launch.all() == 1
    }

    /// Whether all invocations of a workgroup or a quad come to the current position together.
    pub fn all_arrive(&self) -> bool {
        self.frame.level == 0 && self.frame.exits.is_empty() && !self.frame.in_varying_loop && !self.launch.has_left
    }

    /// Whether to make a branch or a loop that all invocations take alike, so that it can hold barriers and derivatives.
    pub fn stays_uniform(&mut self) -> bool {
        let gains = self.recipe.features.intersects(all_of!(WORKGROUPS DERIVATIVES));
        gains && self.all_arrive() && self.choose.chance(odds::UNIFORM_CONTROL)
    }

    /// What `build` makes of values that are the same in all invocations.
    pub fn uniformly<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.demand.depth.min(1);
        self.demanding(Demand { phase: Phase::Uniform, tolerated: Risk::None, depth, ..self.demand }, build)
    }

    /// The value of a built-in input of SPIR-V.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let variable = self.built_in_variable(built_in, ty);
        self.emit(Op::Load, ty, &[variable.into()])
    }

    fn built_in_variable(&mut self, built_in: BuiltIn, ty: Type) -> Global {
        if let Some(&(_, variable)) = self.launch.built_ins.iter().find(|known| known.0 == built_in) {
            return variable;
        }
        let variable = self.add_global(ty, StorageClass::Input.into());
        self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
        self.launch.built_ins.push((built_in, variable));
        variable
    }

    fn built_in_axis(&mut self, built_in: BuiltIn, axis: u32) -> Value {
        let ty = self.module.types.vector(Type::I32, 3);
        let (variable, axis) = (self.built_in_variable(built_in, ty), self.word(axis));
        let pointer = self.access_chain(variable.into(), StorageClass::Input.into(), Type::I32, &[axis]);
        self.emit(Op::Load, Type::I32, &[pointer])
    }

    fn local_id(&mut self, axis: u32) -> Value {
        match self.recipe.triple {
            Some(triple) => self.target_id(triple, Id::Local, axis),
            None => self.built_in_axis(BuiltIn::LocalInvocationId, axis),
        }
    }

    fn group_id(&mut self) -> Value {
        match self.recipe.triple {
            Some(triple) => self.target_id(triple, Id::Group, 0),
            None => self.built_in_axis(BuiltIn::WorkgroupId, 0),
        }
    }

    /// `outer * count + inner`.
    fn linear_index(&mut self, outer: Value, count: u32, inner: Value) -> Value {
        let start = self.with_constant(IntOp::Mul, outer, count.into());
        self.emit(Op::Int(IntOp::Add), Type::I32, &[start, inner])
    }

    /// The invocation's place in its workgroup.
    pub fn local_index(&mut self) -> Value {
        if self.recipe.spirv && !self.choose.chance(odds::INDEX_FROM_IDS) {
            return self.built_in(BuiltIn::LocalInvocationIndex, Type::I32);
        }
        let (mut index, mut count) = (self.local_id(0), self.launch.size[0]);
        for axis in [1, 2] {
            if self.launch.size[axis] > 1 {
                let id = self.local_id(axis as u32);
                (index, count) = (self.linear_index(id, count, index), count * self.launch.size[axis]);
            }
        }
        index
    }

    /// The invocation's place in the launch, which is below [`Launch::all`].
    pub fn own_index(&mut self) -> Value {
        if self.launch.groups == 1 {
            return self.local_index();
        }
        if self.recipe.spirv && self.launch.size[0] == self.launch.invocations() {
            return self.built_in_axis(BuiltIn::GlobalInvocationId, 0);
        }
        let (group, local) = (self.group_id(), self.local_index());
        self.linear_index(group, self.launch.invocations(), local)
    }

    /// Any of the numbers that say where the invocation is.
    pub fn any_id(&mut self) -> Value {
        match self.choose.below(4) {
            0 if self.launch.groups > 1 => self.group_id(),
            1 => {
                let axis = self.choose.below(3) as u32;
                self.local_id(if self.launch.size[axis as usize] > 1 { axis } else { 0 })
            }
            2 if let Some(triple) = self.recipe.triple => self.target_id(triple, Id::GroupSize, 0),
            _ => self.own_index(),
        }
    }
}
