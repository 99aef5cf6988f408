//! Which adversaries are worth running as AFTER: those that take a freedom which it seems to have gained.

use passproof_interp::primitive::{Conversion, FloatFn};
use passproof_interp::program::{Latitude, Obligation, Program, Stage, Step};
use passproof_interp::{Discrepancy, Pair, Role, UNIFORM_INDEX};
use passproof_ir::Environment;

use super::Reason;

/// For each freedom, how many float steps have it, and how many there are in all.
fn census(program: &Program) -> ([u32; 16], u32) {
    let (mut having, mut all, mut last) = ([0; 16], 0, (Latitude::empty(), 0));
    let mut flush = |(latitude, count): (Latitude, u32)| {
        (0..16).for_each(|bit| having[bit] += count * u32::from(latitude.bits() >> bit & 1))
    };
    for step in &program.steps {
        if let Step::Float { latitude, .. } = *step {
            // Neighbouring steps mostly have one latitude.
            if latitude != last.0 {
                flush(std::mem::replace(&mut last, (latitude, 0)));
            }
            (last.1, all) = (last.1 + 1, all + 1);
        }
    }
    flush(last);
    (having, all)
}

/// The freedoms that more of AFTER's operations have, while fewer lack them or BEFORE has them nowhere.
fn gained(pair: &Pair) -> Latitude {
    let ((old, old_count), (new, new_count)) = (census(&pair.before), census(&pair.after));
    let is_gained = |&bit: &usize| {
        let fewer_lack_it = bit != ROUNDING && new_count - new[bit] < old_count - old[bit];
        new[bit] > old[bit] && (old[bit] == 0 || fewer_lack_it || bit == HALF)
    };
    (0..16).filter(is_gained).map(|bit| Latitude::from_bits_retain(1 << bit)).collect::<Latitude>().freedoms()
        - Latitude::LIBRARY
}

/// A move has no step until it is marked as relaxed, so that may be gained although no step loses its precision.
const HALF: usize = Latitude::HALF_PRECISION.bits().trailing_zeros() as usize;

/// A shader rounds in one direction throughout, so no single step gains that freedom.
const ROUNDING: usize = Latitude::ROUNDING.bits().trailing_zeros() as usize;

/// A freedom to rewrite that only AFTER gives. It reaches the arithmetic of callers, so it is wrong even if no input shows that.
pub(super) fn new_freedom(pair: &Pair) -> Option<Discrepancy> {
    let names =
        [(Latitude::REGROUP, "regrouping"), (Latitude::CONTRACT, "contraction"), (Latitude::RECIPROCAL, "reciprocals")];
    let has_callers = !expands_division(pair)
        && pair.interface.launches.stage == Stage::Function
        && pair.before.rules.fast_math_poisons
        && !pair.before.rules.relaxed_floats;
    let new = has_callers.then(|| pair.after.latitude() & Latitude::REWRITES).filter(|new| !new.is_empty())?;
    let old = Some(pair.before.latitude()).filter(|old| !old.contains(Latitude::REGROUP))?;
    let (_, name) = names.into_iter().find(|&(freedom, _)| (new - old).contains(freedom))?;
    Some(Discrepancy::dropped(Obligation::Demand, format!("no {name}"), "its float arithmetic"))
}

/// Whether AFTER divides integers by way of floats, as GPUs do. Such code is written for the exact error of one target's
/// reciprocal, so its flags say nothing of what it may compute.
fn expands_division(pair: &Pair) -> bool {
    let has_more = |is_counted: fn(&Step) -> bool| {
        let [before, after] =
            [&pair.before, &pair.after].map(|program| program.steps.iter().filter(|step| is_counted(step)).count());
        after > before
    };
    matches!(pair.before.rules.environment, Environment::Amdgpu | Environment::Nvptx)
        && has_more(
            |step| matches!(step, Step::Float { op: FloatFn::Div, latitude, .. } if latitude.contains(Latitude::APPROXIMATE)),
        )
        && has_more(|step| matches!(step, Step::Convert { conversion: Conversion::FloatToInt { .. }, .. }))
}

pub(super) fn adversaries(pair: &Pair, doubt: Option<&Reason>) -> impl Iterator<Item = Role> + use<> {
    let mut freedoms = if expands_division(pair) { Latitude::empty() } else { gained(pair) };
    // Two formats spell the other freedoms too differently to be counted.
    if pair.before.rules.has_poison != pair.after.rules.has_poison {
        freedoms &= Latitude::REWRITES;
    }
    // If BEFORE has such an index too, an input may already break its promise.
    let is_before_clean =
        || !pair.before.opaques.iter().any(|opaque| pair.interface.names[opaque.operation as usize] == UNIFORM_INDEX);
    let has_lost_mark = matches!(doubt, Some(Reason::Discrepancy(discrepancy)) if discrepancy.text == UNIFORM_INDEX)
        && is_before_clean();
    (!freedoms.is_empty())
        .then_some(Role::FloatAdversary(freedoms))
        .into_iter()
        .chain(has_lost_mark.then_some(Role::IndexAdversary))
}
