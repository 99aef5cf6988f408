//! Labels a record's findings by what the runs before a change found.

use std::collections::{BTreeMap, HashMap, HashSet};

use passproof_record::{CheckResult, Finding, Record, Ruling, Sighting, Standing, SubjectRecord, Verdict, signature};

/// What the baseline has to say on one subject.
#[derive(Default)]
struct Earlier<'a> {
    /// Those of its findings and samples.
    signatures: HashSet<&'a str>,
    /// Whether it was fuzzed, and has a sample of each way in which it refused cases.
    has_samples: bool,
    files: HashMap<&'a str, Vec<&'a CheckResult>>,
}

/// The signatures that format version 1 could have given each finding, by its own. They are read only if needed.
type OlderNames = HashMap<String, Vec<String>>;

/// Gives the baseline's signatures that neither came up again nor were shown to be fixed. Fuzzing can miss a fault
/// that is still there, so only a result on the same file makes one fixed.
pub(crate) fn compare(record: &mut Record, baseline: &Record) -> Vec<String> {
    let is_older = baseline.format_version == 1;
    let older_names_of =
        |it: &Sighting| Some((it.signature.clone(), Finding::load(it.folder()).ok()?.version_1_signatures));
    let older: OlderNames =
        if is_older { record.findings().filter_map(older_names_of).collect() } else { HashMap::new() };

    let names: HashSet<_> = record.subjects.iter().map(|subject| subject.name.as_str()).collect();
    // A tool's old build has another path, and so another name.
    let renamed =
        Earlier::of(baseline.subjects.iter().filter(|subject| !names.contains(subject.name.as_str())), is_older);
    let namesakes: HashMap<_, _> = baseline.subjects.iter().map(|it| (&it.name, Earlier::of([it], is_older))).collect();
    for subject in &mut record.subjects {
        namesakes.get(&subject.name).unwrap_or(&renamed).label(subject, &older);
    }

    let sighted = record.findings().map(|sighting| &sighting.signature);
    let ruled = record.results().filter_map(|result| result.signature.as_ref());
    let mut settled: HashSet<_> = sighted.chain(ruled).chain(record.fixed.iter().map(|it| &it.signature)).collect();
    let was_met = |name: &str| older.values().any(|names| signature::is_version_1_of(name, names));
    let open = baseline.findings().filter(|it| it.standing != Standing::Fixed && !was_met(&it.signature));
    open.filter(|it| settled.insert(&it.signature)).map(|sighting| sighting.signature.clone()).collect()
}

/// Whether `old`, which may be of format version 1, names the fault that `new` does.
fn is_same(old: &str, new: &str, older: &OlderNames) -> bool {
    old == new || older.get(new).is_some_and(|names| signature::is_version_1_of(old, names))
}

impl<'a> Earlier<'a> {
    fn of(subjects: impl IntoIterator<Item = &'a SubjectRecord>, is_older: bool) -> Earlier<'a> {
        let mut earlier = Earlier::default();
        for subject in subjects {
            let unfixed = subject.sightings().filter(|sighting| sighting.standing != Standing::Fixed);
            earlier.signatures.extend(unfixed.map(|sighting| sighting.signature.as_str()));
            earlier.has_samples |= !is_older && subject.results.is_empty() && subject.tally.compared > 0;
            subject.results.iter().for_each(|result| earlier.files.entry(&result.file).or_default().push(result));
        }
        earlier
    }

    fn has(&self, signature: &str, older: &OlderNames) -> bool {
        self.signatures.contains(signature)
            || !older.is_empty() && self.signatures.iter().any(|old| is_same(old, signature, older))
    }

    fn label(&self, subject: &mut SubjectRecord, older: &OlderNames) {
        for sighting in subject.findings.iter_mut().filter(|sighting| sighting.standing == Standing::New) {
            if sighting.cut_short && self.signatures.iter().any(|old| signature::may_become(&sighting.signature, old)) {
                sighting.standing = Standing::Unreduced;
            } else if self.has(&sighting.signature, older) {
                sighting.standing = Standing::AlreadyThere;
            }
        }
        // What the baseline handled and this build does not is a finding.
        let regression = |sample: &Sighting| {
            if self.has_samples && !self.has(&sample.signature, older) {
                sample.unjudged?.as_regression()
            } else {
                None
            }
        };
        for sample in subject.samples.extract_if(.., |sample| regression(sample).is_some()) {
            subject.findings.push(Sighting { verdict: regression(&sample).unwrap_or(sample.verdict), ..sample });
        }
        let mut files = BTreeMap::<_, Vec<_>>::new();
        subject
            .results
            .iter_mut()
            .for_each(|result| files.entry((result.file.clone(), result.line)).or_default().push(result));
        files.into_iter().for_each(|((file, line), results)| self.label_file(&file, line, results, older));
    }

    fn label_file(&self, file: &str, line: Option<usize>, results: Vec<&mut CheckResult>, older: &OlderNames) {
        let passes = |result: &CheckResult| result.verdict < Verdict::Unknown;
        let all = self.files.get(file).map_or(&[][..], Vec::as_slice);
        // RUN lines move when a test is edited.
        let has_line = all.iter().any(|old| old.line == line);
        let mut by_function = HashMap::<_, Vec<&CheckResult>>::new();
        all.iter()
            .filter(|old| !has_line || old.line == line)
            .for_each(|old| by_function.entry(old.function.as_str()).or_default().push(old));
        let of = |function: &str| by_function.get(function).map_or(&[][..], Vec::as_slice);
        // A fault in the whole module is fixed once, not in each function.
        let mut whole = of(Ruling::MODULE).iter().find(|old| old.verdict.is_finding());
        whole.take_if(|_| !results.iter().all(|result| passes(result)));
        for result in results {
            let earlier = of(&result.function);
            let is_this = |old: &&CheckResult| match (&old.signature, &result.signature) {
                (Some(old), Some(new)) if older.is_empty() || older.contains_key(new) => is_same(old, new, older),
                _ => old.verdict == result.verdict,
            };
            // Where the file itself was checked, its fault does not hide behind another file's with that signature.
            let already_there = match &result.signature {
                Some(signature) if all.is_empty() => self.has(signature, older),
                _ => earlier.iter().any(is_this),
            };
            let was_handled = match result.function.as_str() {
                Ruling::MODULE => !all.is_empty() && earlier.is_empty(),
                _ => !earlier.is_empty() && earlier.iter().all(|old| passes(old)),
            };
            if result.standing == Some(Standing::New) && already_there {
                result.standing = Some(Standing::AlreadyThere);
            } else if result.verdict == Verdict::Unknown
                && was_handled
                && let Some(verdict) = result.unjudged.and_then(|why| why.as_regression())
            {
                (result.verdict, result.standing) = (verdict, Some(Standing::New));
            } else if passes(result)
                && let Some(fault) = whole.take().or(earlier.iter().find(|old| old.verdict.is_finding()))
            {
                (result.standing, result.signature) = (Some(Standing::Fixed), fault.signature.clone());
            }
        }
    }
}
