//! One input as JSON: what `run --input` reads and a counterexample holds.

use std::collections::BTreeMap;

use passproof_interp::concrete::{Datum, Inputs, Target};
use passproof_interp::interface::{Class, Interface, Key, Leaf, PortId};
use passproof_interp::primitive::{Format, Word};
use passproof_ir::sign_extend;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use thiserror::Error;

/// The most workgroups in one dispatch.
const MOST_GROUPS: u64 = 4096;

/// The values of ports, by the names that `run` prints.
///
/// A port is one scalar or a list of them in logical order; a buffer is a list of 32-bit words. A scalar is an integer,
/// a float, `"0x…"` for its bits, `"poison"`, `"undef"`, or for a pointer `"null"`, `"*arg0"` or `"@g+8"`. What is left
/// out is zero, but a global then has its initializer, a specialisation constant its default, and a pointer argument
/// points to its own buffer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The size in bytes of each buffer that is not as long as its list.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, u64>,
    /// The workgroups along each axis; one if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<[u32; 3]>,
    /// Decides what `undef` and the results of external functions are.
    #[serde(default)]
    pub choices: u64,
    #[serde(flatten)]
    pub values: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum InputError {
    #[error("\"{port}\" has {expected} scalars, and the input gives {given}")]
    TooMany { port: String, expected: usize, given: usize },
    #[error("{value} does not fit scalar {index} of \"{port}\", which is {wanted}")]
    Scalar { port: String, index: usize, value: String, wanted: String },
    #[error("a dispatch has 1 to {MOST_GROUPS} workgroups")]
    Groups,
}

impl Input {
    /// The first lane of `inputs`.
    pub fn of(interface: &Interface, inputs: &Inputs) -> Input {
        let mut input = Input {
            choices: inputs.salts[0],
            groups: Some(inputs.groups).filter(|&groups| groups != [1; 3]),
            ..Input::default()
        };
        for (port, size) in interface.ids().filter_map(|port| Some((port, inputs.sizes[port.index()]?))) {
            let (name, mut leaves) = (interface[port].key.to_string(), inputs.leaves(interface, port));
            if interface[port].raw || leaves.len() > 16 {
                leaves.end = leaves
                    .clone()
                    .rfind(|&leaf| inputs.values.get(leaf, 0) != Datum::of(0))
                    .map_or(leaves.start, |last| last + 1);
            }
            if interface[port].open_ended && leaves.len() as u64 * 4 != size {
                input.sizes.insert(name.clone(), size);
            }
            input.values.insert(name, port_json(interface, port, leaves.map(|leaf| inputs.values.get(leaf, 0))));
        }
        input
    }

    /// In bytes.
    pub fn largest_buffer(&self) -> u64 {
        let lists = self.values.values().filter_map(Value::as_array).map(|words| words.len() as u64 * 4);
        lists.chain(self.sizes.values().copied()).max().unwrap_or(0)
    }

    /// The names that are no input of `interface`.
    pub fn unused<'a>(&'a self, interface: &'a Interface) -> impl Iterator<Item = &'a String> {
        self.values
            .keys()
            .filter(|&name| !interface.ports.iter().any(|port| port.is_input() && port.key.to_string() == *name))
    }

    /// Makes `inputs` one lane that holds this input.
    pub fn apply(&self, interface: &Interface, inputs: &mut Inputs) -> Result<(), InputError> {
        inputs.reset(interface, 1);
        (inputs.salts[0], inputs.groups) = (self.choices, self.groups.unwrap_or([1; 3]));
        if !(1..=MOST_GROUPS).contains(&inputs.groups.iter().fold(1u64, |all, &axis| all.saturating_mul(axis.into()))) {
            return Err(InputError::Groups);
        }
        for port in interface.ids().filter(|&port| interface[port].is_input()) {
            let (data, name) = (&interface[port], interface[port].key.to_string());
            let mut scalars = Vec::new();
            match self.values.get(&name) {
                None if data.has_initializer => continue,
                None => {}
                Some(value) => flatten(value, &mut scalars),
            }
            let listed = self.values.contains_key(&name).then_some(scalars.len() as u64 * 4);
            let size = self.sizes.get(&name).copied().or(listed).filter(|_| data.open_ended);
            inputs.sizes[port.index()] = Some(size.map_or(data.size, |size| size.clamp(data.least_size, data.size)));
            let leaves = inputs.leaves(interface, port);
            // A program may use less of a buffer than another one that this input was made for.
            if scalars.len() > leaves.len() && !data.raw {
                return Err(InputError::TooMany { port: name, expected: leaves.len(), given: scalars.len() });
            }
            for (index, position) in leaves.enumerate() {
                let leaf = interface.leaves[position];
                let datum = match scalars.get(index) {
                    None => Some(absent(interface, port, index, leaf)),
                    Some(value) => parse(interface, value, leaf, data.raw),
                };
                let wrong = || InputError::Scalar {
                    port: name.clone(),
                    index,
                    value: scalars[index].to_string(),
                    wanted: wanted(leaf, data.raw),
                };
                inputs.values.set(position, 0, datum.ok_or_else(wrong)?);
            }
        }
        Ok(())
    }
}

/// Nesting is allowed, and means nothing.
fn flatten<'a>(value: &'a Value, scalars: &mut Vec<&'a Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| flatten(item, scalars)),
        scalar => scalars.push(scalar),
    }
}

fn absent(interface: &Interface, port: PortId, index: usize, leaf: Leaf) -> Datum {
    let own = if let Key::Param(param) = interface[port].key {
        interface.find(&Key::Pointee { param, leaf: index as u32 })
    } else {
        None
    };
    match leaf.class {
        Class::Pointer(_) => Datum::pointer(own.map_or(Target::Null, Target::Port), 0),
        _ => Datum::of(interface[port].default.unwrap_or(0)),
    }
}

fn wanted(leaf: Leaf, raw: bool) -> String {
    match leaf.class {
        _ if raw => "a 32-bit word".to_owned(),
        Class::Pointer(_) => "a pointer".to_owned(),
        Class::Float => format!("a {}-bit float", leaf.bits),
        _ => format!("a {}-bit integer", leaf.bits),
    }
}

fn parse(interface: &Interface, value: &Value, leaf: Leaf, raw: bool) -> Option<Datum> {
    let (is_float, bits) = (leaf.class == Class::Float && !raw, leaf.bits);
    let float = |number: f64| (is_float || raw && bits == 32).then(|| Datum::of(Format(bits).encode(number).into()));
    let integer = |number: i128| {
        let fits = number == sign_extend(number as u128, bits.into()) || number as u128 <= u128::mask(bits);
        (fits && !matches!(leaf.class, Class::Pointer(_))).then(|| Datum::of(number as u128 & u128::mask(bits)))
    };
    match value {
        Value::Bool(truth) => integer((*truth).into()),
        Value::Number(number) if is_float || number.is_f64() => float(number.as_f64()?),
        Value::Number(number) => integer(number.as_i128()?),
        Value::String(text) => match (text.as_str(), text.strip_prefix("0x")) {
            ("poison", _) => Some(Datum::POISON),
            ("undef", _) => Some(Datum::UNDEF),
            (_, Some(digits)) => integer(u128::from_str_radix(digits, 16).ok()? as i128),
            _ if raw || matches!(leaf.class, Class::Pointer(_)) => {
                parse_pointer(interface, text).or_else(|| float(text.parse().ok()?))
            }
            _ => float(text.parse().ok()?),
        },
        _ => None,
    }
}

fn parse_pointer(interface: &Interface, text: &str) -> Option<Datum> {
    let with_offset = text.rsplit_once('+').and_then(|(name, offset)| Some((name, offset.parse().ok()?)));
    let (name, offset) = with_offset.unwrap_or((text, 0));
    let port = interface.ids().find(|&port| interface[port].key.is_memory() && interface[port].key.to_string() == name);
    Some(Datum::pointer(port.map(Target::Port).or((name == "null").then_some(Target::Null))?, offset))
}

/// The first leaves of a port, as an input file has them.
pub(super) fn port_json(interface: &Interface, port: PortId, data: impl Iterator<Item = Datum>) -> Value {
    let leaves = interface.leaves(port);
    let mut scalars: Vec<Value> = data.zip(leaves).map(|(datum, &leaf)| scalar_json(interface, datum, leaf)).collect();
    if leaves.len() == 1 && !interface[port].raw && scalars.len() == 1 {
        scalars.remove(0)
    } else {
        Value::Array(scalars)
    }
}

/// A scalar of which only some bits are unspecified has a `?` for each such hexadecimal digit.
pub(super) fn scalar_json(interface: &Interface, datum: Datum, leaf: Leaf) -> Value {
    // A widened bool can hold more than its port has room for.
    let bits = leaf.bits.max((128 - datum.bits.leading_zeros()) as u8);
    let (open, digits) = (datum.unspecified & u128::mask(bits), usize::from(bits.div_ceil(4)));
    let hexadecimal = || {
        let digit = |place: usize| {
            if open >> (4 * place) & 15 != 0 {
                '?'
            } else {
                char::from_digit((datum.bits >> (4 * place) & 15) as u32, 16).unwrap_or('?')
            }
        };
        Value::String("0x".chars().chain((0..digits).rev().map(digit)).collect())
    };
    match (datum.target, leaf.class) {
        _ if datum.poison => "poison".into(),
        _ if open == u128::mask(bits) => "undef".into(),
        _ if open != 0 => hexadecimal(),
        (Some(target), _) => {
            let name = match target {
                Target::Null => "null".to_owned(),
                Target::Local => "a local object".to_owned(),
                Target::Port(port) => interface[port].key.to_string(),
            };
            if datum.bits == 0 { name } else { format!("{name}+{}", datum.bits) }.into()
        }
        (_, Class::Float) if matches!(bits, 16 | 32 | 64) => {
            let value = Format(bits).value(datum.bits as u64);
            // The shortest digits that give this float, which are fewer than those of the double that it equals.
            let short = (value as f32)
                .to_string()
                .parse()
                .ok()
                .filter(|&short| Format(bits).encode(short) == datum.bits as u64);
            match short.unwrap_or(value) {
                number if number.is_nan() => hexadecimal(),
                number if number.is_infinite() => number.to_string().into(),
                number => number.into(),
            }
        }
        _ => match sign_extend(datum.bits, bits.into()) {
            small @ -1000..0 if bits > 8 => (small as i64).into(),
            _ if datum.bits < 1 << 53 => (datum.bits as u64).into(),
            _ => hexadecimal(),
        },
    }
}

/// JSON as a person would write it: strings bare.
pub(super) fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain_text).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}
