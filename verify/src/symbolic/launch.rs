//! The launch, and the invocation's place in it, as variables within what BEFORE allows.

use passproof_interp::program::{Launch, Preset};

use super::Executor;
use crate::term::{Kind, Term};
use crate::world::Name;

const ID_WIDTH: u32 = 32;

impl Executor<'_> {
    /// A variable from `least` to `most`. It has no more bits than it needs, which lets terms fold by its range.
    fn ranged(&mut self, name: Name, least: u32, most: u32) -> Term {
        if least >= most {
            return self.world.terms.constant(ID_WIDTH, least.into());
        }
        let variable = self.world.variable(name, u32::BITS - most.leading_zeros());
        let terms = &mut self.world.terms;
        let value = terms.resize(variable, ID_WIDTH);
        let [least, most] = [least, most].map(|bound| terms.constant(ID_WIDTH, bound.into()));
        let within = [terms.ule(least, value), terms.ule(value, most)];
        self.world.assumptions.extend(within.into_iter().filter(|&holds| holds != Term::TRUE));
        value
    }

    /// An id that counts up to `count`, which is at most `most`.
    fn below(&mut self, name: Name, count: Term, most: u32) -> Term {
        if let Some(count) = self.world.terms.value(count) {
            let (id, count) = (self.world.variable(name, ID_WIDTH), self.world.terms.constant(ID_WIDTH, count));
            return self.world.terms.divide(Kind::URem, id, count);
        }
        let id = self.ranged(name, 0, most - 1);
        let is_below = self.world.terms.ult(id, count);
        self.world.assume(is_below);
        id
    }

    fn group_size(&mut self, axis: u8) -> (Term, u32) {
        let (launches, index) = (self.plan.interface.launches, usize::from(axis));
        let (least, most) = launches
            .workgroup
            .map_or((1, launches.largest[index].min(launches.invocations[1])), |sizes| (sizes[index], sizes[index]));
        (self.ranged(Name::GroupSize(axis), least, most), most)
    }

    fn group_count(&mut self, axis: u8) -> (Term, u32) {
        let (launches, index) = (self.plan.interface.launches, usize::from(axis));
        let (least, most) =
            launches.groups.map_or((1, launches.most_groups[index]), |counts| (counts[index], counts[index]));
        (self.ranged(Name::GroupCount(axis), least, most), most)
    }

    fn subgroup_size(&mut self) -> (Term, u32) {
        let sizes: Vec<u32> = self.plan.interface.launches.subgroup_sizes().collect();
        let most = sizes.last().copied().unwrap_or(1);
        let size = self.ranged(Name::SubgroupSize, sizes.first().copied().unwrap_or(1), most);
        let choices: Vec<Term> =
            sizes.iter().map(|&choice| self.world.terms.eq_constant(size, choice.into())).collect();
        let is_among = self.world.terms.any(choices);
        self.world.assume(is_among);
        (size, most)
    }

    /// `None` if the preset is no part of the launch.
    pub(super) fn launch_value(&mut self, preset: Preset) -> Option<Term> {
        let (name, (count, most)) = match preset {
            Preset::GroupSize(axis) => return Some(self.group_size(axis).0),
            Preset::GroupCount(axis) => return Some(self.group_count(axis).0),
            Preset::SubgroupSize => return Some(self.subgroup_size().0),
            Preset::SubgroupId => return Some(self.ranged(Name::SubgroupId, 0, Launch::MOST_INVOCATIONS - 1)),
            Preset::QuadCorner => return Some(self.ranged(Name::QuadCorner, 0, 3)),
            Preset::LocalId(axis) => (Name::LocalId(axis), self.group_size(axis)),
            Preset::GroupId(axis) => (Name::GroupId(axis), self.group_count(axis)),
            Preset::SubgroupLane => (Name::SubgroupLane, self.subgroup_size()),
            _ => return None,
        };
        Some(self.below(name, count, most))
    }
}
