//! What a subject changed in a module, as rows of two sides.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

/// A module of up to this many lines is shown whole, so that it can be copied out of the report.
const WHOLE_LINES: usize = 80;
const CONTEXT_LINES: usize = 3;
const MOST_ROWS: usize = 240;
/// After this, the rest of the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_millis(100);

pub(crate) struct Diff<'a> {
    pub runs: Vec<Run<'a>>,
    /// The rows that there was no room for.
    pub left_out: usize,
}

/// Lines that follow one another.
pub(crate) enum Run<'a> {
    Kept(Vec<&'a str>),
    Replaced {
        before: Vec<&'a str>,
        after: Vec<&'a str>,
    },
    /// Kept lines that are far from any change.
    Gap,
}

impl<'a> Diff<'a> {
    pub fn new(before: &'a str, after: &'a str) -> Diff<'a> {
        let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
        let context = if before.len() <= WHOLE_LINES { WHOLE_LINES } else { CONTEXT_LINES };
        let changes = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
        let mut hunks = changes.grouped_ops(context);
        if hunks.is_empty() {
            hunks.push(changes.ops().to_vec());
        }
        let (mut diff, mut room) = (Diff { runs: Vec::new(), left_out: 0 }, MOST_ROWS);
        for hunk in hunks {
            if room > 0 && !diff.runs.is_empty() {
                diff.runs.push(Run::Gap);
            }
            for (tag, old, new) in hunk.iter().map(|change| change.as_tag_tuple()) {
                let rows = old.len().max(new.len());
                let shown = rows.min(room);
                (room, diff.left_out) = (room - shown, diff.left_out + rows - shown);
                let [before, after] = [&before[old], &after[new]].map(|side| side[..shown.min(side.len())].to_vec());
                diff.runs.push(if tag == DiffTag::Equal { Run::Kept(before) } else { Run::Replaced { before, after } });
            }
        }
        diff
    }

    /// With a mark before each line, as `diff -u` has.
    pub fn unified(&self) -> String {
        let marked = |mark, lines: &[&str]| lines.iter().flat_map(|&line| [mark, line, "\n"]).collect::<String>();
        let text = |run: &Run| match run {
            Run::Kept(lines) => marked(" ", lines),
            Run::Replaced { before, after } => marked("-", before) + &marked("+", after),
            Run::Gap => "@@\n".to_owned(),
        };
        self.runs.iter().map(text).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_module_is_shown_whole() {
        assert_eq!(Diff::new("a\r\nb\r\nc\r\n", "a\nx\ny\nc").unified(), " a\n-b\n+x\n+y\n c\n");
        assert_eq!(Diff::new("a\n", "a\n").unified(), " a\n");
    }

    #[test]
    fn a_large_module_is_shown_near_its_changes_as_far_as_there_is_room() {
        let before: String = (0..1000).map(|line| format!("{line}\n")).collect();
        let after = before.replace("\n4\n", "\n").replace("999", "x");
        assert_eq!(
            Diff::new(&before, &after).unified(),
            " 1\n 2\n 3\n-4\n 5\n 6\n 7\n@@\n 996\n 997\n 998\n-999\n+x\n"
        );
        assert_eq!(Diff::new(&before, "").left_out, 1000 - MOST_ROWS);
    }
}
