//! Proves the built-in passes right on their templates: each rewrite, at every type, width, operator and index type.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use passproof_passes::{Pass, Template, adversary};
use passproof_record::{CheckResult, Record, Standing, SubjectRecord};

use crate::check::Check;
use crate::compare::{GLOBALS, Observe};
use crate::error::Result;
use crate::settings::Settings;
use crate::source::Source;
use crate::{Fault, Ruling, Subject, Verdict};

/// Stands between the pass, the rewrite and the instance in the name of a result.
const SEPARATOR: &str = ": ";

/// Runs each pass on its templates, and checks what it made of them. The check's settings should ask for proofs.
pub fn prove_rewrites(check: &Check, passes: &[Pass]) -> Result<Record> {
    let started = Instant::now();
    let templates =
        passes.iter().flat_map(|&pass| pass.templates().into_iter().map(move |template| Ok((pass, template))));
    check.with_known_replayed(&[(None, None)], |check| {
        Ok(check.conclude(
            check.each(templates.collect(), |(pass, template)| prove_rewrite(check, *pass, template)),
            started,
        ))
    })
}

/// The obligations of one template.
pub fn prove_rewrite(check: &Check, pass: Pass, template: &Template) -> Result<SubjectRecord> {
    let name = [&pass.to_string(), template.rewrite, &template.instance].join(SEPARATOR);
    let (path, before) = (PathBuf::from(&name), Source::from(template.module.clone()));
    let mut record = check.module(&path, &Subject::Passes(vec![pass]), &before)?;
    let mut after = template.module.clone();
    let mut fail = |reason| {
        let ruling = Ruling::on_module(Fault::new(Verdict::Contract, reason, reason));
        record.results.push(CheckResult { standing: Some(Standing::New), ..CheckResult::new(&path, &ruling) });
    };
    if !pass.run(&mut after).rewrites.iter().any(|(rewrite, _)| *rewrite == template.rewrite) {
        fail("the pass did not make this rewrite");
    } else if pass.has_adversary() {
        let Some((reference, perturbed)) = adversary(&template.module, &after) else {
            fail("the adversary has nothing to disturb");
            return Ok(record);
        };
        let mut settings: Settings = check.settings.clone();
        settings.compare.observe = Observe::Markers;
        let path = PathBuf::from(format!("{name}, against the adversary"));
        let opposed = Check { settings: &settings, folder: None, ..*check }.module(
            &path,
            &Subject::given(perturbed),
            &reference.into(),
        )?;
        record.tally.malfunctions += opposed.tally.malfunctions;
        record.results.extend(opposed.results.into_iter().filter(|result| result.function != GLOBALS));
    }
    Ok(record)
}

/// The obligations of one rewrite.
#[derive(Clone, Copy, Debug, Default)]
pub struct RewriteTally {
    pub proved: u64,
    /// Neither proved nor refuted.
    pub open: u64,
    pub failed: u64,
}

/// By pass and rewrite.
pub fn tallies(record: &Record) -> BTreeMap<[&str; 2], RewriteTally> {
    let mut tallies = BTreeMap::<_, RewriteTally>::new();
    for result in record.results() {
        let mut names = result.file.split(SEPARATOR);
        let tally = tallies.entry([(); 2].map(|()| names.next().unwrap_or_default())).or_default();
        match result.verdict {
            Verdict::Proved => tally.proved += 1,
            verdict if verdict.is_finding() => tally.failed += 1,
            _ => tally.open += 1,
        }
    }
    tallies
}
