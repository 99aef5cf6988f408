//! One name for all failures with one cause.
//!
//! What a reduced module still has, its fault needs. But one fault shows through many operations and many messages, so
//! the signature names the rarest things in the module, and leaves out what merely uses their results.

use passproof_interp::program::Fault;
use passproof_ir::{Problem, validate};

use super::contents::*;
use crate::Verdict;
use crate::compare::Counterexample;
use crate::failure::Failure;
use crate::judge::{ILL_TYPED, NOT_DOMINATED, UNDEFINED_NAME};
use crate::subject::is_stack_trace;

/// The families of operations that take a value along some path other than arithmetic, the rarest first.
const ROUTES: [&str; 7] = ["addrspacecast", "atomic", "bulk memory", "masked access", DYNAMIC, "call", "lane access"];

const CARRIERS: [&str; 5] = ["add", "fadd", "icmp", "select", "sub"];

/// The signature of a failure that is reduced as far as it goes.
pub fn signature(failure: &Failure) -> String {
    let (contains, mut plain) = (Contains::of(&failure.before.module), failure.clone());
    let gist = &failure.fault.kind;
    let (general, words) = match failure.fault.verdict {
        Verdict::Differs => contains.for_difference(failure),
        Verdict::Invalid => contains.for_invalid(failure),
        Verdict::Contract => (None, contains.for_breach(gist)),
        _ => contains.for_crash(&failure.fault),
    };
    plain.fault.kind = general.unwrap_or_else(|| gist.clone());
    match Vec::from_iter(words).join(", ") {
        words if words.is_empty() => plain.symptom(),
        words => format!("{} [{words}]", plain.symptom()),
    }
}

/// A gist that covers all the ways in which the fault can show, if the failure's own does not, and the words to add.
type Description = (Option<String>, Words);

impl Contains {
    fn for_difference(self, failure: &Failure) -> Description {
        let gist = failure.fault.kind.as_str();
        if let Some(word) = first_of(&self.control, [IRREDUCIBLE, "switch"]) {
            return (Some("control goes another way".into()), word);
        }
        let uncovers_poison = gist == Counterexample::OF_VALUES[1] && self.oddities.contains(UNDEFINED);
        if let Some(layout) = first_of(&self.layouts, [EMPTY, BOOLEAN, PADDED]).filter(|_| !uncovers_poison) {
            // What lies at a wrong address is chance: another value, poison, or nothing.
            let general =
                (!gist.ends_with(&Fault::Misaligned.to_string())).then(|| "memory is accessed differently".into());
            return (general, &(&layout | &self.variable()) | &first_of(&self.oddities, [COUNTED]).unwrap_or_default());
        }
        // An access that is moved or dropped is so whatever becomes of its value.
        if gist == Counterexample::OF_EVENTS {
            return (None, &self.variable() | &first_of(&self.operations, ["call"]).unwrap_or_default());
        }
        if uncovers_poison {
            return (None, &self.operations | &Words::from([UNDEFINED.to_owned()]));
        }
        // A constant that is misread is misread by any operation, also if the subject made it itself.
        let makes_null =
            || failure.after.as_ref().is_some_and(|after| Contains::of(&after.module).oddities.contains(NULL));
        if self.objects.is_empty() && self.control.is_empty() && (self.oddities.contains(NULL) || makes_null()) {
            return (None, self.oddities.into_iter().chain([NULL.to_owned()]).collect());
        }
        (None, self.rarest())
    }

    fn for_invalid(self, failure: &Failure) -> Description {
        let gist = failure.fault.kind.as_str();
        let is_read = failure.after.as_ref().is_some_and(|after| validate(&after.module).is_err());
        let words = match gist {
            UNDEFINED_NAME if !self.objects.is_empty() && !self.oddities.contains(SPECIALISED) => {
                &self.objects | &first_of(&self.oddities, [DEAD]).unwrap_or_default()
            }
            UNDEFINED_NAME | ILL_TYPED => self.first_oddity().unwrap_or_else(|| self.rarest()),
            // The reader's messages about types name them.
            _ if failure.malformed.is_some() && gist.contains("has type") => {
                return (Some(ILL_TYPED.into()), self.first_oddity().unwrap_or_else(|| self.rarest()));
            }
            _ if gist == NOT_DOMINATED || gist == Problem::PhiEdges.to_string() => self.rarest(),
            // Any other of our rules is so particular that it names the cause.
            _ if is_read || failure.malformed.is_some() => Words::new(),
            _ => self.rarest(),
        };
        (None, words)
    }

    fn for_breach(self, rule: &str) -> Words {
        if rule != passproof_passes::Rule::PreciseValueChanges.text() {
            return first_of(&self.oddities, [SPACE, COUNTED, DEAD]).unwrap_or_default();
        }
        // A pass misses a value because of the way that it takes, whichever operation computes it.
        let route = first_of(&(&self.operations | &self.glue), ROUTES);
        let carrier = route.or_else(|| self.variable().into_iter().next().map(|word| Words::from([word])));
        &carrier.unwrap_or_default() | &self.control
    }

    fn for_crash(self, fault: &crate::Fault) -> Description {
        // A pass that trips over one of these does so on any instruction, and may damage memory and die anywhere later.
        match first_of(&self.oddities, [DECORATED, NO_SUCH_LANE, DEAD]) {
            Some(word) if fault.verdict == Verdict::Hang => (None, word),
            Some(word) if !fault.origin.is_cause() || is_stack_trace(fault) => (Some("it dies".into()), word),
            _ if fault.origin.is_cause() => (None, Words::new()),
            _ => (None, self.rarest()),
        }
    }

    fn rarest(self) -> Words {
        let variable = self.variable();
        let Contains { mut oddities, objects, control, operations, expressions, mut glue, .. } = self;
        // Optimizers fill in an undefined constant as they like, and these only bring a value to an output.
        oddities.remove(UNDEFINED);
        if glue.iter().any(|word| !CARRIERS.contains(&word.as_str())) {
            glue.retain(|word| !CARRIERS.contains(&word.as_str()));
        }
        let parts = if control.contains("loop") {
            // A loop must compute something, and it seldom matters what.
            let is_causal = |word: &String| !["switch", DECORATED, MIXED].contains(&word.as_str());
            let counting = first_of(&operations, [UNSIGNED]).unwrap_or_default();
            vec![oddities.into_iter().chain(control).filter(is_causal).collect(), counting]
        } else if oddities.contains(SPECIALISED) {
            // Instructions only keep the constants in use.
            vec![oddities, expressions]
        } else if objects.is_empty() && control.is_empty() && operations.is_empty() {
            vec![oddities, glue]
        } else if oddities.is_empty() {
            vec![objects, control, operations]
        } else {
            vec![oddities, variable, control, operations]
        };
        parts.into_iter().flatten().collect()
    }

    fn first_oddity(&self) -> Option<Words> {
        first_of(&self.oddities, [SPECIALISED]).or_else(|| Some(Words::from([self.oddities.first()?.clone()])))
    }

    /// For a fault that does not care which kind of variable it meets.
    fn variable(&self) -> Words {
        Words::from_iter(self.objects.first().map(|_| "variable".to_owned()))
    }
}

/// The first of `wanted` that is among `words`, alone.
fn first_of<const N: usize>(words: &Words, wanted: [&str; N]) -> Option<Words> {
    wanted.into_iter().find(|&word| words.contains(word)).map(|word| Words::from([word.to_owned()]))
}
