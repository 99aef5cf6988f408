//! Both programs run under one launch, which is any that BEFORE allows.

use passproof_ir::{Dialect, Environment};
use spirv::MemoryModel;

use super::{Discrepancy, Linker, changed};
use crate::lower::{Result, Unsupported};
use crate::program::{AccessKind, Obligation, Semantics, Stage, Step, SyncScope, Uses};

impl Linker<'_> {
    /// Before Vulkan's memory model no access had to say that it is shared within its workgroup, and no fence that it publishes.
    pub(super) fn link_memory_models(&mut self) {
        let [before, after] = self
            .modules
            .map(|module| module.dialect == Dialect::Spirv && module.shader.memory_model == MemoryModel::Vulkan as u32);
        if after && !before {
            let program = &mut self.pair.after;
            let plain = program.accesses.iter_mut().filter(|access| access.kind == AccessKind::Plain);
            plain.for_each(|access| access.scope = access.scope.max(SyncScope::Workgroup));
            for step in &mut program.steps {
                if let Step::Fence { fence, .. } = step {
                    fence.semantics |= Semantics::PUBLISH;
                }
            }
        }
    }
    pub(super) fn link_launches(&mut self) -> Result<()> {
        let (mut ours, theirs) = (self.pair.interface.launches, self.theirs.launches);
        if let Some((before, after)) = ours.workgroup.zip(theirs.workgroup).filter(|(before, after)| before != after) {
            let text = |[x, y, z]: [u32; 3]| format!("{x}×{y}×{z}");
            return changed("the size of the workgroup", text(before), text(after));
        }
        let is_one_format = self.modules[0].dialect == self.modules[1].dialect;
        if !is_one_format && (ours.stage, theirs.stage) == (Stage::Function, Stage::Compute) {
            return Err(Unsupported::Interface("a function with no size of workgroup has become a shader".to_owned()));
        }
        ours.uses |= theirs.uses;
        if (ours.stage, theirs.stage) == (Stage::Function, Stage::Fragment) {
            ours.stage = Stage::Fragment;
        }
        if self.pair.before.rules.environment == Environment::Amdgpu && ours.subgroups & theirs.subgroups != 0 {
            // `opt` writes the processor of its command line into the module, and so only tells what held all along.
            ours.subgroups &= theirs.subgroups;
        }
        let most = |sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul);
        let [least, greatest] = ours.workgroup.map_or(ours.invocations, |sizes| [most(sizes); 2]);
        let narrowed = [
            (ours.workgroup.is_none() && theirs.workgroup.is_some(), "a size of the workgroup"),
            (least < theirs.invocations[0] || greatest > theirs.invocations[1], "a bound on the workgroup"),
            (
                (0..3).any(|axis| theirs.most_groups[axis] < ours.most_groups[axis]),
                "a bound on the number of workgroups",
            ),
            (ours.subgroups & !theirs.subgroups != 0, "a size of the subgroup"),
        ];
        // Each format has defaults of its own, which are no promises.
        if let Some(&(_, text)) = narrowed.iter().find(|(holds, _)| *holds && is_one_format) {
            self.note(Discrepancy::added(Obligation::Promise, text, "the entry"));
        }
        // Invocations meet no earlier in AFTER than BEFORE's rules let them, unless it has lost a demand for that.
        if !ours.uses.intersects(Uses::SUBGROUPS | Uses::QUADS) {
            self.pair.after.launches.open_reconvergence = ours.open_reconvergence;
        }
        self.pair.interface.launches = ours;
        Ok(())
    }
}
