//! Between a subject and its description.

use passproof_passes::Pass;
use passproof_record::{SubjectKind, SubjectRecord, SubjectSpec};

use super::{Driver, Subject, Tool};
use crate::error::{Error, Result};

impl Subject {
    /// `None` if `spec` names no passes, tool or driver.
    pub fn of_spec(spec: &SubjectSpec) -> Result<Option<Subject>> {
        let usage = |message: &str| Err(Error::Usage(message.to_owned()));
        let parse = |name: &String| name.parse::<Pass>().map_err(|error| Error::Usage(error.to_string()));
        if let Some(name) = &spec.driver {
            if *spec
                != (SubjectSpec {
                    driver: spec.driver.clone(),
                    tool_timeout: spec.tool_timeout,
                    ..SubjectSpec::default()
                })
            {
                return usage("a `driver` goes with nothing but a `tool-timeout`");
            }
            let mut driver = Driver::new(name.clone());
            driver.timeout = spec.tool_timeout.unwrap_or(driver.timeout);
            return Ok(Some(Subject::Driver(driver)));
        }
        let Some(command) = &spec.tool else {
            if *spec != (SubjectSpec { pass: spec.pass.clone(), ..SubjectSpec::default() }) {
                return usage("`steps`, `contract`, `baseline-tool` and `tool-timeout` need a `tool`");
            }
            let passes = spec.pass.iter().map(parse).collect::<Result<Vec<_>>>()?;
            return Ok((!passes.is_empty()).then_some(Subject::Passes(passes)));
        };
        if !spec.pass.is_empty() {
            return usage("a subject is either passes or a tool");
        }
        if spec.baseline_tool.iter().chain([command]).any(|line| line.mentions("{steps}") == spec.steps.is_empty()) {
            return usage("`steps` and `{steps}` in the command go together");
        }
        let mut tool = Tool::new(command.clone());
        tool.steps.clone_from(&spec.steps);
        tool.contract = spec.contract.as_ref().map(parse).transpose()?;
        tool.baseline.clone_from(&spec.baseline_tool);
        tool.timeout = spec.tool_timeout.unwrap_or(tool.timeout);
        Ok(Some(Subject::Tool(tool)))
    }

    /// A record with its name and nothing in it.
    pub(crate) fn empty_record(&self) -> SubjectRecord {
        let kind = match self {
            Subject::Passes(_) => SubjectKind::BuiltIn,
            Subject::Tool(_) => SubjectKind::Tool,
            Subject::Driver(_) => SubjectKind::Driver,
            Subject::Function { .. } => SubjectKind::Function,
            Subject::Given(_) => SubjectKind::Given,
        };
        let broken = self.tool().and_then(Tool::broken).map(str::to_owned);
        SubjectRecord { name: self.to_string(), kind, broken, ..SubjectRecord::default() }
    }

    /// Empty for the subjects that no flag can name.
    pub fn spec(&self) -> SubjectSpec {
        match self {
            Subject::Passes(_) => SubjectSpec { pass: self.steps(), ..SubjectSpec::default() },
            Subject::Tool(tool) => SubjectSpec {
                pass: Vec::new(),
                driver: None,
                tool: Some(tool.command.clone()),
                steps: tool.steps.clone(),
                contract: tool.contract.as_ref().map(Pass::to_string),
                baseline_tool: tool.baseline.clone(),
                tool_timeout: (tool.timeout != Tool::DEFAULT_TIMEOUT).then_some(tool.timeout),
            },
            Subject::Driver(driver) => SubjectSpec {
                driver: Some(driver.name.clone()),
                tool_timeout: (driver.timeout != Tool::DEFAULT_TIMEOUT).then_some(driver.timeout),
                ..SubjectSpec::default()
            },
            Subject::Function { .. } | Subject::Given(_) => SubjectSpec::default(),
        }
    }
}
