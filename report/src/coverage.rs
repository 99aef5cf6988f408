//! Which instructions and rewrites the cases had, and which they never had.

use passproof_passes::Pass;
use passproof_record::{Counts, ModuleFormat, Record, SubjectKind, operations};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Coverage {
    pub of: String,
    pub exercised: Counts,
    pub never: Vec<String>,
}

impl Coverage {
    /// The instructions of all subjects together, then the rewrites of each one that is made of built-in passes.
    pub fn all_of(record: &Record) -> Vec<Coverage> {
        let counted = record.tally().operations;
        let formats = [ModuleFormat::Llvm, ModuleFormat::Spirv].map(operations::names).into_iter();
        let met: Vec<_> =
            formats.filter(|names| names.iter().any(|name| counted.0.contains_key(name))).flatten().collect();
        let mut all = vec![Coverage::new("instructions".into(), counted, met.into_iter())];
        for subject in record.subjects.iter().filter(|subject| subject.kind == SubjectKind::BuiltIn) {
            if let Ok(passes) = subject.name.split(',').map(str::parse).collect::<Result<Vec<Pass>, _>>() {
                let rewrites = passes.into_iter().flat_map(Pass::templates).map(|it| it.rewrite.to_owned());
                let of = format!("rewrites of {}", subject.name);
                all.push(Coverage::new(of, subject.tally.rewrites.clone(), rewrites));
            }
        }
        all
    }

    fn new(of: String, exercised: Counts, possible: impl Iterator<Item = String>) -> Coverage {
        let mut never: Vec<_> = possible.filter(|name| !exercised.0.contains_key(name)).collect();
        never.sort();
        never.dedup();
        Coverage { of, exercised, never }
    }
}
