//! Values for specialisation constants: the user's, a stored input's, and others to try for those that size something.

use std::borrow::Cow;
use std::collections::BTreeMap;

use passproof_interp::concrete::{Datum, Inputs};
use passproof_interp::interface::{Class, Interface, Key, Leaf};
use passproof_interp::{sizing_constants, specialisation_defaults, specialisation_type, specialised};
use passproof_ir::{Dialect, Module};
use serde_json::Value;

use super::input::parse;
use super::{Input, InputError};

pub(super) type Constants = Vec<(u32, u128)>;

/// The bits of each value whose constant the module has.
pub(super) fn encode<'v>(
    module: &Module,
    values: impl IntoIterator<Item = (u32, &'v Value)>,
) -> Result<Constants, InputError> {
    let encode = |(id, value): (u32, &Value)| {
        let ty = specialisation_type(module, id)?;
        let class = if module.types.float_bits(ty).is_some() { Class::Float } else { Class::Int };
        let leaf = Leaf { bit_offset: 0, bits: module.types.bits(ty) as u8, class };
        Some(datum(id, value, leaf).map(|datum| (id, datum.bits)))
    };
    values.into_iter().filter_map(encode).collect()
}

/// Gives these values to the constants that are ports. In LLVM IR all are, since each is the result of a call.
pub(super) fn set_ports(
    interface: &Interface,
    values: &BTreeMap<u32, Value>,
    inputs: &mut Inputs,
) -> Result<(), InputError> {
    for (&id, value) in values {
        let Some(port) = interface.find(&Key::Specialisation(id)) else { continue };
        for position in interface[port].leaves.range() {
            inputs.values.set(position, 0, datum(id, value, interface.leaves[position])?);
        }
    }
    Ok(())
}

fn datum(id: u32, value: &Value, leaf: Leaf) -> Result<Datum, InputError> {
    parse(&Interface::default(), value, leaf, false).ok_or_else(|| InputError::Scalar {
        port: Key::Specialisation(id).to_string(),
        index: 0,
        value: value.to_string(),
        wanted: super::input::wanted(leaf, false),
    })
}

/// The module with these values for its constants; see [`specialised`].
pub(super) fn with_constants<'m>(module: &'m Module, values: &[(u32, u128)], fixed: bool) -> Cow<'m, Module> {
    if values.is_empty() { Cow::Borrowed(module) } else { Cow::Owned(specialised(module, values, fixed)) }
}

/// One default for each id that has several in the first module: the greatest. glslang writes one constant for `local_size_x_id`,
/// with a default of one, and another for `constant_id`. Such a module is meant to run only where they agree.
pub(super) fn common_defaults(modules: &[&Module]) -> Constants {
    if modules[0].dialect != Dialect::Spirv {
        return Constants::new();
    }
    let mut defaults = specialisation_defaults(modules[0]);
    defaults.retain(|_, values| values.len() > 1);
    // A default that only AFTER has must still show as a change.
    for other in modules[1..]
        .iter()
        .take_while(|_| !defaults.is_empty())
        .map(|module| specialisation_defaults(module))
        .collect::<Vec<_>>()
    {
        defaults.retain(|id, values| other.get(id).is_none_or(|others| others.is_subset(values)));
    }
    defaults.into_iter().filter_map(|(id, values)| Some((id, *values.last()?))).collect()
}

/// The sizes that an input gives other values than their defaults.
pub(super) fn sizes_in(module: &Module, input: &Input) -> Constants {
    if !input.values.keys().any(|name| name.starts_with("specialisation")) {
        return Constants::new();
    }
    let sizing = sizing_constants(module);
    let given =
        sizing.iter().filter_map(|it| Some((it.id, input.values.get(&Key::Specialisation(it.id).to_string())?)));
    let mut values = encode(module, given).unwrap_or_default();
    values.retain(|&(id, value)| sizing.iter().any(|it| it.id == id && it.default != value));
    values
}

/// Other sizes to try. A default of one is mostly a stand-in for the size of a real workgroup.
pub(super) fn other_sizes(module: &Module) -> Vec<Constants> {
    let sizing = sizing_constants(module);
    let all = |size: &dyn Fn(u128) -> u128| {
        sizing.iter().filter(|it| it.bits > 1).map(|it| (it.id, size(it.default))).collect::<Constants>()
    };
    let first_alone =
        sizing.iter().find(|it| it.bits > 1).map(|it| vec![(it.id, if it.default <= 1 { 32 } else { it.default * 2 })]);
    let mut sizes: Vec<Constants> = first_alone
        .into_iter()
        .chain([all(&|default| default.max(1) * 2), all(&|default| if default > 2 { default / 2 } else { 3 })])
        .collect();
    sizes.dedup();
    sizes
}
