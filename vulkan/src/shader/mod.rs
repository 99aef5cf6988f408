//! One entry point as a pipeline, its inputs as runs, and their results as an outcome.

mod bindings;
mod fragment;
mod partner;
mod texels;
mod usage;
mod vertex;

use passproof_interp::concrete::{Datum, Inputs, Outcome, lanes_of};
use passproof_interp::interface::{Interface, Key, PortId, Varying};
use passproof_interp::program::Uses;
use passproof_interp::reflection::{StageScalar, stage_scalars};
use passproof_ir::{EntryPoint, Global, Module, TypeKind};
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use self::bindings::Resource;
use self::fragment::Fragment;
use self::usage::Usage;
use self::vertex::Vertex;
use crate::job::{
    self, Binding, Bytes, Command, Descriptor, Format, Job, Kind, Pipeline, Results, Run, Stage, bytes_of,
};
use crate::support::{Support, Unfit, cannot_run, require, within};

pub(crate) struct Shader {
    /// But for its specialisation constants.
    pub pipeline: Pipeline,
    resources: Vec<Resource>,
    stage: Staging,
}

enum Staging {
    Compute,
    Vertex(Vertex),
    Fragment(Fragment),
}

/// What a stage needs to know to set itself up.
#[derive(Clone, Copy)]
struct Setting<'a> {
    module: &'a Module,
    entry: &'a EntryPoint,
    interface: &'a Interface,
    support: &'a Support,
    /// A binding of the first set that the shader does not use.
    spare_binding: u32,
}

/// A part of the results of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Descriptor(usize),
    Colour(usize),
    Depths,
}

/// One word in the results of a run.
#[derive(Clone, Copy)]
pub(crate) struct Located {
    pub place: Place,
    pub byte: usize,
    /// Which channel of its texel it is, if it is one.
    pub channel: Option<usize>,
}

impl Shader {
    /// `code` is the module's binary, and `interface` is what the entry point was lowered to.
    pub fn new(
        module: &Module,
        code: Bytes,
        entry: &EntryPoint,
        interface: &Interface,
        support: &Support,
    ) -> Result<Shader, Unfit> {
        let stage = match ExecutionModel::from_u32(entry.stage) {
            Some(ExecutionModel::GLCompute) => Stage::Compute,
            Some(ExecutionModel::Vertex) => Stage::Vertex,
            Some(ExecutionModel::Fragment) => Stage::Fragment,
            _ => return cannot_run("a stage other than compute, vertex and fragment"),
        };
        support.check_module(module, entry)?;
        if interface.find(&Key::DeviceMemory).is_some() {
            return cannot_run("a shader that follows device addresses");
        }
        if stage != Stage::Compute && interface.launches.uses.contains(Uses::SUBGROUPS) {
            return cannot_run("a subgroup of vertices or fragments, whose members the device chooses,");
        }
        let usage = Usage::of(module, entry.func);
        let resources = resources(module, &usage, stage, interface, support)?;
        let size_of = |class: StorageClass| {
            let variables = usage.variables.iter().filter(move |&&global| module[global].space == class.into());
            variables.map(|&global| module.types.size(module[global].ty))
        };
        let pushed = size_of(StorageClass::PushConstant)
            .chain(interface.find(&Key::PushConstants).map(|port| interface[port].size));
        let mut pipeline = Pipeline {
            shaders: vec![job::Shader { stage, code, entry: module.symbols[entry.name].to_owned() }],
            bindings: resources.iter().map(|resource| resource.binding).collect(),
            push_constant_bytes: pushed.max().unwrap_or(0).min(1 << 30).next_multiple_of(4) as u32,
            ..Pipeline::default()
        };
        let of_first_set = pipeline.bindings.iter().filter(|binding| binding.set == 0);
        let spare_binding = of_first_set.map(|it| it.binding.saturating_add(1)).max().unwrap_or(0);
        let setting = Setting { module, entry, interface, support, spare_binding };
        let staging = match stage {
            Stage::Vertex => Staging::Vertex(Vertex::new(setting, &mut pipeline)?),
            Stage::Fragment => Staging::Fragment(Fragment::new(setting, &resources, &mut pipeline)?),
            _ => {
                let launch = interface.launches.usual();
                within(
                    "bytes of workgroup memory",
                    size_of(StorageClass::Workgroup).fold(0, u64::saturating_add),
                    support.limits.workgroup_bytes,
                )?;
                within("invocations in a workgroup", launch.invocations().into(), support.limits.invocations)?;
                for (size, limit) in launch.workgroup.into_iter().zip(support.limits.workgroup) {
                    within("invocations along one axis", size.into(), limit)?;
                }
                let is_fixed = support.can_fix_subgroup && interface.launches.uses.contains(Uses::SUBGROUPS);
                pipeline.subgroup = is_fixed.then_some(support.subgroup);
                Staging::Compute
            }
        };
        support.check_limits(&pipeline)?;
        Ok(Shader { pipeline, resources, stage: staging })
    }

    /// Changes the inputs to the nearest that a device can be given. Doing so twice changes nothing more.
    pub fn adapt(&self, interface: &Interface, inputs: &mut Inputs, support: &Support) {
        self.resources.iter().for_each(|resource| resource.adapt(interface, inputs, support));
        for lane in 0..inputs.values.lanes() {
            match &self.stage {
                Staging::Compute => {}
                Staging::Vertex(_) => vertex::adapt(interface, inputs, lane),
                Staging::Fragment(_) => fragment::adapt(interface, inputs, lane),
            }
        }
    }

    /// One run for each of `lanes`, which have the same specialisation constants. With no lanes, those have their defaults.
    pub fn job(&self, interface: &Interface, inputs: &Inputs, lanes: u64) -> Job {
        let constant = |port: PortId| {
            let (Key::Specialisation(id), Some(_)) = (&interface[port].key, inputs.sizes[port.index()]) else {
                return None;
            };
            let leaf = interface[port].leaves.start as usize;
            let len = if interface.leaves[leaf].bits == 1 { 4 } else { usize::from(interface.leaves[leaf].bits / 8) };
            Some((*id, Bytes::from(&inputs.values.row(leaf)[lanes_of(lanes).next()?].to_le_bytes()[..len])))
        };
        let pipeline = Pipeline { constants: interface.ids().filter_map(constant).collect(), ..self.pipeline.clone() };
        Job { pipeline, runs: lanes_of(lanes).map(|lane| self.run(interface, inputs, lane)).collect() }
    }

    fn run(&self, interface: &Interface, inputs: &Inputs, lane: usize) -> Run {
        let mut descriptors = Vec::new();
        self.resources.iter().for_each(|resource| resource.describe(interface, inputs, lane, &mut descriptors));
        let pushed = interface.find(&Key::PushConstants).map(|port| words_of(interface, inputs, port, lane));
        let mut push_constants = bytes_of(pushed.unwrap_or_default());
        push_constants.resize(self.pipeline.push_constant_bytes as usize, 0);
        let (draw, contents) = match &self.stage {
            Staging::Compute => {
                return Run { descriptors, push_constants, command: Command::Dispatch(inputs.launch.groups) };
            }
            Staging::Vertex(vertex) => vertex.draw(&self.pipeline, interface, inputs, lane),
            Staging::Fragment(fragment) => fragment.draw(interface, inputs, lane),
        };
        descriptors.push(Descriptor { contents, ..Descriptor::default() });
        Run { descriptors, push_constants, command: Command::Draw(draw) }
    }

    /// Makes `outcome` what the runs of `lanes` left.
    pub fn observe(
        &self,
        interface: &Interface,
        inputs: &Inputs,
        lanes: u64,
        results: &[Results],
        outcome: &mut Outcome,
    ) {
        outcome.start_from(inputs);
        for (lane, results) in lanes_of(lanes).zip(results) {
            let (mut observed, mut rest) = (Observed { interface, inputs, outcome, lane }, &results.descriptors[..]);
            for resource in &self.resources {
                resource.observe(rest.split_off(..resource.binding.count as usize).unwrap_or_default(), &mut observed);
            }
            match &self.stage {
                Staging::Compute => {}
                Staging::Vertex(vertex) => vertex.observe(rest.first().map_or(&[], |it| it), &mut observed),
                Staging::Fragment(fragment) => fragment.observe(results, &mut observed),
            }
        }
        outcome.changed.sort_unstable();
        outcome.changed.dedup();
        // A driver does not tell which words it wrote.
        outcome.written.resize(outcome.changed.len(), 0);
        outcome.finished = lanes;
    }

    /// Where the results of a run of the first lane have `leaf`. `None` unless it is a word of its own there.
    pub fn locate(&self, interface: &Interface, inputs: &Inputs, leaf: usize) -> Option<Located> {
        let port = interface.ids().find(|&port| interface[port].leaves.range().contains(&leaf))?;
        let position = leaf - interface[port].leaves.start as usize;
        let (place, word, channel) = match (&interface[port].key, &self.stage) {
            (&Key::Resource { set, binding, index, .. }, _) => {
                let slot = self
                    .pipeline
                    .slots()
                    .position(|(it, element)| (it.set, it.binding, element) == (set, binding, index))?;
                match (
                    interface[port].image.map(|image| image.texel_words() as usize),
                    inputs.shape(interface, port).format,
                ) {
                    (None, _) => (Place::Descriptor(slot), position, None),
                    (Some(words), format) if format.bits[0] == 32 => (
                        Place::Descriptor(slot),
                        position / words * format.channels() + position % words,
                        Some(position % words),
                    ),
                    _ => return None,
                }
            }
            (_, Staging::Vertex(vertex)) => {
                (Place::Descriptor(self.pipeline.slots().count() - 1), vertex.locate(interface, leaf)?, None)
            }
            (key, Staging::Fragment(_)) => {
                let (place, word) = fragment::locate(interface, inputs, 0, port, leaf)?;
                (place, word, (*key != Key::Discarded).then_some(if place == Place::Depths { 0 } else { word % 4 }))
            }
            _ => return None,
        };
        Some(Located { place, byte: 4 * word, channel })
    }
}

fn resources(
    module: &Module,
    usage: &Usage,
    stage: Stage,
    interface: &Interface,
    support: &Support,
) -> Result<Vec<Resource>, Unfit> {
    let mut resources = Vec::<Resource>::new();
    for &global in &usage.variables {
        let sampling = usage.sampling.get(&global).copied().unwrap_or_default();
        let Some(resource) = Resource::of(module, global, (stage, sampling), interface)? else { continue };
        let (new, place) = (resource.binding, |it: Binding| (it.set, it.binding));
        let is_read_only = |notes, member| module.notes.decoration(notes, member, Decoration::NonWritable).is_some();
        let may_write = new.kind.is_storage()
            && !is_read_only(module[global].notes, None)
            && !is_read_only(module.types.notes(module[global].ty), Some(0));
        require(!may_write || stage != Stage::Fragment || support.fragment_stores, || {
            "fragmentStoresAndAtomics".to_owned()
        })?;
        match resources.iter_mut().find(|old| place(old.binding) == place(new)) {
            Some(old) => old.share_with(resource)?,
            None => resources.push(resource),
        }
    }
    resources.iter().try_for_each(|resource| resource.check(interface, support))?;
    Ok(resources)
}

impl Setting<'_> {
    /// The entry point's variables of one class, with their scalars.
    fn variables(&self, class: StorageClass) -> Vec<(Global, Vec<StageScalar>)> {
        let declared = self
            .entry
            .interface
            .iter()
            .filter(|&&it| !self.module[it].removed && self.module[it].space == class.into());
        declared.map(|&global| (global, stage_scalars(self.module, global))).collect()
    }

    /// The format with four channels of each location among the variables of one class.
    fn locations(&self, class: StorageClass, limit: u32) -> Result<Vec<(u32, Format)>, Unfit> {
        use ash::vk::Format as Vulkan;
        let mut locations = Vec::new();
        for scalar in self.variables(class).into_iter().flat_map(|(_, scalars)| scalars) {
            let Varying::Location { location, index, .. } = scalar.varying else { continue };
            let format = match self.module.types.kind(scalar.ty) {
                _ if index > 0 => return cannot_run("a second source for blending"),
                TypeKind::Float { bits: 32, .. } => Vulkan::R32G32B32A32_SFLOAT,
                TypeKind::Int { bits: 32, signed: true } => Vulkan::R32G32B32A32_SINT,
                TypeKind::Int { bits: 32, .. } => Vulkan::R32G32B32A32_UINT,
                _ => return cannot_run("a stage variable that is not 32 bits wide"),
            };
            within("locations", u64::from(location) + 1, limit)?;
            locations.push((location, Format(format.as_raw())));
        }
        locations.sort_by_key(|&(location, _)| location);
        locations.dedup_by_key(|&mut (location, _)| location);
        Ok(locations)
    }

    fn add_partner(&self, shader: job::Shader, pipeline: &mut Pipeline) {
        pipeline.bindings.push(Binding {
            set: 0,
            binding: self.spare_binding,
            kind: Kind::StorageBuffer,
            count: 1,
            stage: shader.stage,
        });
        pipeline.shaders.insert(usize::from(shader.stage != Stage::Vertex), shader);
    }
}

/// Enters what one run left.
struct Observed<'a> {
    interface: &'a Interface,
    inputs: &'a Inputs,
    outcome: &'a mut Outcome,
    lane: usize,
}

impl Observed<'_> {
    /// `None` stands for a value that cannot be seen.
    fn set(&mut self, leaf: usize, word: Option<u32>) {
        let datum = word.map_or(Datum::UNDEF, |word| Datum::of(word.into()));
        if self.outcome.values.get(leaf, self.lane) != datum {
            self.outcome.values.set(leaf, self.lane, datum);
            self.outcome.changed.push(leaf as u32);
        }
    }
}

fn words_of(interface: &Interface, inputs: &Inputs, port: PortId, lane: usize) -> Vec<u32> {
    inputs.leaves(interface, port).map(|leaf| inputs.values.row(leaf)[lane] as u32).collect()
}

/// The float, or zero in place of one that is not finite, is denormal or is a negative zero. Fixed-function units need not keep those.
fn ordinary(word: u32) -> u32 {
    if f32::from_bits(word).is_normal() { word } else { 0 }
}

/// The leaf of a stage variable's port that an invocation has for `scalar`.
fn leaf_of(
    interface: &Interface,
    key: fn(Varying) -> Key,
    (varying, bit): (Varying, u64),
    invocation: u32,
) -> Option<usize> {
    let mut leaves = interface[interface.find(&key(varying))?].copy_for(invocation).range();
    leaves.find(|&leaf| interface.leaves[leaf].bit_offset == bit)
}

/// The first word of a built-in input, or zero if the shader has none.
fn built_in(interface: &Interface, inputs: &Inputs, lane: usize, (built_in, bit): (BuiltIn, u64)) -> u32 {
    let leaf = leaf_of(interface, Key::Input, (Varying::BuiltIn(built_in as u32), bit), 0);
    leaf.map_or(0, |leaf| inputs.values.row(leaf)[lane] as u32)
}

/// Gives each built-in input what `value` says for its invocation and component. Any other is left unspecified.
fn set_built_ins(
    interface: &Interface,
    inputs: &mut Inputs,
    lane: usize,
    value: impl Fn(BuiltIn, u32, usize) -> Option<u32>,
) {
    for port in &interface.ports {
        let Key::Input(Varying::BuiltIn(number)) = port.key else { continue };
        for invocation in 0..interface.launches.copies() {
            for leaf in port.copy_for(invocation).range() {
                let component = interface.leaves[leaf].bit_offset as usize / 32;
                let word = BuiltIn::from_u32(number).and_then(|built_in| value(built_in, invocation, component));
                inputs.values.set(leaf, lane, word.map_or(Datum::UNDEF, |word| Datum::of(word.into())));
            }
        }
    }
}
