//! A subject as users describe it: in flags, in a configuration file, and in a saved finding.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::CommandLine;

/// Each field is the flag of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SubjectSpec {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pass: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<CommandLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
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
    /// The words that give this subject on the command line.
    pub fn flags(&self) -> Vec<String> {
        let list = |names: &[String]| (!names.is_empty()).then(|| names.join(","));
        let values = [
            ("--pass", list(&self.pass)),
            ("--tool", self.tool.as_ref().map(CommandLine::to_string)),
            ("--driver", self.driver.clone()),
            ("--steps", list(&self.steps)),
            ("--contract", self.contract.clone()),
            ("--baseline-tool", self.baseline_tool.as_ref().map(CommandLine::to_string)),
            ("--tool-timeout", self.tool_timeout.map(|timeout| humantime::format_duration(timeout).to_string())),
        ];
        values.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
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
