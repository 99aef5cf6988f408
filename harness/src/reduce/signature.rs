//! One name for all failures with one cause.
//!
//! What a reduced module still has, its fault needs. But one fault shows through many operations and many messages, so
//! the signature names the rarest things in the module, and leaves out what merely uses their results.

use passproof_interp::program::Fault;
use passproof_ir::{Problem, validate};

use super::contents::*;
use crate::Verdict;
use crate::compare::Counterexample;
use crate::contract::ADVERSARY_RULE;
use crate::failure::Failure;

/// The families of operations that take a value along some path other than arithmetic, the rarest first.
const ROUTES: [&str; 7] = ["addrspacecast", "atomic", "bulk memory", "masked access", DYNAMIC, "call", "lane access"];

/// The signature of a failure that is reduced as far as it goes.
pub fn signature(failure: &Failure) -> String {
    if failure.fault.telling {
        return failure.symptom();
    }
    let (contains, mut plain) = (Contains::of(&failure.before.module), failure.clone());
    let gist = &failure.fault.gist;
    let (general, words) = match failure.fault.verdict {
        Verdict::Differs => contains.for_difference(failure),
        Verdict::Invalid => contains.for_invalid(failure),
        Verdict::Contract => (None, contains.for_breach(gist)),
        _ => (None, contains.for_crash()),
    };
    plain.fault.gist = general.unwrap_or_else(|| gist.clone());
    match Vec::from_iter(words).join(", ") {
        words if words.is_empty() => plain.symptom(),
        words => format!("{} [{words}]", plain.symptom()),
    }
}

/// A gist that covers all the ways in which the fault can show, if the failure's own does not, and the words to add.
type Description = (Option<String>, Words);

impl Contains {
    fn for_difference(self, failure: &Failure) -> Description {
        let gist = failure.fault.gist.as_str();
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
        // A constant that is misread is misread by any operation, also if the subject made it itself.
        let makes_null =
            || failure.after.as_ref().is_some_and(|after| Contains::of(&after.module).oddities.contains(NULL));
        if self.objects.is_empty() && self.control.is_empty() && (self.oddities.contains(NULL) || makes_null()) {
            return (None, self.oddities.into_iter().chain([NULL.to_owned()]).collect());
        }
        (None, self.rarest())
    }

    /// The kind of rule that the output breaks, whichever instruction shows it.
    fn for_invalid(self, failure: &Failure) -> Description {
        let problem = failure.after.as_ref().and_then(|after| Some(validate(&after.module).err()?[0].problem));
        let misses_a_name = match problem {
            Some(Problem::Dangling(_)) => true,
            Some(Problem::Operand { .. } | Problem::Result(_)) => false,
            Some(Problem::NotDominated(_)) => {
                return (Some("a definition does not dominate its use".into()), self.rarest());
            }
            Some(problem @ Problem::PhiEdges) => return (Some(problem.to_string()), self.rarest()),
            // Any other rule is so particular that it names the cause.
            Some(problem) => return (Some(problem.to_string()), Words::new()),
            None if failure.malformed.is_some() => failure.fault.gist.contains("not defined"),
            None => return (None, self.rarest()),
        };
        // Such output breaks a rule at whatever happens to use the wrong value.
        let words = match self.oddities.first() {
            _ if misses_a_name && !self.objects.is_empty() => {
                &self.objects | &first_of(&self.oddities, [DEAD]).unwrap_or_default()
            }
            Some(oddity) => Words::from([oddity.clone()]),
            None => self.rarest(),
        };
        (Some(if misses_a_name { "a name is not defined" } else { "a type does not fit" }.into()), words)
    }

    fn for_breach(self, rule: &str) -> Words {
        if rule != ADVERSARY_RULE {
            return first_of(&self.oddities, [SPACE, COUNTED, DEAD]).unwrap_or_default();
        }
        // A pass misses a value because of the way that it takes, whichever operation computes it.
        let route = first_of(&(&self.operations | &self.glue), ROUTES);
        let carrier = route.or_else(|| self.variable().into_iter().next().map(|word| Words::from([word])));
        &carrier.unwrap_or_default() | &self.control
    }

    fn for_crash(self) -> Words {
        // A pass that trips over one of these does so on any instruction.
        first_of(&self.oddities, [DECORATED, NO_SUCH_LANE, DEAD]).unwrap_or_else(|| self.rarest())
    }

    fn rarest(self) -> Words {
        let variable = self.variable();
        let Contains { oddities, objects, control, operations, glue, .. } = self;
        let parts = if control.contains("loop") {
            // A loop must compute something, and it seldom matters what.
            let is_causal = |word: &String| word != "switch" && word != DECORATED;
            let counting = first_of(&operations, [UNSIGNED]).unwrap_or_default();
            vec![oddities.into_iter().chain(control).filter(is_causal).collect(), counting]
        } else if objects.is_empty() && control.is_empty() && operations.is_empty() {
            vec![oddities, glue]
        } else if oddities.is_empty() {
            vec![objects, control, operations]
        } else {
            vec![oddities, variable, control, operations]
        };
        parts.into_iter().flatten().collect()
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
