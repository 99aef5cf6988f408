//! How far the floats of a program, or of its inputs, may stray from those of a plain run.

use passproof_interp::Pair;
use passproof_interp::concrete::{Inputs, SMALL_LIMIT, SMALL_STEPS, lanes_of};
use passproof_interp::interface::Class;
use passproof_interp::primitive::{FloatFn, Format};
use passproof_interp::program::{AccessKind, Latitude, ObjectFact, Preset, Program, Slot, Step};
use passproof_ir::AtomicOp;
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether the program's results may differ from those of one plain run in more than `undef` and NaN payloads.
pub(super) fn has_latitude(program: &Program) -> bool {
    program.steps.iter().any(|step| match *step {
        Step::Float { latitude, .. } | Step::Convert { latitude, .. } => !latitude.freedoms().is_empty(),
        Step::Unordered { .. } | Step::Fact { fact: ObjectFact::Address | ObjectFact::Exposed, .. } => true,
        _ => false,
    })
}

/// Whether all that may be regrouped is what the invocations of a wave add to one place in memory.
pub(super) fn only_atomics_regroup(program: &Program) -> bool {
    program.steps.windows(2).all(|steps| match *steps {
        [Step::Float { latitude, .. } | Step::Convert { latitude, .. }, next]
            if latitude.intersects(Latitude::REWRITES) =>
        {
            matches!(next, Step::Store(access)
                if matches!(program.accesses[access as usize].kind, AccessKind::Atomic(op) if op != AtomicOp::Exchange))
        }
        _ => true,
    })
}

/// Each constant that may be a float, with its format and its size.
fn constants(program: &Program) -> impl Iterator<Item = (Slot, Format, f64)> {
    let constant = |&(slot, preset): &(Slot, Preset)| match (preset, program.width(slot)) {
        (Preset::Bits(bits), width @ (16 | 32 | 64)) => {
            Some((slot, Format(width), Format(width).value(bits as u64).abs()))
        }
        _ => None,
    };
    program.presets.iter().filter_map(constant).filter(|(.., size)| size.is_normal())
}

/// Each step of plain arithmetic, with its latitude, its format and the sizes of its constant operands.
fn arithmetic(program: &Program) -> impl Iterator<Item = (Latitude, Format, Vec<f64>)> {
    use FloatFn::{Add, Div, Fma, Mul, Sub};
    let sizes: FxHashMap<Slot, f64> = constants(program).map(|(slot, _, size)| (slot, size)).collect();
    program.steps.iter().filter_map(move |step| {
        let Step::Float { op: Add | Sub | Mul | Div | Fma, latitude, bits, a, b, c, .. } = *step else { return None };
        Some((latitude, Format(bits), [a, b, c].into_iter().filter_map(|slot| sizes.get(&slot).copied()).collect()))
    })
}

/// Whether a permitted rewrite may overflow although the input is moderate: it has an extreme constant, or is one of halves. A
/// constant that comes to BEFORE's arithmetic through a call or memory shows as an operand in AFTER.
pub(super) fn may_overflow_anyway(pair: &Pair) -> bool {
    let is_extreme = |(_, format, constants): (Latitude, Format, Vec<f64>)| {
        let limit = format.greatest().cbrt();
        format != Format(16) && constants.iter().any(|size| !(1.0 / limit..=limit).contains(size))
    };
    let rewritable = || arithmetic(&pair.before).filter(|(latitude, ..)| latitude.intersects(Latitude::REWRITES));
    rewritable().any(|(_, format, _)| format == Format(16))
        || rewritable().next().is_some() && arithmetic(&pair.before).chain(arithmetic(&pair.after)).any(is_extreme)
}

/// Whether folding may round the low bits of a constant away, as `(x - 1.5) + 1e-8` becomes `x - 1.5`. Both sides then seem to
/// compute exactly when `x` is 1.5, and disagree. The constant may come through a call or memory.
pub(super) fn may_absorb_constant(program: &Program) -> bool {
    let steps = Vec::from_iter(arithmetic(program).filter(|(latitude, ..)| latitude.contains(Latitude::REGROUP)));
    let largest = steps.iter().flat_map(|(.., constants)| constants).fold(1.0, |largest: f64, &size| largest.max(size));
    let operands: FxHashSet<u64> = steps.iter().flat_map(|(.., constants)| constants).map(|it| it.to_bits()).collect();
    let epsilon = |width: Format| {
        let relaxed = steps.iter().filter(|&&(_, format, _)| format == width);
        let narrowest =
            |latitude: &Latitude| if latitude.contains(Latitude::HALF_PRECISION) { Format(16) } else { width };
        relaxed.map(|(latitude, ..)| narrowest(latitude).epsilon()).fold(0.0, f64::max)
    };
    let reaches = [16, 32, 64].map(|width| (largest * largest).min(SMALL_LIMIT) * epsilon(Format(width)));
    constants(program).any(|(_, format, size)| {
        // The bits of a small integer are those of a denormal.
        let is_float = size >= format.least_normal() || operands.contains(&size.to_bits());
        let low_bits = (size - (size * SMALL_STEPS).round() / SMALL_STEPS).abs();
        is_float && low_bits > 0.0 && low_bits <= reaches[usize::from(format.0 / 32)]
    })
}

/// The lanes in which no float of the input is special, huge or tiny.
pub(super) fn moderate_lanes(pair: &Pair, inputs: &Inputs, mut lanes: u64) -> u64 {
    let interface = &pair.interface;
    for leaf in interface
        .ids()
        .filter(|port| inputs.sizes[port.index()].is_some())
        .flat_map(|port| inputs.leaves(interface, port))
    {
        let shape = interface.leaves[leaf];
        if shape.class == Class::Float && matches!(shape.bits, 16 | 32 | 64) {
            let is_extreme = |&lane: &usize| {
                let size = Format(shape.bits).value(inputs.values.row(leaf)[lane]).abs();
                size != 0.0 && !(1.0 / 4096.0..=4096.0).contains(&size)
            };
            lanes = lanes_of(lanes).filter(is_extreme).fold(lanes, |lanes, lane| lanes & !(1 << lane));
        }
    }
    lanes
}
