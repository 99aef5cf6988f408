//! What format version 1 called a failure, so that its lists of known findings still excuse the same faults.
//!
//! This is a migration: its words are stored data, and must not follow our messages. Its signature named the rarest
//! things in the reduced module. Where that depended on a message of ours, each name that it could have had is given.

use std::path::Path;

use passproof_check::generalised;
use passproof_passes::Rule;

use super::version_1_words::*;
use crate::Verdict;
use crate::failure::Failure;
use crate::subject::{last_words, printed_frames};

const UNDEFINED_NAME: &str = "a name is not defined";
const ILL_TYPED: &str = "a type does not fit";
const NOT_DOMINATED: &str = "a definition does not dominate its use";
const PHI_EDGES: &str = "the phi does not have one value for each predecessor";

/// The families of operations that take a value along some path other than arithmetic, the rarest first.
const ROUTES: [&str; 7] = ["addrspacecast", "atomic", "bulk memory", "masked access", DYNAMIC, "call", "lane access"];

const CARRIERS: [&str; 5] = ["add", "fadd", "icmp", "select", "sub"];

/// A kind of failure, and the words that follow it in brackets.
type Description = (String, Words);

/// For a failure as it was found.
pub(crate) fn of_unreduced(failure: &Failure) -> Vec<String> {
    spelt(failure, kinds(failure).into_iter().map(|kind| (kind, Words::new())))
}

/// For a result of `check`.
pub(crate) fn at_place(failure: &Failure, file: &Path) -> Vec<String> {
    let place = format!("{}, {}", file.file_name().unwrap_or_default().display(), failure.function);
    let words = Words::from_iter((!names_its_cause(failure)).then_some(place));
    spelt(failure, kinds(failure).into_iter().map(|kind| (kind, words.clone())))
}

pub(crate) fn of_reduced(failure: &Failure) -> Vec<String> {
    let contains = Contains::of(&failure.before.module);
    let describe = |kind: String| match failure.fault.verdict {
        Verdict::Differs => contains.for_difference(failure).into_iter().map(|words| (String::new(), words)).collect(),
        Verdict::Invalid => vec![(kind.clone(), contains.for_invalid(&kind, failure))],
        Verdict::Contract => vec![(kind.clone(), contains.for_breach(&kind))],
        _ => contains.for_crash(kind, failure),
    };
    spelt(failure, kinds(failure).into_iter().flat_map(describe))
}

/// Each with and without the step, which version 1 knew only from `--steps`.
fn spelt(failure: &Failure, descriptions: impl Iterator<Item = Description>) -> Vec<String> {
    let (verdict, mut signatures) = (failure.fault.verdict, Vec::new());
    for (kind, words) in descriptions {
        let words = if words.is_empty() { String::new() } else { format!(" [{}]", Vec::from_iter(words).join(", ")) };
        for step in failure.step.iter().map(|step| format!(" in {step}")).chain([String::new()]) {
            signatures.extend(passproof_record::signature::version_1(&format!("{verdict}{step}: {kind}{words}")));
        }
    }
    signatures.sort();
    signatures.dedup();
    signatures
}

fn kinds(failure: &Failure) -> Vec<String> {
    let own = failure.fault.kind.clone();
    match (failure.fault.verdict, failure.fault.origin.text()) {
        (Verdict::Invalid, Some("dangling")) => vec![UNDEFINED_NAME.into()],
        (Verdict::Invalid, Some("type")) => vec![ILL_TYPED.into()],
        (Verdict::Invalid, Some("dominance")) => vec![NOT_DOMINATED.into()],
        (Verdict::Invalid, Some("phi edges")) => vec![PHI_EDGES.into()],
        (Verdict::Invalid, Some("malformed")) => vec![own, UNDEFINED_NAME.into(), ILL_TYPED.into()],
        (Verdict::Hang, Some("timeout")) => vec!["it outran its time limit".into()],
        (Verdict::Hang, Some("flood")) => vec!["it flooded its output".into()],
        // It took a panic's place for its message.
        (Verdict::Crash, _) => {
            let panic = failure.log.find("panicked at ").map(|start| generalised(&failure.log[start..]));
            panic.into_iter().chain([own]).collect()
        }
        _ => vec![own],
    }
}

fn names_its_cause(failure: &Failure) -> bool {
    let is_in_process = failure.subject.tool().is_none();
    failure.fault.verdict == Verdict::Crash
        && (is_in_process || last_words(&failure.log).is_some() || !printed_frames(&failure.log).is_empty())
}

impl Contains {
    fn for_difference(&self, failure: &Failure) -> Vec<Words> {
        if let Some(word) = first_of(&self.control, [IRREDUCIBLE, "switch"]) {
            return vec![word];
        }
        let with_undefined = || &self.operations | &Words::from([UNDEFINED.to_owned()]);
        let mut all = Vec::from_iter(self.oddities.contains(UNDEFINED).then(with_undefined));
        if let Some(layout) = first_of(&self.layouts, [EMPTY, BOOLEAN, PADDED]) {
            all.push(&(&layout | &self.variable()) | &first_of(&self.oddities, [COUNTED]).unwrap_or_default());
            return all;
        }
        if self.has_events {
            all.push(&self.variable() | &first_of(&self.operations, ["call"]).unwrap_or_default());
        }
        let makes_null =
            || failure.after.as_ref().is_some_and(|after| Contains::of(&after.module).oddities.contains(NULL));
        if self.objects.is_empty() && self.control.is_empty() && (self.oddities.contains(NULL) || makes_null()) {
            all.push(self.oddities.iter().cloned().chain([NULL.to_owned()]).collect());
        } else {
            all.push(self.rarest());
        }
        all
    }

    fn for_invalid(&self, kind: &str, failure: &Failure) -> Words {
        let is_read = failure.after.as_ref().is_some_and(|after| passproof_ir::validate(&after.module).is_err());
        match kind {
            UNDEFINED_NAME if !self.objects.is_empty() && !self.oddities.contains(SPECIALISED) => {
                &self.objects | &first_of(&self.oddities, [DEAD]).unwrap_or_default()
            }
            UNDEFINED_NAME | ILL_TYPED => self.first_oddity().unwrap_or_else(|| self.rarest()),
            NOT_DOMINATED | PHI_EDGES => self.rarest(),
            _ if is_read || failure.malformed.is_some() => Words::new(),
            _ => self.rarest(),
        }
    }

    fn for_breach(&self, rule: &str) -> Words {
        if rule != Rule::PreciseValueChanges.text() {
            return first_of(&self.oddities, [SPACE, COUNTED, DEAD]).unwrap_or_default();
        }
        let route = first_of(&(&self.operations | &self.glue), ROUTES);
        let carrier = route.or_else(|| self.variable().into_iter().next().map(|word| Words::from([word])));
        &carrier.unwrap_or_default() | &self.control
    }

    fn for_crash(&self, kind: String, failure: &Failure) -> Vec<Description> {
        let has_message = failure.subject.tool().is_none() || last_words(&failure.log).is_some();
        vec![match first_of(&self.oddities, [DECORATED, NO_SUCH_LANE, DEAD]) {
            Some(word) if failure.fault.verdict == Verdict::Hang => (kind, word),
            Some(word) if !has_message => ("it dies".into(), word),
            _ if names_its_cause(failure) => (kind, Words::new()),
            _ => (kind, self.rarest()),
        }]
    }

    fn rarest(&self) -> Words {
        let variable = self.variable();
        let Contains { mut oddities, objects, control, operations, expressions, mut glue, .. } = self.clone();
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
