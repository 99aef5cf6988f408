//! A subject as users describe it: in flags, in a configuration file, and in a saved finding.

use std::time::Duration;

use passproof_passes::Pass;
use serde::{Deserialize, Serialize};

use super::{Subject, Tool};
use crate::error::{Error, Result};
use crate::process::CommandLine;

/// Each field is the flag of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SubjectSpec {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pass: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<CommandLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_tool: Option<CommandLine>,
    #[serde(with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    pub tool_timeout: Option<Duration>,
}

impl SubjectSpec {
    /// `None` if it names neither passes nor a tool.
    pub fn subject(&self) -> Result<Option<Subject>> {
        let usage = |message: &str| Err(Error::Usage(message.to_owned()));
        let parse = |name: &String| name.parse::<Pass>().map_err(|error| Error::Usage(error.to_string()));
        let Some(command) = &self.tool else {
            if *self != (SubjectSpec { pass: self.pass.clone(), ..SubjectSpec::default() }) {
                return usage("`steps`, `contract`, `baseline-tool` and `tool-timeout` need a `tool`");
            }
            let passes = self.pass.iter().map(parse).collect::<Result<Vec<_>>>()?;
            return Ok((!passes.is_empty()).then_some(Subject::Passes(passes)));
        };
        if !self.pass.is_empty() {
            return usage("a subject is either passes or a tool");
        }
        if self.baseline_tool.iter().chain([command]).any(|line| line.mentions("{steps}") == self.steps.is_empty()) {
            return usage("`steps` and `{steps}` in the command go together");
        }
        let mut tool = Tool::new(command.clone());
        tool.steps.clone_from(&self.steps);
        tool.contract = self.contract.as_ref().map(parse).transpose()?;
        tool.baseline.clone_from(&self.baseline_tool);
        tool.timeout = self.tool_timeout.unwrap_or(tool.timeout);
        Ok(Some(Subject::Tool(tool)))
    }

    /// The words that give this subject on the command line.
    pub fn flags(&self) -> Vec<String> {
        let list = |names: &[String]| (!names.is_empty()).then(|| names.join(","));
        let values = [
            ("--pass", list(&self.pass)),
            ("--tool", self.tool.as_ref().map(CommandLine::to_string)),
            ("--steps", list(&self.steps)),
            ("--contract", self.contract.clone()),
            ("--baseline-tool", self.baseline_tool.as_ref().map(CommandLine::to_string)),
            ("--tool-timeout", self.tool_timeout.map(|timeout| humantime::format_duration(timeout).to_string())),
        ];
        values.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }
}

impl Subject {
    /// Empty for the subjects that no flag can name.
    pub fn spec(&self) -> SubjectSpec {
        match self {
            Subject::Passes(_) => SubjectSpec { pass: self.steps(), ..SubjectSpec::default() },
            Subject::Tool(tool) => SubjectSpec {
                pass: Vec::new(),
                tool: Some(tool.command.clone()),
                steps: tool.steps.clone(),
                contract: tool.contract.as_ref().map(Pass::to_string),
                baseline_tool: tool.baseline.clone(),
                tool_timeout: (tool.timeout != Tool::DEFAULT_TIMEOUT).then_some(tool.timeout),
            },
            Subject::Function { .. } | Subject::Given(_) => SubjectSpec::default(),
        }
    }
}

/// Splits at the commas that no bracket encloses, so that `sroa,loop(licm,indvars)` is two steps.
pub fn split_list(text: &str) -> Vec<String> {
    let mut depth = 0;
    let separates = |character| {
        depth += i32::from(matches!(character, '(' | '<')) - i32::from(matches!(character, ')' | '>'));
        character == ',' && depth == 0
    };
    text.split(separates).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn brackets_keep_a_step_whole() {
        assert_eq!(super::split_list("sroa, loop(licm,indvars),x<a,b>,"), ["sroa", "loop(licm,indvars)", "x<a,b>"]);
    }
}
