//! A query as SMT-LIB commands, and a solver's responses as an answer.

use super::process::END_OF_REPLY;
use super::{Answer, Query, SolverError};

/// How many characters of a solver's own message are shown.
const MESSAGE_LENGTH: usize = 200;

/// The whole input of a solver that knows only the standard.
pub fn standard(query: &Query) -> String {
    let options = "(set-option :print-success false)\n(set-option :produce-models true)\n(set-logic ALL)";
    format!("{options}\n{}(check-sat)\n{}(exit)\n", query.script, get_values(query))
}

/// One of many queries to the same Z3. `pop` takes a tenth of a millisecond, where `reset` takes seven.
pub fn for_z3(query: &Query) -> String {
    let tactic = match &*query.tactics {
        [] => "default".to_owned(),
        tactics => format!("(then {})", tactics.join(" ")),
    };
    let check = format!("(check-sat-using (try-for {tactic} {}))", query.milliseconds());
    format!("(push)\n{}{check}\n{}(pop)\n(echo \"{END_OF_REPLY}\")\n", query.script, get_values(query))
}

/// Sent whatever the result will be. Without a model it draws an error, which is not read.
fn get_values(query: &Query) -> String {
    let names: Vec<&str> = query.wanted.iter().map(|(name, _)| &**name).collect();
    if names.is_empty() { String::new() } else { format!("(get-value ({}))\n", names.join(" ")) }
}

/// Warnings may come before the result. An error may not, because the solver has then skipped a part of the query.
pub fn answer(reply: &str, query: &Query) -> Answer {
    let shortened = |text: &str| text.trim().chars().take(MESSAGE_LENGTH).collect::<String>();
    let mut lines = reply.lines().map(str::trim);
    while let Some(line) = lines.next() {
        return match line {
            "unsat" => Answer::Unsat,
            "unknown" => Answer::Failed(SolverError::GaveUp),
            "sat" => {
                let rest = lines.collect::<Vec<_>>().join(" ");
                values(&rest, query).map_or_else(|| Answer::Failed(SolverError::NoModel(shortened(&rest))), Answer::Sat)
            }
            _ if line.starts_with("(error") => Answer::Failed(SolverError::Refused(shortened(line))),
            _ => continue,
        };
    }
    let first_words = reply.lines().find(|line| !line.trim().is_empty());
    Answer::Failed(first_words.map_or(SolverError::Died, |line| SolverError::NoAnswer(shortened(line))))
}

/// Reads the response to `get-value`: `((NAME VALUE) …)`, in the order in which they were asked for.
fn values(response: &str, query: &Query) -> Option<Vec<u128>> {
    let mut words = response.split(['(', ')', ' ', '\t']).filter(|word| !word.is_empty());
    let mut next_value = |name: &str| {
        if words.next()?.trim_matches('|') != name {
            return None;
        }
        match words.next()? {
            // `(_ bvVALUE WIDTH)`
            "_" => words.next()?.strip_prefix("bv")?.parse().ok().zip(words.next()).map(|(value, _)| value),
            word => literal(word),
        }
    };
    query.wanted.iter().map(|(name, _)| next_value(name)).collect()
}

/// The value of `true`, `false`, `#x…` or `#b…`.
pub fn literal(word: &str) -> Option<u128> {
    match word.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => word.parse::<bool>().ok().map(u128::from),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn read(reply: &str) -> Answer {
        let wanted = vec![("a".to_owned(), 1), ("b".to_owned(), 8)];
        answer(reply, &Query { script: String::new(), tactics: Vec::new(), wanted, limit: Duration::ZERO })
    }

    #[test]
    fn values_are_read_in_every_spelling() {
        for value in ["#x2a", "#b00101010", "(_ bv42 8)"] {
            assert_eq!(read(&format!("a warning\r\nsat\r\n((a true)\n (|b| {value}))\n")), Answer::Sat(vec![1, 42]));
        }
    }

    #[test]
    fn an_error_counts_only_before_the_result() {
        assert_eq!(read("unsat\n(error \"no model\")\n"), Answer::Unsat);
        let refused = SolverError::Refused("(error \"x\")".to_owned());
        assert_eq!(read("(error \"x\")\nunsat\n"), Answer::Failed(refused));
    }

    #[test]
    fn an_incomplete_reply_is_a_failure() {
        assert_eq!(read(""), Answer::Failed(SolverError::Died));
        assert_eq!(read("not unsat\n"), Answer::Failed(SolverError::NoAnswer("not unsat".to_owned())));
        assert_eq!(read("sat\n((a true)"), Answer::Failed(SolverError::NoModel("((a true)".to_owned())));
    }
}
