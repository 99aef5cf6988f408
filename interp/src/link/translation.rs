//! What a translation to SPIR-V may promise of parameters: no more than the LLVM IR did.

use passproof_ir::{Attribute, Dialect, Func, Module, Place};
use spirv::FunctionParameterAttribute as Promise;

use super::{Discrepancy, Linker};
use crate::Entry;
use crate::entry::function_name;
use crate::lower::parameter_promise;
use crate::program::Obligation;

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
