//! Labels a record's findings by what the runs before a change found.

use std::collections::{BTreeMap, HashMap, HashSet};

use passproof_record::{CheckResult, Record, Ruling, Standing, SubjectRecord, Verdict};

/// What the baseline has to say on one subject.
#[derive(Default)]
struct Earlier<'a> {
    signatures: HashSet<&'a str>,
    /// The faults in each file that was checked, by function.
    files: HashMap<&'a str, HashMap<&'a str, &'a CheckResult>>,
}

/// Gives the baseline's signatures that neither came up again nor were shown to be fixed. Fuzzing can miss a fault
/// that is still there, so only a result on the same file makes one fixed.
pub(crate) fn compare(record: &mut Record, baseline: &Record) -> Vec<String> {
    let names: HashSet<_> = record.subjects.iter().map(|subject| subject.name.as_str()).collect();
    // A tool's old build has another path, and so another name.
    let renamed = Earlier::of(baseline.subjects.iter().filter(|subject| !names.contains(subject.name.as_str())));
    let namesakes: HashMap<_, _> = baseline.subjects.iter().map(|it| (&it.name, Earlier::of([it]))).collect();
    for subject in &mut record.subjects {
        namesakes.get(&subject.name).unwrap_or(&renamed).label(subject);
    }

    let sighted = record.findings().map(|sighting| &sighting.signature);
    let ruled = record.results().filter_map(|result| result.signature.as_ref());
    let mut settled: HashSet<_> = sighted.chain(ruled).chain(record.fixed.iter().map(|it| &it.signature)).collect();
    let open = baseline.findings().filter(|it| it.standing != Standing::Fixed && settled.insert(&it.signature));
    open.map(|sighting| sighting.signature.clone()).collect()
}

impl<'a> Earlier<'a> {
    fn of(subjects: impl IntoIterator<Item = &'a SubjectRecord>) -> Earlier<'a> {
        let mut earlier = Earlier::default();
        for subject in subjects {
            let unfixed = subject.findings.iter().filter(|sighting| sighting.standing != Standing::Fixed);
            earlier.signatures.extend(unfixed.map(|sighting| sighting.signature.as_str()));
            for result in &subject.results {
                let faults = earlier.files.entry(&result.file).or_default();
                if result.verdict.is_finding() {
                    faults.insert(&result.function, result);
                }
            }
        }
        earlier
    }

    fn label(&self, subject: &mut SubjectRecord) {
        for sighting in &mut subject.findings {
            if sighting.standing == Standing::New && self.signatures.contains(sighting.signature.as_str()) {
                sighting.standing = Standing::AlreadyThere;
            }
        }
        let mut files = BTreeMap::<_, Vec<_>>::new();
        subject.results.iter_mut().for_each(|result| files.entry(result.file.clone()).or_default().push(result));
        files.into_iter().for_each(|(file, results)| self.label_file(&file, results));
    }

    fn label_file(&self, file: &str, results: Vec<&mut CheckResult>) {
        let faults = self.files.get(file);
        let passes = |result: &CheckResult| result.verdict < Verdict::Unknown;
        // A fault in the whole module is fixed once, not in each function.
        let mut whole = faults.and_then(|faults| faults.get(Ruling::MODULE));
        whole = whole.filter(|_| results.iter().all(|result| passes(result)));
        for result in results {
            let fault = faults.and_then(|faults| faults.get(result.function.as_str()));
            // Where the file itself was checked, its fault does not hide behind another file's with that signature.
            let already_there = match faults {
                Some(_) => fault.is_some_and(|fault| fault.verdict == result.verdict),
                None => result.signature.as_deref().is_some_and(|signature| self.signatures.contains(signature)),
            };
            if result.standing == Some(Standing::New) && already_there {
                result.standing = Some(Standing::AlreadyThere);
            } else if let Some(fault) = whole.take().or(fault).filter(|_| passes(result)) {
                (result.standing, result.signature) = (Some(Standing::Fixed), fault.signature.clone());
            }
        }
    }
}
