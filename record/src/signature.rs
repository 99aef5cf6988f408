//! The form of signatures, which people copy into lists of known findings.
//!
//! A signature is fields with ` | ` between them: the verdict, the step that is to blame if one is known, and what
//! tells the cause from others. A result of `check` adds its place.
//!
//! Format version 1 wrote `VERDICT in STEP: KIND [WORDS]`. Lists may still have such entries, so each finding also
//! says what version 1 would have called it.

use crate::{Finding, Verdict};

const SEPARATOR: &str = " | ";
/// Stands for `differs`, and for `invalid` where the same rewrite could give either.
const MISCOMPILE: &str = "miscompile";
/// Stands for the cause of a finding that is not reduced.
const UNREDUCED: &str = "not reduced";

/// What the signatures of all faults with this verdict in this step begin with.
pub fn family(verdict: Verdict, step: Option<&str>) -> String {
    let verdict = if verdict == Verdict::Differs { MISCOMPILE.to_owned() } else { verdict.to_string() };
    format!("{verdict}{SEPARATOR}{}", step.map(|step| format!("{step}{SEPARATOR}")).unwrap_or_default())
}

pub fn join<'a>(verdict: Verdict, step: Option<&str>, fields: impl IntoIterator<Item = &'a str>) -> String {
    family(verdict, step) + &Vec::from_iter(fields.into_iter().filter(|field| !field.is_empty())).join(SEPARATOR)
}

/// The signature that `finding` has for as long as its cause is not known.
pub fn unreduced(finding: &Finding) -> String {
    let fault = &finding.fault;
    join(fault.verdict, finding.step.as_deref(), [fault.origin.text().unwrap_or_default(), UNREDUCED])
}

/// Whether reducing a finding with the signature `unreduced` could give it the signature `other`.
pub fn may_become(unreduced: &str, other: &str) -> bool {
    unreduced.strip_suffix(UNREDUCED).is_some_and(|start| other.starts_with(start))
}

/// The signature of `cause` in one function of one file.
pub fn at_place(cause: &str, file: &str, function: &str) -> String {
    format!("{cause}{SEPARATOR}{file}: {function}")
}

/// A signature of format version 1, as it is compared. The kind of a difference is left out, since it was one of our
/// messages. `None` for any later signature.
pub fn version_1(signature: &str) -> Option<String> {
    let (head, rest) = signature.split_once(": ").filter(|(head, _)| !head.contains(SEPARATOR))?;
    if head.split(' ').next() != Some("differs") {
        return Some(signature.to_owned());
    }
    Some(format!("{head}:{}", rest.find(" [").map_or("", |words| &rest[words..])))
}

/// Whether `old` is a signature of format version 1 for the fault that has these `names` in that form.
///
/// Version 1 reduced a module under the whole pipeline, which left more in it. So where the kind of failure is known,
/// `old` may have words beside those of a name.
pub fn is_version_1_of(old: &str, names: &[String]) -> bool {
    fn parts(signature: &str) -> Option<(&str, Vec<&str>)> {
        let (start, words) = signature.strip_suffix(']')?.rsplit_once(" [")?;
        Some((start, words.split(", ").collect()))
    }
    let Some(old) = version_1(old) else { return false };
    let has_its_words = |name: &String| match (parts(&old), parts(name)) {
        (Some((old_start, old_words)), Some((start, words))) => {
            old_start == start && !start.starts_with("differs") && words.iter().all(|word| old_words.contains(word))
        }
        _ => false,
    };
    names.contains(&old) || names.iter().any(has_its_words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_forms_cannot_be_taken_for_each_other() {
        let signature = at_place(&join(Verdict::Differs, Some("gvn"), ["sub -> add", ""]), "a/b.ll", "f");
        assert_eq!(signature, "miscompile | gvn | sub -> add | a/b.ll: f");
        assert_eq!(version_1(&signature), None);
        assert_eq!(
            version_1("differs in gvn: undefined behaviour: data race [loop]").unwrap(),
            "differs in gvn: [loop]"
        );
        assert_eq!(version_1("crash: Assertion `a | b' failed.").unwrap(), "crash: Assertion `a | b' failed.");
    }

    #[test]
    fn an_old_crash_may_have_had_more_left_in_its_module() {
        let names = ["crash: SIGSEGV [insertvalue]", "differs: [sdiv]"].map(str::to_owned);
        assert!(is_version_1_of("crash: SIGSEGV [extractvalue, insertvalue]", &names));
        assert!(is_version_1_of("differs: poison [sdiv]", &names));
        assert!(
            !is_version_1_of("crash: SIGSEGV [fdiv]", &names)
                && !is_version_1_of("differs: poison [neg, sdiv]", &names)
        );
    }
}
