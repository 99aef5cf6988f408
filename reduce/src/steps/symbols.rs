//! Whole functions and globals.

use passproof_ir::{Func, Value};

use super::{Base, Draft, Step};
use crate::case::symbols;

/// Drops a function, entry point or global that nothing else needs, with all that only it needs.
#[derive(Hash)]
pub(super) struct Symbols;

impl Step for Symbols {
    type Site = Value;

    fn sites(&self, base: &Base) -> Vec<Value> {
        let module = base.module();
        let is_focus = |func: Func| {
            let entries = module.shader.entry_points.iter().filter(|entry| entry.func == func);
            entries
                .map(|entry| entry.name)
                .chain([module[func].name])
                .any(|name| Some(&module.symbols[name]) == base.focus)
        };
        let is_site = |&symbol: &Value| match symbol {
            Value::Func(func) if is_focus(func) => false,
            Value::Func(func) if !module[func].is_declaration() && !module[func].linkage.is_local() => true,
            _ => !base.is_mentioned(symbol),
        };
        let mut sites: Vec<Value> = symbols(module).filter(is_site).collect();
        sites.reverse();
        sites
    }

    fn apply(&self, draft: &mut Draft, sites: &[Value]) {
        sites.iter().for_each(|&symbol| draft.abandon(symbol));
    }
}
