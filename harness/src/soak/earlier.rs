//! The findings of earlier nights. Each stays in the record until its reproducer passes, since a night that does not
//! meet it again may only have been unlucky.

use std::collections::BTreeMap;

use passproof_record::{Finding, Record, Sighting, Standing, SubjectRecord};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::campaign::Context;
use crate::replay;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Earlier {
    /// By the name of their subject.
    open: BTreeMap<String, Vec<Sighting>>,
    /// Those that are fixed or were found again, the oldest first. Only these may go to make room.
    pub spent: Vec<Sighting>,
}

impl Earlier {
    /// Takes over the findings of a night that is over.
    pub fn end_night<'a>(&mut self, subjects: impl Iterator<Item = &'a SubjectRecord>) {
        for open in self.open.values_mut() {
            self.spent.extend(open.extract_if(.., |sighting| sighting.standing == Standing::Fixed));
        }
        for subject in subjects {
            let open = self.open.entry(subject.name.clone()).or_default();
            // A known finding can point to the user's own reproducer, which is not ours to keep or remove.
            for sighting in subject.findings.iter().filter(|sighting| sighting.module.is_relative()) {
                let replaced = open.extract_if(.., |old| old.is_same(sighting));
                self.spent.extend(replaced.filter(|old| old.module != sighting.module));
                // From now on it stands for one case, its reproducer, which is run before any other.
                open.push(Sighting { count: 1, first_case: 0, first_seconds: 0.0, ..sighting.clone() });
            }
        }
    }

    /// Settles the standing of each. One whose folder a user removed is forgotten.
    pub fn replay(&mut self, Context { folder, known, .. }: Context) {
        let again = |sighting: Sighting| {
            let saved = folder.path().join(sighting.folder());
            let (standing, link) = known.standing(&Finding::load(&saved).ok()?);
            let passes = replay::finding(&saved, None).is_ok_and(|record| replay::passed(&record));
            Some(Sighting { standing: if passes { Standing::Fixed } else { standing }, link, ..sighting })
        };
        for open in self.open.values_mut() {
            *open = std::mem::take(open).into_par_iter().filter_map(again).collect();
        }
    }

    /// Adds those of which `record` does not tell already.
    pub fn add_to(&self, record: &mut Record) {
        for subject in &mut record.subjects {
            for old in self.open.get(&subject.name).into_iter().flatten() {
                let is_fixed = old.standing == Standing::Fixed;
                let told =
                    subject.findings.iter().any(|new| new.is_same(old) || is_fixed && new.signature == old.signature)
                        || is_fixed && record.fixed.iter().any(|known| known.signature == old.signature);
                subject.findings.extend((!told).then(|| old.clone()));
            }
        }
    }
}
