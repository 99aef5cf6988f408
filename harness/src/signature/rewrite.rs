//! The smallest change between a module and what a subject made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use passproof_formats::Format;
use passproof_ir::{Flags, FloatOp, Func, Inst, IntOp, IntPredicate, Module, Op, Site, validate};
use regex_lite::Regex;

use super::code::{Code, Operation, Role};
use super::conditions::{self, Condition};
use super::{changes, operands};
use crate::Verdict;
use crate::failure::Failure;

/// So many names are spelt out on each side. More are left only in a module that is not reduced.
const MOST_NAMES: usize = 6;

type Names = BTreeSet<String>;

/// What a signature says of a failure that does not name its own cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rewrite {
    change: Change,
    conditions: BTreeSet<Condition>,
    /// The operations of the original that were removed or altered.
    pub touched: Vec<Op>,
}

/// From the most to the least that can be said.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    /// Operations went, and others may have come.
    Operations { removed: Names, added: Names },
    /// Blocks or edges came or went. The operations that the fault needs are named, since those that are copied or
    /// dropped with their blocks say nothing.
    Flow { needs: Names },
    /// Several operations came in the place of these.
    Expanded { needs: Names },
    /// The same operations are there, with other operands.
    Operands(Names),
    /// The code is the same, and words of its declarations went or came.
    Declarations { removed: Names, added: Names },
    /// There is no output, or its code is not where the fault lies. These are the operations that the fault needs.
    Unknown { needs: Names },
    /// Operations were folded wrongly because of how a constant or a type is spelt, which any operation would have been.
    Misread,
}

impl Rewrite {
    pub fn of(failure: &Failure) -> Rewrite {
        let (before, is_invalid) =
            (Code::of(&failure.before.module, &failure.function), failure.fault.verdict == Verdict::Invalid);
        let mut conditions = conditions::of(&before);
        let (mut change, touched) = match output(failure) {
            Some(after) if !is_invalid || is_invalid_in_code(after.module) => {
                let culprit = changes::wrong_alone(failure, &before, &after, failure.focus);
                change(&before, &culprit.as_ref().map_or(after, |module| Code::of(module, &failure.function)))
            }
            // Each run of a hang takes a time limit, so its loop is rarely reduced far enough to say more.
            _ if failure.fault.verdict == Verdict::Hang && branches(&before) => {
                (Change::Flow { needs: Names::new() }, Vec::new())
            }
            _ => (Change::Unknown { needs: needs(&before, is_invalid) }, Vec::new()),
        };
        let is_fold = matches!(&change, Change::Operations { removed, added } if added.len() < removed.len());
        // The subject may make such a constant itself, in a fold that is right.
        let makes_null_part = || {
            conditions.contains(&Condition::NullConstant)
                && failure.after.as_ref().is_some_and(|it| conditions::has_null_part(&it.module))
        };
        let may_misread = is_fold || matches!(change, Change::Operands(_));
        if may_misread && !is_invalid && (conditions.contains(&Condition::NullPart) || makes_null_part()) {
            (change, conditions) = (Change::Misread, BTreeSet::from([Condition::NullPart]));
        }
        // A folder has dozens of rules such as `x + 0`, and one place that puts their `x` where a value of another type stood.
        if is_invalid && is_fold && conditions.contains(&Condition::MixedSignedness) {
            (change, conditions) = (Change::Misread, BTreeSet::from([Condition::MixedSignedness]));
        }
        // What an operation is expanded to depends on its types, which the reducer cannot always make plain.
        if let Change::Operations { removed, added } = &change
            && added.len() > 1
            && (removed.is_empty() || !conditions.is_empty())
        {
            change = Change::Expanded { needs: needs(&before, false) };
        }
        // The members of such a family share their code, and a folder may take the signedness from the type.
        let family = |name: &String| {
            let operation = before.operations.iter().find(|it| it.name == *name)?;
            Some(conditions::signed_family(operation.op)?.0.to_owned())
        };
        let is_unknown = matches!(change, Change::Unknown { .. });
        match &mut change {
            Change::Operations { removed: names, .. } | Change::Unknown { needs: names }
                if (is_fold || is_unknown)
                    && conditions.contains(&Condition::OppositeSignedness)
                    && let Some(families) = names.iter().map(family).collect::<Option<Names>>() =>
            {
                *names = families;
            }
            _ => _ = conditions.remove(&Condition::OppositeSignedness),
        }
        // Types and constants are made plain only all together, so these may be left where no fault needs them.
        let is_flow = matches!(change, Change::Flow { .. });
        conditions.retain(|condition| match condition {
            Condition::MixedSignedness => is_invalid && !is_unknown && !is_flow,
            Condition::SpecialisationConstant | Condition::NullConstant | Condition::NullPart => !is_invalid,
            _ => true,
        });
        Rewrite { change, conditions, touched }
    }

    /// What changed, and under which conditions where that adds to it.
    pub fn fields(&self) -> [String; 2] {
        let arrow = |removed, added| format!("{} -> {}", list(removed, "nothing"), list(added, "nothing"));
        let what = match &self.change {
            Change::Operations { removed, added } | Change::Declarations { removed, added } => arrow(removed, added),
            Change::Flow { needs } if needs.is_empty() => "control flow".to_owned(),
            Change::Flow { needs } => format!("control flow with {}", list(needs, "")),
            Change::Operands(changes) => list(changes, ""),
            Change::Unknown { needs } => list(needs, "any code"),
            Change::Expanded { needs } => format!("{} -> several", list(needs, "nothing")),
            Change::Misread => "any fold".to_owned(),
        };
        if self.is_plain_to_see() {
            return [what, String::new()];
        }
        [what, Vec::from_iter(self.conditions.iter().map(|condition| condition.name())).join(", ")]
    }

    /// Whether one thing became another, which names a fault by itself.
    pub fn is_plain_to_see(&self) -> bool {
        match &self.change {
            Change::Operations { removed, added } => removed.len() == 1 && added.len() == 1,
            Change::Operands(_) | Change::Declarations { .. } => true,
            _ => false,
        }
    }

    /// Whether operations went and none came.
    pub fn only_removes(&self) -> bool {
        matches!(&self.change, Change::Operations { added, .. } if added.is_empty())
    }

    /// Whether a constant was made of the wrong signedness. Which rule that breaks depends on its width and its lanes.
    pub fn breaks_any_rule(&self) -> bool {
        matches!(self.change, Change::Unknown { .. }) && self.conditions.contains(&Condition::OppositeSignedness)
    }

    /// Whether the fault is in code that passes share, so that the step which met it first says nothing.
    pub fn is_shared(&self) -> bool {
        self.change == Change::Misread
    }

    /// Whether a module with `plainer`, in which operations were made plainer, still has this fault and not another.
    pub fn is_kept_by(&self, plainer: &Rewrite) -> bool {
        match (&self.change, &plainer.change) {
            // With a condition, it may well be that and not the operation which a folder gets wrong.
            (Change::Operations { added, .. }, Change::Operations { added: new_added, .. })
                if added.is_empty() && new_added.is_empty() && !plainer.conditions.is_empty() =>
            {
                true
            }
            (Change::Operations { removed, added }, Change::Operations { removed: new_removed, added: new_added }) => {
                new_removed.is_subset(removed) && new_added.is_subset(added)
            }
            (Change::Expanded { needs }, Change::Expanded { needs: new_needs }) => new_needs.is_subset(needs),
            (Change::Flow { .. }, _) | (Change::Unknown { .. }, Change::Unknown { .. }) => true,
            (Change::Operands(changes), Change::Operands(new_changes)) => new_changes.is_subset(changes),
            (change, new_change) => change == new_change,
        }
    }
}

fn list(names: &Names, none: &str) -> String {
    let more = (names.len() > MOST_NAMES).then(|| format!("{} more", names.len() - MOST_NAMES));
    let shown: Vec<_> = names.iter().take(MOST_NAMES).cloned().chain(more).collect();
    if shown.is_empty() { none.to_owned() } else { shown.join(", ") }
}

/// The code that a failure's input can be compared with.
pub(super) fn output(failure: &Failure) -> Option<Code<'_>> {
    // A broken contract is what a subject did not do. A pass in this process may leave handles that lead nowhere.
    let (after, verdict) = (&failure.after.as_ref()?.module, failure.fault.verdict);
    let can_be_walked = verdict != Verdict::Invalid || failure.subject.tool().is_some() || validate(after).is_ok();
    // Another format has no operation in common with the input.
    let is_translated = Format::of(after.dialect) != failure.before.format();
    (verdict != Verdict::Contract && can_be_walked && !is_translated).then(|| Code::of(after, &failure.function))
}

/// Whether what is wrong with an invalid module is in its functions, and not in a constant or a type.
fn is_invalid_in_code(module: &Module) -> bool {
    validate(module).err().is_none_or(|problems| !matches!(problems[0].site, Site::Const(_) | Site::Type(_)))
}

fn change(before: &Code, after: &Code) -> (Change, Vec<Op>) {
    let steering = |code| names(code, |it| it.role == Role::Steers);
    // A translator that puts all code into blocks and wrappers of its own has changed no control flow.
    if steering(before).is_empty() && !steering(after).is_empty() && !branches(after) {
        return (Change::Unknown { needs: needs(before, false) }, Vec::new());
    }
    if steering(before) != steering(after) {
        // While these stay, a switch is only one more way to branch, and an effect one more way to see that a block ran.
        let is_notable = |it: &Operation| {
            it.op == Op::Switch
                || it.has_effects
                    && (it.op != Op::Store || it.flags.contains(Flags::VOLATILE))
                    && it.role == Role::Computes
        };
        let (old, new) = (names(before, is_notable), names(after, is_notable));
        let mut needs = unusual(before);
        // What was only moved or copied, and decides no branch, is one more value to show that a block ran.
        let is_bystander = |it: &Operation| !it.decides && after.operations.iter().any(|new| new.name == it.name);
        needs.retain(|name| {
            let named = Vec::from_iter(before.operations.iter().filter(|it| it.name == *name));
            named.is_empty() || !named.iter().any(|it| is_notable(it)) && !named.iter().all(|it| is_bystander(it))
        });
        needs.extend(surplus(&old, &new));
        return (Change::Flow { needs }, Vec::new());
    }
    for also_dead in [false, true] {
        let [old, new] = [before, after].map(|code| names(code, |it| it.is_live || also_dead));
        let (mut removed, mut added) = (surplus(&old, &new), surplus(&new, &old));
        // Where a phi is folded away, what used it merely follows.
        let phis = names(before, |it| it.op == Op::Phi);
        if added.is_empty() && removed.iter().any(|name| phis.contains_key(name)) {
            removed.retain(|name| phis.contains_key(name));
        }
        // What only carried the operands goes with them, and says something only if nothing else changed.
        let computing =
            |code, changed: &Names| &names(code, |it| it.role == Role::Computes).into_keys().collect() & changed;
        let (removed_code, added_code) = (computing(before, &removed), computing(after, &added));
        if !removed_code.is_empty() || !added_code.is_empty() {
            added.retain(|name| added_code.contains(name) || removed_code.iter().any(|old| old.starts_with(name)));
            removed.retain(|name| removed_code.contains(name) || added_code.iter().any(|new| new.starts_with(name)));
        }
        // A volatile access that is dropped is the fault, and what used its value merely went too.
        let volatile = names(before, |it| it.flags.contains(Flags::VOLATILE));
        if added.is_empty() && removed.iter().any(|name| volatile.contains_key(name)) {
            removed.retain(|name| volatile.contains_key(name));
        }
        if !removed.is_empty() || !added.is_empty() {
            let touched =
                before.operations.iter().filter(|it| removed.contains(&before.full_name(it))).map(|it| it.op).collect();
            return (Change::Operations { removed, added }, touched);
        }
    }
    if let Some((moved, _)) = before.operations.iter().zip(&after.operations).find(|(old, new)| old.name != new.name) {
        return (Change::Operands(Names::from([format!("{}: moved", moved.name)])), vec![moved.op]);
    }
    let altered = operands::altered(before, after);
    if !altered.is_empty() {
        let touched = altered.iter().map(|(operation, _)| operation.op).collect();
        let in_words =
            |(it, how): (&Operation, BTreeSet<_>)| format!("{}: {}", it.name, Vec::from_iter(how).join(" and "));
        return (Change::Operands(altered.into_iter().map(in_words).collect()), touched);
    }
    let (old, new) = (keywords(before), keywords(after));
    (Change::Declarations { removed: surplus(&old, &new), added: surplus(&new, &old) }, Vec::new())
}

/// The operations of reduced code, but for those that only bring values in and out. With `last_only`, also without
/// those that feed another: a bad constant is made for the last one.
fn needs(code: &Code, last_only: bool) -> Names {
    if branches(code) {
        let mut needs = unusual(code);
        needs.extend(names(code, |it| it.op == Op::Switch).into_keys().chain(["control flow".to_owned()]));
        return needs;
    }
    let computing = || code.operations.iter().filter(|it| it.role == Role::Computes);
    let feeds = |(func, inst): (Func, Inst)| {
        computing()
            .filter_map(|it| it.place)
            .any(|user| user.0 == func && code.module[func].operands(user.1).contains(&inst.into()))
    };
    let is_small = code.operations.len() <= 4 * MOST_NAMES;
    computing()
        .filter(|it| !(last_only && is_small && it.place.is_some_and(feeds)))
        .map(|it| code.full_name(it))
        .collect()
}

fn branches(code: &Code) -> bool {
    code.operations.iter().any(|it| matches!(it.op, Op::Branch | Op::Switch | Op::LoopMerge))
}

/// The same without what any loop or branch has: a counter, a condition, and some value to show that it ran.
fn unusual(code: &Code) -> Names {
    use IntPredicate::{Uge, Ugt, Ule, Ult};
    let name = |it: &Operation| match it.op {
        _ if it.role != Role::Computes => None,
        Op::ICmp(Ugt | Uge | Ult | Ule) => Some("unsigned comparison".to_owned()),
        Op::Int(IntOp::Add | IntOp::Sub) | Op::Float(FloatOp::Add) | Op::ICmp(_) | Op::Select | Op::Cast(_) => None,
        Op::Load
        | Op::Store
        | Op::Gep
        | Op::AccessChain
        | Op::Copy
        | Op::CopyLogical
        | Op::Construct
        | Op::Extract
        | Op::Insert
        | Op::Variable => None,
        _ => Some(it.name.clone()),
    };
    code.operations.iter().filter_map(name).collect()
}

/// How often code has each of the operations that are `wanted`.
fn names(code: &Code, wanted: impl Fn(&Operation) -> bool) -> BTreeMap<String, usize> {
    counts(code.operations.iter().filter(|it| wanted(it)).map(|it| code.full_name(it)))
}

pub(super) fn counts(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// The names that `these` have more often.
pub(super) fn surplus(these: &BTreeMap<String, usize>, those: &BTreeMap<String, usize>) -> Names {
    these.iter().filter(|&(name, count)| those.get(name) < Some(count)).map(|(name, _)| name.clone()).collect()
}

/// How often the module's text has each word that is no name, number or comment.
fn keywords(code: &Code) -> BTreeMap<String, usize> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#";.*|source_filename.*|[%@]"[^"]*"|[%@\d][\w.$-]*|\S+:\s|(!?[A-Za-z][\w.-]*)"#)
            .expect("it is valid")
    });
    let text = passproof_formats::text(code.module);
    counts(WORD.captures_iter(&text).filter_map(|groups| Some(groups.get(1)?.as_str().to_owned())))
}
