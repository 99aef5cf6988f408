//! What a module says of its launches, and an invocation's place in one.

use passproof_ir::{Environment, Func, Place, Value};
use spirv::{ExecutionMode, ExecutionModel};

use super::annotation::calling_convention;
use super::conduct::attribute;
use super::{Lowering, Result, dxil, unsupported, workgroup_size_constant};
use crate::primitive::Binary;
use crate::program::{Launch, LaunchChoice, Launches, Obligation, Preset, Slot, Stage, Subject, Uses};

/// The presets of the launch that have been made.
#[derive(Default)]
pub(super) struct Ids(smallvec::SmallVec<[(Preset, Slot); 4]>);

/// The numbers of an attribute such as `"8,4"`. An axis that is left out has one.
fn axes(text: &str) -> Option<[u32; 3]> {
    let mut numbers = text.split(',').map(|number| number.trim().parse().ok());
    let mut next = || numbers.next().unwrap_or(Some(1));
    Some([next()?, next()?, next()?])
}

/// The sizes that an AMDGPU function's wavefronts may have.
fn wavefront_sizes(processor: Option<&str>, features: Option<&str>) -> u32 {
    let features = features.unwrap_or_default();
    match processor.filter(|name| !name.is_empty() && !name.starts_with("generic")) {
        _ if features.contains("+wavefrontsize64") => 64,
        _ if features.contains("+wavefrontsize32") => 32,
        Some(name) if name.starts_with("gfx1") => 32,
        Some(_) => 64,
        None => 32 | 64,
    }
}

impl Lowering<'_> {
    pub(super) fn set_launches(&mut self, func: Func) -> Result<()> {
        self.code.program.launches = if self.is_llvm() { self.llvm_launches(func) } else { self.shader_launches()? };
        self.choose_launch()?;
        let sizes = self.code.program.launches.workgroup.unwrap_or([1; 3]);
        if !(1..=Launch::MOST_INVOCATIONS).contains(&sizes.into_iter().fold(1, u32::saturating_mul)) {
            return Err(super::Unsupported::Limit("a workgroup that is empty or has more than 1,024 invocations"));
        }
        Ok(())
    }

    /// Narrows the launches to those that the user asks for.
    fn choose_launch(&mut self) -> Result<()> {
        let (choice, launches) = (self.options.launch, &mut self.code.program.launches);
        if choice == Default::default() {
            return Ok(());
        }
        // A shader stage with no workgroups has only its subgroups to choose.
        let choice = if matches!(launches.stage, Stage::Fragment | Stage::Other) {
            LaunchChoice { subgroup: choice.subgroup, ..Default::default() }
        } else {
            choice
        };
        let launch = choice.over(Launches { stage: Stage::Compute, ..*launches }.usual());
        if self.role == super::Role::Before && (!launches.allows(&launch) || launch.group_count() > Launch::MOST_GROUPS)
        {
            return Err(super::Unsupported::Launch);
        }
        (launches.workgroup, launches.groups) = (launches.workgroup.or(choice.workgroup), choice.groups);
        launches.subgroups = choice.subgroup.unwrap_or(launches.subgroups);
        Ok(())
    }

    fn llvm_launches(&mut self, func: Func) -> Launches {
        let (module, notes) = (self.module, self.module[func].notes);
        let stated = |name: &str| attribute(module, notes, Place::Function, name);
        let workgroup = stated("hlsl.numthreads")
            .or(stated("nvvm.reqntid"))
            .and_then(axes)
            .or_else(|| dxil::workgroup_size(module, func));
        let convention = calling_convention(module, notes);
        let is_kernel = convention.ends_with("kernel") || dxil::is_annotated_kernel(module, func);
        let stage = match stated("hlsl.shader").or_else(|| dxil::shader_kind(module, func)) {
            _ if is_kernel || workgroup.is_some() => Stage::Compute,
            Some("pixel" | "ps") => Stage::Fragment,
            Some("vertex" | "vs" | "geometry" | "gs" | "domain" | "ds" | "hull" | "hs") => Stage::Other,
            _ => Stage::Function,
        };
        if is_kernel && !module[func].linkage.is_local() {
            self.claim(Obligation::Interface, Subject::Entry, "kernel");
        }
        let mut launches = Launches { stage, workgroup, open_reconvergence: false, ..Launches::default() };
        // HLSL has quads in rows only where the workgroup is one row.
        launches.square_quads = workgroup.is_some_and(|[_, height, _]| height > 1);
        match self.rules.environment {
            Environment::Amdgpu => {
                let sizes = stated("amdgpu-flat-work-group-size")
                    .and_then(axes)
                    .filter(|[least, most, _]| (1..=*most).contains(least));
                launches.invocations = sizes.map_or(launches.invocations, |[least, most, _]| {
                    [least, most].map(|it| it.min(Launch::MOST_INVOCATIONS))
                });
                launches.most_groups = stated("amdgpu-max-num-workgroups")
                    .and_then(axes)
                    .map_or([u32::MAX; 3], |most| most.map(|it| it.wrapping_sub(1).saturating_add(1)));
                (launches.subgroups, launches.barriers_skip_ended) =
                    (wavefront_sizes(stated("target-cpu"), stated("target-features")), true);
            }
            Environment::Nvptx => {
                let most =
                    stated("nvvm.maxntid").and_then(axes).map(|most| most.into_iter().fold(1, u32::saturating_mul));
                launches.invocations[1] = most.unwrap_or(u32::MAX).clamp(1, Launch::MOST_INVOCATIONS);
                (launches.largest[2], launches.most_groups) = (64, [i32::MAX as u32, 65535, 65535]);
                (launches.subgroups, launches.barriers_skip_ended) = (32, true);
            }
            Environment::Dxil => {
                let sizes = stated("hlsl.wavesize").and_then(axes).or_else(|| dxil::wave_sizes(module, func));
                let sizes = sizes.filter(|[least, ..]| least.is_power_of_two() && (4..=128).contains(least));
                launches.subgroups = sizes
                    .map_or(0xfc, |[least, most, _]| (most.clamp(least, 128).next_power_of_two() * 2 - least) & 0xfc)
                    .max(4);
                launches.most_groups = [65535; 3];
            }
            _ => {
                let size = module
                    .attachment(notes, "intel_reqd_sub_group_size")
                    .and_then(|node| module.bits_of(*node.first()?));
                launches.subgroups = size
                    .filter(|size| size.is_power_of_two() && *size <= 128)
                    .map_or(launches.subgroups, |size| size as u32);
            }
        }
        launches
    }

    fn shader_launches(&mut self) -> Result<Launches> {
        use ExecutionModel::*;
        // A function outside a shader has no other invocations to meet.
        let Some(shader) = self.shader else { return Ok(Launches { workgroup: Some([1; 3]), ..Launches::default() }) };
        let Some(model) = ExecutionModel::from_u32(shader.stage) else {
            return unsupported(format!("stage {}", shader.stage));
        };
        self.claim(Obligation::Interface, Subject::Entry, format!("the {model:?} stage"));
        let mode = |mode| shader.modes(mode).next();
        let mut launches = Launches {
            open_reconvergence: mode(ExecutionMode::MaximallyReconvergesKHR).is_none(),
            ..Launches::default()
        };
        launches.square_quads = mode(ExecutionMode::DerivativeGroupQuadsKHR).is_some();
        let size = mode(ExecutionMode::SubgroupSize).and_then(|operands| operands.first()?.literal());
        launches.subgroups = size.filter(|size| size.is_power_of_two() && *size <= 128).unwrap_or(launches.subgroups);
        let sizes = match model {
            GLCompute | Kernel | TaskEXT | MeshEXT | TaskNV | MeshNV => workgroup_size_constant(self.module)
                .or(mode(ExecutionMode::LocalSize))
                .or(mode(ExecutionMode::LocalSizeId)),
            TessellationControl => {
                launches.most_groups = [1; 3];
                mode(ExecutionMode::OutputVertices)
            }
            _ => {
                return Ok(Launches {
                    stage: if model == Fragment { Stage::Fragment } else { Stage::Other },
                    ..launches
                });
            }
        };
        let mut workgroup = [1; 3];
        for (axis, &value) in workgroup.iter_mut().zip(sizes.unwrap_or(&[])) {
            let count = if let Value::Literal(count) = value { Some(count.into()) } else { self.folded(value) };
            let Some(count) = count else { return unsupported("a computed workgroup size") };
            *axis = count.try_into().unwrap_or(u32::MAX);
        }
        Ok(Launches {
            stage: Stage::Compute,
            workgroup: (sizes.is_some() || model != Kernel).then_some(workgroup),
            ..launches
        })
    }

    pub(super) fn uses(&mut self, uses: Uses) {
        self.code.program.launches.uses |= uses;
    }

    /// A 32-bit id, size or count.
    pub(super) fn dispatch_id(&mut self, id: Preset) -> Slot {
        let launches = self.code.program.launches;
        let stated = |axis: u8| launches.workgroup.map(|sizes| sizes[usize::from(axis) % 3]);
        let uses = match id {
            Preset::GroupSize(axis) if let Some(size) = stated(axis) => return self.code.constant(32, size.into()),
            Preset::LocalId(axis) if stated(axis) == Some(1) => return self.code.constant(32, 0),
            Preset::LocalId(axis) | Preset::GroupSize(axis) => Uses::local(axis),
            Preset::GroupId(axis) | Preset::GroupCount(axis) => Uses::group(axis),
            Preset::QuadCorner => Uses::QUADS,
            _ => Uses::SUBGROUPS,
        };
        self.uses(uses);
        let known = self.tables.ids.0.iter().find(|(other, _)| *other == id).map(|&(_, slot)| slot);
        known.unwrap_or_else(|| {
            let slot = self.code.preset(32, id);
            self.tables.ids.0.push((id, slot));
            slot
        })
    }

    /// `low` plus `high` times the workgroup's size along `axis`, as wide as `high`.
    pub(super) fn across_workgroups(&mut self, low: Slot, high: Slot, axis: u8) -> Slot {
        let size = self.dispatch_id(Preset::GroupSize(axis));
        let [low, size] = [low, size].map(|it| self.code.resize(false, it, self.code.width(high)));
        let scaled = self.code.binary(Binary::Mul, high, size);
        self.code.binary(Binary::Add, low, scaled)
    }

    /// The invocation's place in the whole dispatch, in `bits` bits.
    pub(super) fn global_id(&mut self, axis: u8, bits: u8) -> Slot {
        let (local, group) = (self.dispatch_id(Preset::LocalId(axis)), self.dispatch_id(Preset::GroupId(axis)));
        let group = self.code.resize(false, group, bits);
        self.across_workgroups(local, group, axis)
    }

    /// The invocations along one axis of the whole dispatch, in `bits` bits.
    pub(super) fn global_size(&mut self, axis: u8, bits: u8) -> Slot {
        let (groups, zero) = (self.dispatch_id(Preset::GroupCount(axis)), self.code.constant(bits, 0));
        let groups = self.code.resize(false, groups, bits);
        self.across_workgroups(zero, groups, axis)
    }

    /// The invocation's number in its workgroup.
    pub(super) fn local_index(&mut self) -> Slot {
        let [x, y, z] = [0, 1, 2].map(|axis| self.dispatch_id(Preset::LocalId(axis)));
        let row = self.across_workgroups(y, z, 1);
        self.across_workgroups(x, row, 0)
    }

    /// The invocations in a workgroup.
    pub(super) fn local_count(&mut self) -> Slot {
        let [x, y, z] = [0, 1, 2].map(|axis| self.dispatch_id(Preset::GroupSize(axis)));
        let area = self.code.binary(Binary::Mul, x, y);
        self.code.binary(Binary::Mul, area, z)
    }

    /// How many invocations a buffer should have an element for.
    pub(super) fn expected_invocations(&self) -> u64 {
        self.code.program.launches.usual().all_invocations().min(1 << 16)
    }
}
