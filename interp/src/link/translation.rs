//! What is particular to a translation from LLVM IR to SPIR-V.

use passproof_ir::{Attribute, Dialect, Environment, Func, Module, Place};
use spirv::FunctionParameterAttribute as Promise;

use super::{Discrepancy, Linker};
use crate::Entry;
use crate::entry::function_name;
use crate::interface::Key;
use crate::lower::{Result, Unsupported, parameter_promise};
use crate::program::{Obligation, Uses};

fn states(module: &Module, func: Func, param: u32, promise: Promise) -> bool {
    module.notes.attributes(module[func].notes, Place::Param(param)).any(|(attribute, _)| match (promise, attribute) {
        (Promise::NoAlias, Attribute::NoAlias) | (Promise::NoWrite, Attribute::ReadOnly) => true,
        (Promise::NoWrite | Promise::NoReadWrite, Attribute::ReadNone) => true,
        (_, Attribute::Other(name)) => matches!(
            (promise, &module.symbols[name]),
            (Promise::Zext, "zeroext")
                | (Promise::Sext, "signext")
                | (Promise::NoCapture, "captures(none)" | "nocapture")
        ),
        _ => false,
    })
}

impl Linker<'_> {
    /// Vulkan's ABI has no variable that others can name, and only an entry point gives built-ins their values.
    pub(super) fn check_translation(&self) -> Result<()> {
        let (ours, theirs) = (&self.pair.interface.ports, &self.theirs.ports);
        let has_global = ours.iter().any(|port| matches!(port.key, Key::Global(_)) && !port.only_default_is_sure);
        let has_built_in = theirs.iter().any(|port| matches!(port.key, Key::Input(_)))
            || self.pair.interface.launches.uses.intersects(Uses::IDS);
        let what = match self.modules.map(|module| (module.dialect, module.environment())) {
            [(Dialect::Spirv, _), _] | [_, (Dialect::Llvm | Dialect::Dxc, _)] => return Ok(()),
            [_, (_, Environment::Vulkan)] if has_global => "a visible variable",
            _ if has_built_in && matches!(self.entries[1], Entry::Function(_)) => "a built-in outside an entry point",
            _ => return Ok(()),
        };
        Err(Unsupported::Interface(format!("{what} has no counterpart in SPIR-V")))
    }

    /// It may promise no more of a parameter than the LLVM IR did.
    pub(super) fn link_parameter_promises(&mut self) {
        let [before, after] = self.modules;
        if before.dialect == Dialect::Spirv || after.dialect != Dialect::Spirv {
            return;
        }
        for func in self.pair.after.functions.clone() {
            let name = function_name(after, func);
            let original = match self.entries {
                [Entry::Function(old), Entry::Shader(point)] if after.shader.entry_points[point].func == func => {
                    Some(old)
                }
                _ => before.find_func(name),
            };
            for (index, param) in (0..).zip(&after[func].params) {
                let mut promises = after.notes[param.notes].iter().filter_map(|&note| parameter_promise(after, note));
                if let Some(promise) = promises.find(|&it| !original.is_some_and(|old| states(before, old, index, it)))
                {
                    let place = format!("parameter {index} of @{name}");
                    self.note(Discrepancy::added(Obligation::Promise, format!("{promise:?}"), place));
                }
            }
        }
    }
}
