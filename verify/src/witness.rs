//! Turns a model into an input for the interpreter.

use passproof_interp::concrete::{Datum, Inputs, Target};
use passproof_interp::interface::{Class, Interface, Key, Leaf, PortId};
use passproof_interp::program::{ObjectFact, Step, Ub};
use passproof_ir::low_bits;
use rustc_hash::FxHashMap;

use crate::attempt::Attempt;
use crate::term::{Field, Model, Point, Term};
use crate::verdict::Concern;
use crate::world::Name;

/// The most workgroups along an axis that an input has.
const MAX_GROUPS: u128 = 4;
/// How far into its object a pointer argument points, at most.
const MAX_OFFSET: u128 = 64;

/// A model by the names of its variables and functions.
struct Named {
    values: FxHashMap<(Name, [u128; 3]), u128>,
    /// The width of the parts in which logs were read.
    grain: u32,
}

impl Named {
    fn at(&self, name: Name, operands: [u128; 3]) -> u128 {
        self.values.get(&(name, operands)).copied().unwrap_or(0)
    }

    fn get(&self, name: Name) -> Option<u128> {
        self.values.get(&(name, [0; 3])).copied()
    }

    /// A field of a leaf, from its own variable or from what lies beneath the logs.
    fn field(&self, port: PortId, object: Option<usize>, (leaf, index): (&Leaf, u32), field: Field) -> u128 {
        let beneath = || {
            let (log, object, grain) = (self.get(Name::FirstLog)?, object? as u128, u64::from(self.grain));
            let positions =
                (leaf.bit_offset / grain * grain..leaf.bit_offset + u64::from(leaf.bits)).step_by(grain as usize);
            Some(positions.fold(0, |all, position| {
                let part = self.at(Name::Beneath(field), [log, object, position.into()]);
                let (below, above) =
                    (leaf.bit_offset.saturating_sub(position), position.saturating_sub(leaf.bit_offset));
                all | if field == Field::Bits { part >> below << above } else { part }
            }))
        };
        low_bits(self.get(Name::Leaf(port, index, field)).or_else(beneath).unwrap_or(0), leaf.bits.into())
    }
}

pub fn of(attempt: &Attempt, model: &Model) -> Inputs {
    let (plan, program) = (&attempt.problem.plan, attempt.problem.before.program);
    let values = model
        .points()
        .filter_map(|((kind, _, operands), value)| Some(((attempt.world.name_of(kind)?, operands), value)));
    let (named, interface) = (Named { values: values.collect(), grain: attempt.grain() }, plan.interface);
    let pointer = |object: u128, offset: u128| match program.objects.get(object as usize).and_then(|object| object.port)
    {
        Some(port) => Datum::pointer(Target::Port(port), offset as u64),
        None => Datum::pointer(Target::Null, 0),
    };
    let mut inputs = Inputs::default();
    inputs.reset(interface, 1);
    let (launch, launches) = (&mut inputs.launch, &interface.launches);
    for axis in (0..3).filter(|_| launches.has_workgroups()) {
        let count = |count, id, otherwise: u32| {
            named.get(count).unwrap_or(otherwise.into()).max(named.get(id).map_or(1, |id| id + 1))
        };
        let index = usize::from(axis);
        launch.groups[index] =
            count(Name::GroupCount(axis), Name::GroupId(axis), launch.groups[index]).min(MAX_GROUPS) as u32;
        if launches.workgroup.is_none() {
            launch.workgroup[index] = count(Name::GroupSize(axis), Name::LocalId(axis), 1) as u32;
        }
    }
    launch.workgroup[0] = launch.workgroup[0].max(
        launches
            .workgroup
            .map_or(launches.invocations[0].div_ceil((launch.workgroup[1] * launch.workgroup[2]).max(1)), |_| 1),
    );
    launch.subgroup = named.get(Name::SubgroupSize).map_or(launch.subgroup, |size| size as u32);
    for port in interface.ids().filter(|&port| interface[port].is_input()) {
        let (data, object) = (&interface[port], program.object_of(port));
        let size = named.get(Name::Size(port)).map_or(data.size, |size| size.min(data.size.into()) as u64);
        let size = data
            .image
            .filter(|image| image.dim != passproof_interp::image::Dim::Buffer)
            .map_or(size, |image| image.usual_shape().bytes());
        inputs.sizes[port.index()] = Some(size);
        for (position, (leaf, index)) in
            interface.leaves(port).iter().zip((0..data.copy_for(0).len() as u32).cycle()).enumerate()
        {
            let [bits, poison] =
                [Field::Bits, Field::Poison].map(|field| named.field(port, object, (leaf, index), field));
            let datum = match leaf.class {
                _ if poison != 0 => Datum::POISON,
                _ if named.get(Name::LeafIsUndef(port, index)) == Some(1) => {
                    Datum { unspecified: low_bits(u128::MAX, leaf.bits.into()), ..Datum::UNDEF }
                }
                Class::Pointer(_) if data.key.is_memory() => {
                    let object = if bits == 0 { 0 } else { named.at(Name::ObjectAt, [bits, 0, 0]) };
                    pointer(object, named.at(Name::OffsetAt, [bits, 0, 0]))
                }
                Class::Pointer(_) => {
                    let targets = plan.argument_targets(program, port, index);
                    let chosen = named.get(Name::Target(port, index)).unwrap_or(0);
                    pointer(
                        (*targets.get(chosen as usize).unwrap_or(&targets[0])).into(),
                        named.get(Name::Offset(port, index)).unwrap_or(0),
                    )
                }
                _ => Datum::of(bits),
            };
            inputs.values.set(data.leaves.start as usize + position, 0, datum);
        }
    }
    inputs
}

/// Whether two pointer arguments, or one and a global, share an object.
pub fn aliases(attempt: &Attempt, model: &Model) -> bool {
    let (plan, program) = (&attempt.problem.plan, attempt.problem.before.program);
    model.points().any(|((kind, ..), chosen)| match attempt.world.name_of(kind) {
        Some(Name::Target(port, leaf)) => {
            chosen > 0
                && plan.argument_targets(program, port, leaf).get(chosen as usize).is_some_and(|&object| object != 0)
        }
        _ => false,
    })
}

/// Whether the input is one that the interpreter can hold, as far as it occurs in `formula`.
pub fn ordinary(attempt: &mut Attempt, formula: Term) -> Term {
    let (interface, world): (&Interface, _) = (attempt.problem.plan.interface, &mut attempt.world);
    let mut all = Term::TRUE;
    for term in world.terms.cone(&[formula]) {
        let most: u128 = match world.name(term) {
            Some(Name::Size(port)) => interface[port].size.into(),
            Some(Name::Offset(..) | Name::OffsetAt) => MAX_OFFSET,
            Some(Name::GroupCount(_)) => MAX_GROUPS,
            Some(Name::GroupId(_)) => MAX_GROUPS - 1,
            Some(Name::Target(..)) if attempt.problem.must_not_alias => 0,
            Some(Name::IsConstant(_) | Name::ForeignSize) => 0,
            _ => continue,
        };
        let most = world.terms.constant_like(term, most);
        let fits = world.terms.ule(term, most);
        all = world.terms.and(all, fits);
    }
    all
}

/// Whether the input holds all that the model rests on, leaving aside what a program chooses and where globals lie.
pub fn says_all(attempt: &Attempt, model: &Model, concern: &Concern) -> bool {
    let plan = &attempt.problem.plan;
    // An address that an offset makes wrap around is no input either.
    let is_far = |((kind, ..), value): (Point, u128)| {
        matches!(attempt.world.name_of(kind), Some(Name::Offset(..))) && value > MAX_OFFSET
    };
    let has_far_offset = model.points().any(is_far);
    let is_hidden = |((kind, _, [identity, ..]), _): (Point, u128)| {
        attempt.world.name_of(kind) == Some(Name::Address)
            && (identity >= plan.common_objects as u128 || has_far_offset)
    };
    // How the addresses of one object in two spaces relate is not modelled.
    let programs = [attempt.problem.before.program, attempt.problem.after.program];
    let mut widths = programs.iter().flat_map(|program| {
        program.scalars.iter().filter(|scalar| scalar.object.is_some()).map(|pointer| program.width(pointer.bits))
    });
    let has_two_widths = widths.next().is_some_and(|first| widths.any(|width| width != first));
    let has_pointer_bytes = programs.iter().any(|program| !program.bulks.is_empty() || program.pointers_in_memory);
    let rests_on_callee = |((kind, ..), _): (Point, u128)| {
        matches!(
            attempt.world.name_of(kind),
            Some(
                Name::Result(u32::MAX, ..)
                    | Name::ClobberedLog
                    | Name::ClobberedCell(..)
                    | Name::FreedAt
                    | Name::Alignment(_)
            )
        )
    };

    let is_shown = match concern {
        Concern::Undefined(Ub::ReadOnly | Ub::Race) => false,
        // A frozen pointer may point into any object, which the choices do not cover.
        Concern::Port(Key::Result) => !programs.iter().any(|program| {
            program.result.of(&program.scalars).iter().any(|scalar| scalar.object.is_some())
                && program
                    .steps
                    .iter()
                    .any(|step| matches!(step, Step::Freeze { .. } | Step::Fact { fact: ObjectFact::Address, .. }))
        }),
        Concern::Undefined(_) => true,
        // An input cannot say that the bytes of a number are also those of a pointer.
        Concern::Port(_) | Concern::Memory => !has_pointer_bytes,
        // What a callee sees of memory is compared more strictly than it can tell.
        Concern::Trace => !programs.iter().any(|program| program.has_memory()),
        Concern::Marks | Concern::Operands | Concern::Loops | Concern::Unmodelled => false,
    };
    is_shown && !has_two_widths && !model.points().any(is_hidden) && !model.points().any(rests_on_callee)
}
