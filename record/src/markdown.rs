//! A finding as text for a bug tracker, and the quoting that keeps users' text from becoming markup.

use super::Finding;
use crate::{listing, quoted};

/// Trackers take some 65,000 characters, and a finding has up to six long parts.
const LONGEST_BLOCK: usize = 9_000;

/// `text` with each control character but newline and tab spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            // XML cannot hold the first two, and the others reorder the text around them.
            '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_default())
            }
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// More backticks than `text` has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// `text` as a code span on one line. In a table its pipes must be escaped too.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let (fence, pad) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// `text` as a code block.
pub fn fenced(language: &str, text: &str) -> String {
    let (text, fence) = (printable(&text.trim_end().replace("\r\n", "\n")), fence(text, 3));
    format!("{fence}{language}\n{text}\n{fence}\n")
}

/// The whole finding, ready to paste.
pub fn for_tracker(finding: &Finding) -> String {
    let (before, after) = (finding.before_file(), finding.after_file());
    let language = if finding.is_spirv() { "text" } else { "llvm" };
    let (input, output) = (finding.before.text(), finding.after.as_ref().map_or("", |after| after.text()));
    let mut page = format!("# {}\n\n{}", code(&finding.signature), fenced("text", &finding.fault.reason));
    let mut section = |title: &str, language: &str, text: &str| {
        let shown = &text[..text.floor_char_boundary(LONGEST_BLOCK)];
        if !shown.trim().is_empty() {
            let rest = if shown.len() < text.len() { "\nThe rest is in the finding's folder.\n" } else { "" };
            page += &format!("\n## {title}\n\n{}{rest}", fenced(language, shown));
        }
    };
    section("Command", "sh", &command(finding, &before, &after));
    section("Version", "text", finding.tool_version.as_deref().unwrap_or_default());
    let instructions = |text| listing::split(text).map_or(text, |(_, code)| code);
    section("Before", language, instructions(input));
    section("After", language, instructions(output));
    section(
        "Failing input",
        "text",
        &finding.fault.counterexample.as_ref().map(ToString::to_string).unwrap_or_default(),
    );
    section("As an AmberScript", "text", finding.fault.script.as_deref().unwrap_or_default());
    section("Error output", "text", &finding.log);
    for (title, text) in [("The whole module before", input), ("The whole module after", output)] {
        // A script holds the whole module.
        if listing::split(text).is_some() && finding.fault.script.is_none() {
            section(title, language, text);
        }
    }
    let remarks = [
        (finding.flaky, " It does not happen every time."),
        (finding.already_there, " The baseline build goes wrong in the same way."),
        (!finding.reduced, " The module is not reduced."),
    ];
    let remarks: String = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
    page + &format!(
        "\nFound by passproof {}; `passproof replay` on this folder runs it again.{remarks}\n",
        finding.passproof
    )
}

/// The command that turns `before` into `after`, which for a tool needs no passproof.
pub fn command(finding: &Finding, before: &str, after: &str) -> String {
    let subject = &finding.subject;
    match &subject.tool {
        Some(tool) => tool.with_steps(&subject.steps).for_shell(before, after),
        None if subject.driver.is_some() => format!("passproof check {before} {}", quoted(&subject.flags())),
        None if subject.pass.is_empty() => format!("passproof check {before} {after}"),
        None => format!("passproof opt {before} {} -o {after}", quoted(&subject.flags())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_and_control_characters_stay_text() {
        assert_eq!(code("a`b\n\x1b"), "`` a`b \\u{1b} ``");
        assert_eq!(fenced("sh", "```\n<script>\n"), "````sh\n```\n<script>\n````\n");
    }
}
