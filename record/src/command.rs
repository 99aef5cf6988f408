//! A program with its arguments, as users write it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A command as a shell would split it. `{in}` and `{out}` stand for files; without them it uses its standard streams.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CommandLine {
    text: String,
    words: Vec<String>,
}

impl CommandLine {
    pub fn from_words<W: Into<String>>(words: impl IntoIterator<Item = W>) -> CommandLine {
        let words: Vec<String> = words.into_iter().map(Into::into).collect();
        CommandLine { text: quoted(&words), words }
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The name of the program without its folder.
    pub fn program_name(&self) -> &str {
        self.words.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    /// The command with one more word at its end.
    pub fn with_word(&self, word: &str) -> CommandLine {
        CommandLine::from_words(self.words.iter().map(String::as_str).chain([word]))
    }

    pub fn mentions(&self, placeholder: &str) -> bool {
        self.words.iter().any(|word| word.contains(placeholder))
    }

    /// The command of a program that only judges a file: it gets `{in}` as its last word if it has none.
    pub fn naming_its_input(&self) -> CommandLine {
        let last = (!self.mentions("{in}")).then_some("{in}");
        CommandLine::from_words(self.words.iter().map(String::as_str).chain(last))
    }

    /// Fills in `{steps}`: as a word of its own it becomes one word for each step, and within a word a comma list.
    pub fn with_steps(&self, steps: &[String]) -> CommandLine {
        let fill = |word: &String| match word.as_str() {
            "{steps}" => steps.to_vec(),
            _ => vec![word.replace("{steps}", &steps.join(","))],
        };
        CommandLine::from_words(self.words.iter().flat_map(fill))
    }

    /// The command for a person to paste into a shell.
    pub fn for_shell(&self, input: &str, output: &str) -> String {
        let redirect = |placeholder, text: String| if self.mentions(placeholder) { String::new() } else { text };
        let words = quoted(&self.filled(input, output));
        words + &redirect("{in}", format!(" < {input}")) + &redirect("{out}", format!(" > {output}"))
    }

    /// The words, with these paths for `{in}` and `{out}`.
    pub fn filled(&self, input: &str, output: &str) -> Vec<String> {
        self.words.iter().map(|word| word.replace("{in}", input).replace("{out}", output)).collect()
    }
}

/// `words` as a shell must be given them.
pub fn quoted(words: &[String]) -> String {
    shell_words::join(words)
}

impl FromStr for CommandLine {
    type Err = Error;

    fn from_str(text: &str) -> Result<CommandLine> {
        match shell_words::split(text) {
            Ok(words) if words.is_empty() => Err(Error::EmptyCommand),
            Ok(words) => Ok(CommandLine { text: text.to_owned(), words }),
            Err(cause) => Err(Error::Command { text: text.to_owned(), cause }),
        }
    }
}

impl TryFrom<String> for CommandLine {
    type Error = Error;

    fn try_from(text: String) -> Result<CommandLine> {
        text.parse()
    }
}

impl From<CommandLine> for String {
    fn from(command: CommandLine) -> String {
        command.text
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
