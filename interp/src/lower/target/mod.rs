//! The functions that a module only declares, and that LLVM or a GPU target gives a meaning.
//!
//! Each target has a table from names to steps. Nothing has checked the signature of such a call, so a table first asks the
//! [`Call`] for operands of the kinds that it needs. A call that no table takes is an external one.

mod amdgpu;
mod call;
mod constrained;
mod llvm;
mod nvvm;
mod opencl;

use passproof_ir::{Environment, Func};

pub(super) use self::amdgpu::Packets;
pub(super) use self::call::{Call, Decoded, Refusal, listed, require};
pub(crate) use self::opencl::is_built_in;
use super::instruction::Operation;
use super::{Lowering, Result, dxil};
use crate::program::Span;

/// Lowers a call of a declared function, whose arguments are the operands of `operation`. `None` leaves it to be an external one.
pub(super) fn call(lowering: &mut Lowering, callee: Func, operation: Operation) -> Result<Option<Span>> {
    let (module, call) = (lowering.module, Call::new(lowering, operation));
    let name = &module.symbols[module[callee].name];
    let lowered = match name.strip_prefix("llvm.").map(|name| stem(name).split_once('.').unwrap_or((stem(name), ""))) {
        Some(("amdgcn", name)) => lowering.amdgpu_call(name, &call),
        Some(("r600", name)) => lowering.r600_call(name, &call),
        Some(("nvvm", name)) => lowering.nvvm_call(name, &call),
        Some(_) => lowering.llvm_call(stem(&name["llvm.".len()..]), &call),
        None if lowering.has_device_library() => lowering.library_call(name, &call),
        None => Err(Refusal::NotListed),
    };
    match lowering.accept(lowered, &call)? {
        None => dxil::call(lowering, callee, operation),
        modelled => Ok(modelled),
    }
}

/// The name of an intrinsic without the suffixes that name its overloaded types.
fn stem(mut name: &str) -> &str {
    let is_type = |word: &str| {
        let lane = word.strip_prefix('v').map_or(word, |rest| rest.trim_start_matches(|it: char| it.is_ascii_digit()));
        let width = ["i", "f", "bf", "p"].iter().find_map(|kind| lane.strip_prefix(kind));
        // These two are parts of names.
        width.is_some_and(|width| width.parse::<u32>().is_ok()) && !matches!(word, "i24" | "i4")
    };
    while let Some((rest, last)) = name.rsplit_once('.')
        && is_type(last)
    {
        name = rest;
    }
    name
}

/// A name that ends in `.x`, `.y` or `.z`, as the rest of it and the axis.
fn split_axis(name: &str) -> Option<(&str, u8)> {
    let (name, axis) = name.rsplit_once('.')?;
    Some((name, ["x", "y", "z"].iter().position(|&known| known == axis)? as u8))
}

/// Lowers the calls whose names it lists.
type Table<'a> = fn(&mut Lowering<'a>, &str, &Call) -> Decoded<Span>;

impl<'a> Lowering<'a> {
    fn first_listed(&mut self, tables: &[Table<'a>], name: &str, call: &Call) -> Decoded<Span> {
        let mut lowered = tables.iter().map(|table| table(self, name, call));
        lowered.find(|it| !matches!(it, Err(Refusal::NotListed))).unwrap_or(Err(Refusal::NotListed))
    }
    /// What a table has made of a call, if it has taken it and given a value of its type.
    pub(super) fn accept(&mut self, lowered: Decoded<Span>, call: &Call) -> Result<Option<Span>> {
        match lowered {
            Ok(value) => Ok(self.has_type(value, call.result)?.then_some(value)),
            Err(Refusal::NotListed) => Ok(None),
            Err(Refusal::Unsupported(reason)) => Err(reason),
        }
    }

    pub(super) fn has_device_library(&self) -> bool {
        matches!(self.rules.environment, Environment::OpenCl | Environment::Amdgpu | Environment::Nvptx)
    }

    /// Whether the target's compilers know what the function of this name does, although it is no intrinsic.
    pub(super) fn has_target_meaning(&self, name: &str) -> bool {
        self.rules.environment == Environment::OpenCl && name.starts_with("_Z")
            || self.has_device_library() && is_built_in(name)
    }
}
