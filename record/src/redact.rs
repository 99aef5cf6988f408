//! Keeps home folders and the secrets of command lines out of text that gets posted.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const MASK: &str = "REDACTED";
/// A shorter secret is replaced only after its name, since it could be any word.
const SHORTEST_ALONE: usize = 6;
/// The end of the name of a flag, header or variable that holds a secret.
const SECRET_NAME: &str = r"(?i:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|apikey|\bkey|_key|\bauth|_auth|licen[cs]e)";

/// Each has the secret as its one group that takes part.
static SECRETS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    // Quotes may be nested, as `'\''`, since one command can hold another.
    let value = r#"(?:(?:'\\'')|')([^']+)'|\\?"([^"\\]+)|([^\s'"\\&{-][^\s'"\\&]*)"#;
    [
        format!(r"{SECRET_NAME}(?:=|: ?)(?:(?i:bearer|basic) )?(?:{value})"),
        format!(r"(?:^|[\s'\x22])--?[\w-]*{SECRET_NAME}\s+(?:{value})"),
        r"://([^/\s@'\x22]+)@".to_owned(),
        r"(?:^|\s)(?:-u|--user)[ =]([^\s:'\x22]+:[^\s'\x22]+)".to_owned(),
        r"\b((?:gh[opsur]_|github_pat_|glpat-|xox[abprs]-|sk-|hf_|AKIA|eyJ)[\w.-]{12,})".to_owned(),
    ]
    .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
});

static HOMES: LazyLock<Regex> = LazyLock::new(|| {
    let own = std::env::var("HOME").ok().map(|home| home.trim_end_matches('/').to_owned());
    let own = own.filter(|home| !home.is_empty()).map(|home| regex_lite::escape(&home) + "|").unwrap_or_default();
    let home = format!(r"(?:{own}/(?:home|Users)/[^/\s'\x22:]+|/root)");
    // It may follow a flag of one letter, as in `-I/home/…`.
    Regex::new(&format!(r"(^|[^\w.]|-\w){home}($|[/\s'\x22:,)])")).expect("the pattern is valid")
});

/// Knows the secrets of some commands, wherever they turn up again: a tool may print its own arguments.
pub struct Redactor {
    replacements: Vec<(String, String)>,
}

impl Redactor {
    /// A secret is known by the name of its flag or variable, by its place in a URL, by a well-known prefix, or by
    /// being the value of such a variable in the environment.
    pub fn new(commands: impl IntoIterator<Item = impl AsRef<str>>) -> Redactor {
        let is_secret = Regex::new(&format!("{SECRET_NAME}$")).expect("the pattern is valid");
        let variables = std::env::vars_os().filter(|(name, _)| is_secret.is_match(&name.to_string_lossy()));
        let variables: Vec<_> = variables.filter_map(|(_, value)| value.into_string().ok()).collect();
        let mut found = BTreeMap::new();
        for command in commands {
            let command = command.as_ref();
            for value in variables.iter().filter(|value| value.len() >= SHORTEST_ALONE && command.contains(*value)) {
                found.insert(value.clone(), MASK.to_owned());
            }
            for groups in SECRETS.iter().flat_map(|pattern| pattern.captures_iter(command)) {
                let (Some(whole), Some(secret)) = (groups.get(0), groups.iter().skip(1).flatten().next()) else {
                    continue;
                };
                let start = if secret.len() >= SHORTEST_ALONE { secret.start() } else { whole.start() };
                found.insert(command[start..secret.end()].to_owned(), command[start..secret.start()].to_owned() + MASK);
            }
        }
        let mut replacements = Vec::from_iter(found);
        // One secret may be part of another.
        replacements.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        Redactor { replacements }
    }

    /// `text` with `~` for each home folder, and without the secrets.
    pub fn text(&self, text: &str) -> String {
        let text = self.replacements.iter().fold(text.to_owned(), |text, (secret, mask)| text.replace(secret, mask));
        // Two folders in a row share the character between them, so one pass leaves every other.
        (0..2)
            .fold(text, |text, _| if text.contains('/') { HOMES.replace_all(&text, "${1}~${2}").into() } else { text })
    }

    /// `data` with each of its strings redacted.
    pub fn data<T: Serialize + DeserializeOwned>(&self, data: &T) -> serde_json::Result<T> {
        let mut json = serde_json::to_value(data)?;
        self.walk(&mut json);
        serde_json::from_value(json)
    }

    fn walk(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.walk(field)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Redactor;

    #[test]
    fn secrets_and_home_folders_go() {
        let cases = [
            ("/home/ann/opt --api-key=abc123xyz -S", "~/opt --api-key=REDACTED -S"),
            ("cc --token hunter2 -I/Users/bo/inc /home/a /home/b", "cc --token REDACTED -I~/inc ~ ~"),
            ("env DB_PASSWORD=42 cc -O42", "env DB_PASSWORD=REDACTED cc -O42"),
            ("cc --password 'two words' {in}", "cc --password 'REDACTED' {in}"),
            ("curl -H 'Authorization: Bearer abcdef.ghi' x", "curl -H 'Authorization: Bearer REDACTED' x"),
            ("curl https://ann:pw1234@host/c?token=s3cr3t&v=1", "curl https://REDACTED@host/c?token=REDACTED&v=1"),
            ("remote ghp_0123456789abcdefgh {in}", "remote REDACTED {in}"),
            (
                "opt -passes=monkey --no-auth -S /src/home/x/y {in}",
                "opt -passes=monkey --no-auth -S /src/home/x/y {in}",
            ),
        ];
        for (command, shown) in cases {
            assert_eq!(Redactor::new([command]).text(command), shown);
        }
        assert_eq!(Redactor::new(["cc --secret=abc123xyz"]).text("bad key abc123xyz"), "bad key REDACTED");
    }
}
