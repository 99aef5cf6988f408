//! The closed world. Each annotation of each format is added to a small module, dropped from it and changed in it, and the
//! pair may be proved only where the annotation's class allows that.

mod llvm;
mod spirv;

use std::time::Duration;

use passproof_check::compare::{self, Comparer};
use passproof_check::proof::{self, Proof, Verifier};
use passproof_harness::ir::Module;
use passproof_interp::vocabulary::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Edit {
    Add,
    Drop,
    Change,
}

/// Collects the pairs that break the rule of their class.
struct Audit {
    comparer: Comparer,
    verifier: Verifier,
    wrong: Vec<String>,
}

impl Audit {
    fn new(entry: &str) -> Audit {
        let comparing = compare::CompareOptions { function: Some(entry.to_owned()), ..Default::default() };
        let proving =
            proof::ProofOptions { test_first: false, timeout: Duration::from_secs(300), ..Default::default() };
        Audit { verifier: Verifier::new(proving, &comparing), comparer: Comparer::new(comparing), wrong: Vec::new() }
    }

    fn is_proved(&mut self, before: &Module, after: &Module) -> bool {
        let (_, proof) = self.verifier.verify(&mut self.comparer, before, after, 0).remove(0);
        matches!(proof, Proof::Complete(_) | Proof::Bounded(_))
    }

    /// `with` is the module under each of one or two spellings. It keeps no promise in a way that its body shows, and a
    /// demand matters in it, so any proof beyond the rule is a wrong one. Returns whether some edit is not proved.
    fn check(&mut self, name: &str, class: Class, without: &Module, with: &[Module]) -> bool {
        let edits = [(Edit::Add, without, &with[0]), (Edit::Drop, &with[0], without)];
        let mut is_noticed = false;
        for (edit, before, after) in edits.into_iter().chain(with.get(1).map(|other| (Edit::Change, &with[0], other))) {
            let is_proved = self.is_proved(before, after);
            let is_right = match (class, edit) {
                (Class::Inert, _) => is_proved,
                (Class::Modelled, _) | (Class::Promise, Edit::Drop) | (Class::Demand, Edit::Add) => true,
                _ => !is_proved,
            };
            if !is_right {
                self.wrong.push(format!(
                    "{name} is {class:?}, and {edit:?} is {}proved",
                    if is_proved { "" } else { "not " }
                ));
            }
            is_noticed |= !is_proved;
        }
        is_noticed
    }

    /// What is modelled must make a difference somewhere.
    fn expect_effect(&mut self, name: &str, class: Class, is_noticed: bool) {
        if class == Class::Modelled && !is_noticed {
            self.wrong.push(format!("{name} is Modelled, and every edit is proved"));
        }
    }

    fn finish(self) {
        assert!(self.wrong.is_empty(), "{}", self.wrong.join("\n"));
    }
}
