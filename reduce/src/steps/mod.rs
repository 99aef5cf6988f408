//! The steps, and the order in which they are tried.

mod annotations;
mod calls;
mod code;
mod constants;
mod control;
mod expressions;
mod inputs;
mod names;
mod reshape;
mod shapes;
mod symbols;

use std::hash::Hash;

use self::annotations::{Capabilities, DebugInfo, Declarations, Notes, OneInvocation, PlainOperations, Target};
use self::calls::{Inline, ReturnOutput, Signatures};
pub(super) use self::code::is_removable;
use self::code::{Evaluate, Forward, Generalise, Remove};
use self::constants::Constants;
use self::control::{Bypass, Cases, Constructs, DeadBlocks, Fold, JoinBlocks, Unloop};
use self::expressions::Expressions;
use self::inputs::Specialise;
use self::names::Names;
use self::shapes::{Parts, Scalars, Unwrap};
use self::symbols::Symbols;
use super::case::Base;
use super::draft::{Draft, Orphans};
use super::search::Search;
use crate::Goal;

/// One way to make a module simpler. It need not keep the module's meaning, nor always keep it valid.
pub(super) trait Step: Hash + Sync {
    /// A place where it applies. It names the same place after the step is applied elsewhere.
    type Site: Copy + Eq + Hash + Sync;

    fn sites(&self, base: &Base) -> Vec<Self::Site>;

    /// `sites` are some of [`Step::sites`], in their order.
    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]);

    fn orphans(&self) -> Orphans {
        Orphans::Drop
    }

    /// Whether it may make the module heavier by new inputs. It must then leave no site behind.
    fn adds_inputs(&self) -> bool {
        false
    }
}

/// What a reduced module is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// No operation becomes another, so the module cannot slip to a fault in that other one.
    Isolate,
    /// Operations also become plainer ones. Nothing is brought in that would pass for a part of the cause.
    Normalise,
    /// As few instructions as can be.
    Size,
}

/// What removes the most comes first, since every later test is then quicker and has fewer sites.
pub(super) fn all<G: Goal>(search: &mut Search<G>, purpose: Purpose) -> Result<(), G::Error> {
    search.pass(Symbols)?;
    search.pass(DebugInfo)?;
    search.pass(Notes)?;
    search.pass(Declarations)?;
    search.pass(OneInvocation)?;
    loop {
        while code(search)? {}
        let weight = search.best().weight;
        details(search, purpose)?;
        // Simpler types and constants can free more code.
        if search.best().weight == weight {
            break;
        }
    }
    if purpose == Purpose::Size && search.pass(Specialise)? {
        search.pass(Symbols)?;
        search.pass(Declarations)?;
    }
    search.pass(Target)?;
    search.pass(Capabilities)?;
    search.pass(Names).map(drop)
}

/// Takes out conditional branches. What they decided stays in view.
pub(crate) fn straighten<G: Goal>(search: &mut Search<G>) -> Result<(), G::Error> {
    search.pass(Unloop(Orphans::Keep))?;
    fold(search, Orphans::Keep)
}

/// Says whether it made the code lighter.
fn code<G: Goal>(search: &mut Search<G>) -> Result<bool, G::Error> {
    let weight = search.best().weight;
    search.pass(Remove(Orphans::Show))?;
    search.pass(DeadBlocks)?;
    search.pass(Unloop(Orphans::Drop))?;
    fold(search, Orphans::Drop)?;
    search.pass(Constructs)?;
    search.pass(Inline)?;
    search.pass(JoinBlocks)?;
    search.pass(Symbols)?;
    Ok(search.best().weight < weight)
}

fn fold<G: Goal>(search: &mut Search<G>, orphans: Orphans) -> Result<(), G::Error> {
    (0..2).try_for_each(|choice| search.pass(Fold { choice, orphans }).map(drop))
}

fn details<G: Goal>(search: &mut Search<G>, purpose: Purpose) -> Result<(), G::Error> {
    search.pass(Remove(Orphans::Drop))?;
    search.pass(Remove(Orphans::Keep))?;
    search.pass(Unloop(Orphans::Keep))?;
    fold(search, Orphans::Keep)?;
    fold(search, Orphans::Show)?;
    for choice in 0..3 {
        search.pass(Forward { choice })?;
    }
    search.pass(Evaluate::Plainly)?;
    search.pass(Evaluate::ToNull)?;
    while search.pass(Expressions::Operand(0))? | search.pass(Expressions::Operand(1))? {}
    while search.pass(Expressions::Frozen)? {}
    search.pass(Expressions::Zero)?;
    search.pass(Cases)?;
    search.pass(Bypass)?;
    search.pass(ReturnOutput)?;
    search.pass(Signatures)?;
    while search.pass(Notes)? | search.pass(Declarations)? {}
    search.pass(PlainOperations)?;
    while search.pass(Unwrap)? | search.pass(Parts)? {}
    search.pass(Scalars)?;
    if purpose != Purpose::Isolate {
        for opening in [None, Some(0), Some(1)] {
            search.pass(Generalise { opening })?;
        }
    }
    [Constants::Zero, Constants::One, Constants::Ordinary, Constants::Defined]
        .into_iter()
        .try_for_each(|it| search.pass(it).map(drop))
}
