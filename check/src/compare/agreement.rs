//! Whether one value of AFTER is among those that BEFORE allows in its place.

use passproof_interp::concrete::{Bounds, Datum, Enclosure, Outcome, Target};
use passproof_interp::primitive::{Format, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// Equal, or within what BEFORE really permits.
    Decided,
    /// Our model of one side says too little about it.
    Undecided,
    Different,
}

/// One scalar of `bits` bits on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Values {
    pub before: Datum,
    pub after: Datum,
    /// What a plain run of AFTER gives, if that is a fair witness: no permitted rewrite overflows on this input.
    pub plain: Option<Datum>,
    pub bits: u8,
    /// Whether a value that BEFORE leaves wholly open is `undef` as written, and not a result that we lost track of.
    pub is_open_by_right: bool,
    /// Whether BEFORE's value may come from a library function, whose model does not know where it is undefined.
    pub may_be_made_up: bool,
    /// Whether BEFORE may regroup arithmetic.
    pub may_regroup: bool,
}

/// The float that `place` describes, as the datum has it. `None` if that is open, or does not lie wholly in the datum.
fn span(datum: Datum, outcome: &Outcome, place: Bounds, bits: u8) -> Option<Enclosure> {
    let own = outcome.bounds(datum).find(|own| (own.position, own.bits) == (place.position, place.bits));
    own.map(|own| own.enclosure).or_else(|| {
        let (format, position) =
            (Format(place.bits), u8::try_from(place.position).ok().filter(|&position| position + place.bits <= bits)?);
        let [value, open] = [datum.bits, datum.unspecified].map(|all| (all >> position) as u64 & u64::mask(place.bits));
        (open == 0 || open == format.sign() && format.value(value) == 0.0)
            .then(|| Enclosure::point(format.value(value)))
    })
}

/// The doubles that have this high word.
fn doubles_from(word: Datum) -> Enclosure {
    let [first, last] = [0, u32::MAX].map(|low| f64::from_bits((word.bits as u64) << 32 | u64::from(low)));
    Enclosure::between(first.min(last), first.max(last))
}

fn covered(place: Bounds) -> u128 {
    u128::mask(place.bits) << place.position.max(0)
}

impl Values {
    pub fn agreement(self, [old, new]: [&Outcome; 2]) -> Agreement {
        let Values { before, after, bits, .. } = self;
        if before.poison || before.target == Some(Target::Local) {
            return Agreement::Decided;
        }
        if after.poison {
            // Regrouping may overflow where BEFORE does not, and so make poison of a flag that both have.
            let is_relaxed_zero = before.bits & !before.unspecified == 0 && before.unspecified.count_ones() == 1;
            let may_overflow = self.may_regroup && self.plain.is_none() && (before.bounds != [0; 2] || is_relaxed_zero);
            return if may_overflow || self.may_be_made_up { Agreement::Undecided } else { Agreement::Different };
        }
        let (mut worst, mut rest) = (Agreement::Decided, u128::mask(bits));
        for place in old.bounds(before) {
            let loose = if place.enclosure.is_tight() { Agreement::Decided } else { Agreement::Undecided };
            let outside = |span: Enclosure| !span.overlaps(place.enclosure);
            worst = worst.max(match span(after, new, place, bits) {
                Some(span) if outside(span) => Agreement::Different,
                Some(span) if !span.is_tight() => Agreement::Undecided,
                Some(_) => loose,
                None if place.bits > bits => {
                    worst = worst.max(loose);
                    continue;
                }
                None if self
                    .plain
                    .and_then(|plain| span(plain, &Outcome::default(), place, bits))
                    .is_some_and(outside) =>
                {
                    Agreement::Different
                }
                None => Agreement::Undecided,
            });
            rest &= !covered(place);
        }
        worst.max(self.agreement_of_bits(new, rest))
    }

    fn agreement_of_bits(self, new: &Outcome, all: u128) -> Agreement {
        let (Values { before, after, .. }, known) = (self, all & !self.before.unspecified);
        if all == 0 {
            return Agreement::Decided;
        }
        if known == 0 {
            return if self.is_open_by_right { Agreement::Decided } else { Agreement::Undecided };
        }
        // A widened boolean may hold more than its port has room for.
        let known = known | !u128::mask(self.bits) & !before.unspecified & !after.unspecified;
        let differs = |after: Datum| {
            (before.bits ^ after.bits) & known & !after.unspecified != 0
                || before.unspecified == 0 && !before.allows(after)
        };
        if differs(after) {
            return Agreement::Different;
        }
        if after.unspecified & known == 0 {
            return Agreement::Decided;
        }
        // AFTER's value is open where BEFORE's is not. Its latitude is no excuse, unless BEFORE is exact only by luck.
        let Some(place) = new.bounds(after).find(|&place| covered(place) & after.unspecified & known != 0) else {
            return match self.plain {
                Some(plain) if plain.poison || differs(plain) => Agreement::Different,
                Some(_) => Agreement::Decided,
                None => Agreement::Undecided,
            };
        };
        let value = span(Datum { bounds: [0; 2], ..before }, new, place, self.bits);
        let is_round = (before.bits >> place.position.max(0)) as u64
            & Format(place.bits).fraction() >> 13.min(Format(place.bits).fraction_bits() / 2)
            == 0;
        match value {
            _ if !differs(Datum { unspecified: after.unspecified & !covered(place), ..after }) => Agreement::Decided,
            Some(value) if !value.overlaps(place.enclosure) => Agreement::Different,
            _ if !place.enclosure.is_smooth => Agreement::Undecided,
            // A word with no open bit has no enclosure, although the rest of its double may have one.
            None if self.may_regroup && place.position < 0 && doubles_from(before).overlaps(place.enclosure) => {
                Agreement::Undecided
            }
            _ if is_round && self.may_regroup => {
                if place.enclosure.is_tight() {
                    Agreement::Decided
                } else {
                    Agreement::Undecided
                }
            }
            _ => Agreement::Different,
        }
    }
}
