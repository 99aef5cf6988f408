//! How many invocations run, and what a program says about that.

/// How a program is started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// By a caller that we do not see, in any invocation.
    #[default]
    Function,
    /// As the workgroups of a dispatch: a kernel, or a compute, task, mesh or tessellation control shader.
    Compute,
    Fragment,
    /// Once for each vertex, primitive or ray.
    Other,
}

bitflags::bitflags! {
    /// The parts of a launch that a program can tell.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Uses: u16 {
        /// The next two bits are for the other axes.
        const LOCAL_X = 1;
        const GROUP_X = 1 << 3;
        const IDS = 0x3f;
        const SUBGROUPS = 1 << 6;
        const QUADS = 1 << 7;
        const BARRIERS = 1 << 8;
        /// Atomics, or descriptors that may differ between invocations: what shows only in company.
        const COMPANY = 1 << 9;
    }
}

impl Uses {
    pub fn local(axis: u8) -> Uses {
        Uses::from_bits_retain(Uses::LOCAL_X.bits() << axis)
    }

    pub fn group(axis: u8) -> Uses {
        Uses::from_bits_retain(Uses::GROUP_X.bits() << axis)
    }
}

/// The parts of a launch that a user has chosen, or that an input names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LaunchChoice {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup: Option<[u32; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<[u32; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subgroup: Option<u32>,
}

impl LaunchChoice {
    /// The largest workgroup that can be chosen.
    pub const MOST_INVOCATIONS: u32 = Launch::MOST_INVOCATIONS;
    /// `launch` with the parts that are chosen.
    pub fn over(self, launch: Launch) -> Launch {
        let (workgroup, groups) = (self.workgroup.unwrap_or(launch.workgroup), self.groups.unwrap_or(launch.groups));
        Launch { workgroup, groups, subgroup: self.subgroup.unwrap_or(launch.subgroup), ..launch }
    }
}

/// The launches that a program allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launches {
    pub stage: Stage,
    pub uses: Uses,
    /// The size of a workgroup, if the program states it.
    pub workgroup: Option<[u32; 3]>,
    /// The fewest and the most invocations in a workgroup.
    pub invocations: [u32; 2],
    /// The most invocations along each axis.
    pub largest: [u32; 3],
    pub most_groups: [u32; 3],
    /// The number of workgroups, if the user has chosen it.
    pub groups: Option<[u32; 3]>,
    /// The sum of the sizes that a subgroup may have, each a power of two.
    pub subgroups: u32,
    /// Whether the language leaves open when invocations that left a loop in different rounds meet again.
    pub open_reconvergence: bool,
    /// Whether a barrier goes on without the invocations that have ended, as it does in hardware.
    pub barriers_skip_ended: bool,
    /// Whether a quad of a workgroup is a square of two by two, and not four in a row.
    pub square_quads: bool,
}

impl Default for Launches {
    fn default() -> Launches {
        Launches {
            stage: Stage::Function,
            uses: Uses::empty(),
            workgroup: None,
            invocations: [1, Launch::MOST_INVOCATIONS],
            largest: [Launch::MOST_INVOCATIONS; 3],
            most_groups: [u32::MAX; 3],
            groups: None,
            subgroups: 0xff,
            open_reconvergence: true,
            barriers_skip_ended: false,
            square_quads: false,
        }
    }
}

impl Launches {
    /// Whether the number of invocations is a choice of whoever launches it, or of the module.
    pub fn has_workgroups(&self) -> bool {
        self.stage == Stage::Compute || self.stage == Stage::Function && !(self.uses - Uses::COMPANY).is_empty()
    }

    /// Whether more than one invocation may run.
    pub fn is_parallel(&self) -> bool {
        self.has_workgroups() || self.copies() > 1
    }

    /// For how many invocations the arguments, stage variables and results are kept apart.
    pub fn copies(&self) -> u32 {
        match self.stage {
            Stage::Compute => 1,
            Stage::Function if !self.uses.contains(Uses::SUBGROUPS) => 1,
            // Two quads, so that a subgroup can hold two primitives.
            _ if self.uses.intersects(Uses::SUBGROUPS | Uses::COMPANY) => 8,
            _ if self.uses.contains(Uses::QUADS) => 4,
            _ => 1,
        }
    }

    /// A launch of one vertex or fragment, if the others meet it only in memory. What atomic operations return is then certain.
    pub fn lone(&self) -> Option<Launch> {
        let may_be_alone =
            !self.has_workgroups() && self.copies() > 1 && !self.uses.intersects(Uses::SUBGROUPS | Uses::QUADS);
        may_be_alone.then(|| Launch { workgroup: [1; 3], ..self.usual() })
    }

    /// The sizes that a subgroup may have, from the smallest.
    pub fn subgroup_sizes(&self) -> impl Iterator<Item = u32> + use<> {
        let needs_quads = self.uses.contains(Uses::QUADS) || self.stage == Stage::Fragment;
        let sizes = if needs_quads && self.subgroups > 3 { self.subgroups & !3 } else { self.subgroups };
        (0..8).map(|power| 1 << power).filter(move |size| sizes & size != 0)
    }

    pub fn allows(&self, launch: &Launch) -> bool {
        let [least, most] = self.invocations;
        let within = |sizes: [u32; 3], most: [u32; 3]| (0..3).all(|axis| (1..=most[axis]).contains(&sizes[axis]));
        let fits = within(launch.workgroup, self.largest) && (least..=most).contains(&launch.invocations());
        self.workgroup.map_or(fits, |stated| stated == launch.workgroup)
            && self.groups.is_none_or(|groups| groups == launch.groups)
            && within(launch.groups, self.most_groups)
            && self.subgroup_sizes().any(|size| size == launch.subgroup)
    }

    /// The launch of an input that names none.
    pub fn usual(&self) -> Launch {
        let [least, most] = self.invocations;
        let wanted = if self.uses.intersects(Uses::IDS | Uses::BARRIERS | Uses::SUBGROUPS) { 4 } else { 1 };
        let workgroup = match self.workgroup {
            _ if !self.has_workgroups() => [self.copies(), 1, 1],
            Some(stated) => stated,
            None => [wanted.min(self.largest[0]).min(most).max(least), 1, 1],
        };
        let subgroup = self.subgroup_sizes().min_by_key(|size| size.abs_diff(32)).unwrap_or(32);
        Launch { workgroup, groups: self.groups.unwrap_or([1; 3]), subgroup, reconverges_late: false }
    }
}

/// One launch. It is part of an input, and the same for both programs. Subgroups are runs of consecutive invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub workgroup: [u32; 3],
    pub groups: [u32; 3],
    pub subgroup: u32,
    /// Where it is [open](Launches::open_reconvergence), whether invocations stay apart until the merge block of the
    /// loop that they left.
    pub reconverges_late: bool,
}

impl Default for Launch {
    fn default() -> Launch {
        Launches::default().usual()
    }
}

impl Launch {
    /// The largest workgroup that Vulkan's, Direct3D's, AMD's and NVIDIA's implementations allow.
    pub const MOST_INVOCATIONS: u32 = 1024;
    /// The most workgroups that the interpreter runs.
    pub const MOST_GROUPS: u32 = 4096;

    /// In one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup.into_iter().fold(1, u32::saturating_mul)
    }

    pub fn group_count(&self) -> u32 {
        self.groups.into_iter().fold(1, u32::saturating_mul)
    }

    /// In all workgroups.
    pub fn all_invocations(&self) -> u64 {
        u64::from(self.invocations()) * u64::from(self.group_count())
    }
}
