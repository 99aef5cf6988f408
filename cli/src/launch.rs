//! The flags that fix parts of a launch, and specialisation constants.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use clap::Args;
use passproof_check::compare::LaunchChoice;
use serde_json::Value;

#[derive(Args)]
#[command(next_help_heading = "Launching")]
pub struct LaunchArgs {
    /// The size of a workgroup, where the module leaves it open
    #[arg(long, value_name = "X,Y,Z", value_parser = workgroup)]
    workgroup: Option<[u32; 3]>,
    /// How many workgroups are launched
    #[arg(long, value_name = "X,Y,Z", value_parser = extent)]
    groups: Option<[u32; 3]>,
    /// The size of a subgroup
    #[arg(long, value_name = "N", value_parser = subgroup)]
    subgroup: Option<u32>,
    /// The value of a specialisation constant. May be repeated
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = constant)]
    constants: Vec<(u32, Value)>,
}

impl LaunchArgs {
    pub fn launch(&self) -> LaunchChoice {
        LaunchChoice { workgroup: self.workgroup, groups: self.groups, subgroup: self.subgroup }
    }

    pub fn constants(&self) -> BTreeMap<u32, Value> {
        self.constants.iter().cloned().collect()
    }
}

/// Axes that are left out are 1.
fn extent(text: &str) -> Result<[u32; 3]> {
    let (sizes, mut extent) =
        (text.split(',').map(|size| size.trim().parse()).collect::<Result<Vec<u32>, _>>()?, [1; 3]);
    ensure!(sizes.len() <= 3 && !sizes.contains(&0), "give up to three numbers above zero");
    extent[..sizes.len()].copy_from_slice(&sizes);
    Ok(extent)
}

fn workgroup(text: &str) -> Result<[u32; 3]> {
    let sizes = extent(text)?;
    let most = LaunchChoice::MOST_INVOCATIONS;
    ensure!(sizes.into_iter().fold(1, u32::saturating_mul) <= most, "a workgroup has at most {most} invocations");
    Ok(sizes)
}

fn subgroup(text: &str) -> Result<u32> {
    let size: u32 = text.parse()?;
    ensure!(size.is_power_of_two() && size <= 128, "a subgroup's size is a power of two up to 128");
    Ok(size)
}

fn constant(text: &str) -> Result<(u32, Value)> {
    let (id, value) = text.split_once('=').context("write it as ID=VALUE")?;
    // What is not JSON may still be a scalar of an input, such as 0x1f or inf.
    Ok((id.trim().parse()?, serde_json::from_str(value).unwrap_or_else(|_| value.trim().into())))
}
