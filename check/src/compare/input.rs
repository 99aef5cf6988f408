//! One input as JSON: what `run --input` reads and a counterexample holds.

use std::collections::BTreeMap;

use passproof_interp::concrete::{Datum, Inputs, Target};
use passproof_interp::image::{Dim, Sampler, Shape};
use passproof_interp::interface::{Class, Interface, Key, Leaf, PortId, Varying};
use passproof_interp::primitive::{Format, Word};
use passproof_interp::program::{Launch, LaunchChoice, Uses};
use passproof_ir::sign_extend;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use thiserror::Error;

/// The values of ports, by the names that `run` prints.
///
/// A port is one scalar or a list of them in logical order; a buffer is a list of 32-bit words. A scalar is an integer,
/// a float, `"0x…"` for its bits, `"poison"`, `"undef"`, or for a pointer `"null"`, `"*arg0"` or `"@g+8"`. What is left
/// out is zero, but a global then has its initializer, a specialisation constant its default, and a pointer argument
/// points to its own buffer. Where invocations run side by side, a port lists the values of one after another, or those of one
/// for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The size in bytes of each buffer that is not as long as its list.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, u64>,
    /// What is absent is as usual: one workgroup, of the stated size or else of four invocations, in subgroups of 32.
    #[serde(flatten)]
    pub launch: LaunchChoice,
    /// The shape of each image. Its texels are among the values: level by level, row by row, four words to a texel.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub images: BTreeMap<String, Shape>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub samplers: BTreeMap<String, Sampler>,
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
    #[error("the module or its target allows no such launch, or it has more than {} workgroups", Launch::MOST_GROUPS)]
    Launch,
    #[error("\"{0}\" cannot have that shape")]
    Shape(String),
}

impl Input {
    /// The first lane of `inputs`.
    pub fn of(interface: &Interface, inputs: &Inputs) -> Input {
        let (launch, launches) = (inputs.launch, &interface.launches);
        let is_chosen = launches.has_workgroups() && launches.workgroup.is_none() || launches.lone() == Some(launch);
        let launch = LaunchChoice {
            workgroup: is_chosen.then_some(launch.workgroup),
            groups: Some(launch.groups).filter(|&groups| groups != [1; 3]),
            subgroup: launches.uses.contains(Uses::SUBGROUPS).then_some(launch.subgroup),
        };
        let mut input = Input { choices: inputs.salts[0], launch, ..Input::default() };
        input.images.extend(inputs.shapes.iter().map(|&(port, shape)| (interface[port].key.to_string(), shape)));
        input
            .samplers
            .extend(inputs.samplers.iter().map(|&(port, sampler)| (interface[port].key.to_string(), sampler)));
        for (port, size) in interface.ids().filter_map(|port| Some((port, inputs.sizes[port.index()]?))) {
            let (name, mut leaves) = (interface[port].key.to_string(), inputs.leaves(interface, port));
            let is_zero = |leaf| inputs.values.get(leaf, 0) == Datum::of(0);
            if interface[port].is_sampler || interface[port].key == Key::Discarded && leaves.clone().all(is_zero) {
                continue;
            }
            if interface[port].raw || leaves.len() > 16 && interface[port].copies == 1 {
                leaves.end = leaves
                    .clone()
                    .rfind(|&leaf| inputs.values.get(leaf, 0) != Datum::of(0))
                    .map_or(leaves.start, |last| last + 1);
            }
            if interface[port].open_ended
                && interface[port].image.is_none_or(|image| image.dim == Dim::Buffer)
                && leaves.len() as u64 * 4 != size
            {
                input.sizes.insert(name.clone(), size);
            }
            let data = leaves.map(|leaf| inputs.values.get(leaf, 0));
            input
                .values
                .insert(name, port_json(interface, port, data, |datum, leaf| scalar_json(interface, datum, leaf)));
        }
        input
    }

    /// In bytes.
    pub fn largest_buffer(&self) -> u64 {
        let lists = self.values.values().filter_map(Value::as_array).map(|words| words.len() as u64 * 4);
        lists.chain(self.sizes.values().copied()).chain(self.images.values().map(Shape::bytes)).max().unwrap_or(0)
    }

    /// Whether it gives one of DXIL's constant buffers whole, under a name such as `set 0 b1`.
    pub(super) fn names_constant_buffer(&self) -> bool {
        let is_register = |name: &str| name.strip_prefix('b').is_some_and(|number| number.parse::<u32>().is_ok());
        self.values.keys().any(|name| name.starts_with("set ") && name.split(' ').any(is_register))
    }

    /// The names that are no input of `interface`.
    pub fn unused<'a>(&'a self, interface: &'a Interface) -> impl Iterator<Item = &'a String> {
        self.values.keys().filter(|&name| {
            !interface
                .ports
                .iter()
                .any(|port| (port.is_input() || port.default.is_some()) && port.key.to_string() == *name)
        })
    }

    /// Makes `inputs` one lane that holds this input.
    pub fn apply(&self, interface: &Interface, inputs: &mut Inputs) -> Result<(), InputError> {
        inputs.reset(interface, 1);
        (inputs.salts[0], inputs.launch) = (self.choices, self.launch.over(inputs.launch));
        // Programs that cannot tell the size of a workgroup from one invocation are run as one.
        let is_lone = interface.launches.lone() == Some(inputs.launch);
        if !interface.launches.has_workgroups() && !is_lone {
            inputs.launch = Launch { subgroup: inputs.launch.subgroup, ..interface.launches.usual() };
        }
        let is_allowed = is_lone || interface.launches.allows(&inputs.launch) || self.launch == LaunchChoice::default();
        if !is_allowed || inputs.launch.group_count() > Launch::MOST_GROUPS {
            return Err(InputError::Launch);
        }
        for port in interface.ids().filter(|&port| interface[port].is_input()) {
            let (data, name) = (&interface[port], interface[port].key.to_string());
            if data.has_initializer && !self.values.contains_key(&name) {
                continue;
            }
            let mut scalars = self.scalars(interface, port);
            let listed = self.values.contains_key(&name).then_some(scalars.len() as u64 * 4);
            let size = self
                .describe_resource(interface, port, &name, inputs)?
                .or(self.sizes.get(&name).copied())
                .or(listed)
                .filter(|_| data.open_ended);
            inputs.sizes[port.index()] = Some(size.map_or(data.size, |size| size.clamp(data.least_size, data.size)));
            let leaves = inputs.leaves(interface, port);
            if data.copies > 1 && scalars.len() <= data.copy_for(0).len() {
                scalars.resize(data.copy_for(0).len(), None);
                scalars = scalars.repeat(data.copies as usize);
            }
            // A program may use less of a port than another one that this input was made for.
            let may_use_less = data.raw
                || matches!(data.key, Key::Input(_))
                || data.sharers > 0 && scalars.len().is_multiple_of(leaves.len().max(1));
            if scalars.len() > leaves.len() && !may_use_less {
                return Err(InputError::TooMany { port: name, expected: leaves.len(), given: scalars.len() });
            }
            for (index, position) in leaves.enumerate() {
                let leaf = interface.leaves[position];
                let datum = match scalars.get(index).copied().flatten() {
                    None => Some(absent(interface, port, index % data.copy_for(0).len(), leaf)),
                    Some(value) => parse(interface, value, leaf, data.raw),
                };
                let wrong = || InputError::Scalar {
                    port: name.clone(),
                    index,
                    value: scalars[index].map(Value::to_string).unwrap_or_default(),
                    wanted: wanted(leaf, data.raw),
                };
                inputs.values.set(position, 0, datum.ok_or_else(wrong)?);
            }
        }
        Ok(())
    }

    /// Gives an image its shape or a sampler its state. Returns the bytes of an image.
    fn describe_resource(
        &self,
        interface: &Interface,
        port: PortId,
        name: &String,
        inputs: &mut Inputs,
    ) -> Result<Option<u64>, InputError> {
        inputs.samplers.extend(self.samplers.get(name).map(|&sampler| (port, sampler)));
        let Some(image) = interface[port].image else { return Ok(None) };
        let mut shape = self.images.get(name).copied().unwrap_or(image.usual_shape());
        // The module's own format and kind of channel stand.
        if image.format.is_some()
            || !image.is_storage
            || shape.format.holds_floats() != image.usual_shape().format.holds_floats()
        {
            shape.format = image.usual_shape().format;
        }
        if !shape.suits(&image) || image.dim != Dim::Buffer && shape.bytes() > interface[port].size {
            return Err(InputError::Shape(name.clone()));
        }
        inputs.shapes.push((port, shape));
        Ok((image.dim != Dim::Buffer).then(|| shape.bytes()))
    }

    /// What the input lists for a port. A variable may be listed whole under the location and component at which it begins.
    fn scalars(&self, interface: &Interface, port: PortId) -> Vec<Option<&Value>> {
        let listed = |key: &Key| {
            let mut scalars = Vec::new();
            self.values.get(&key.to_string()).inspect(|value| flatten(value, &mut scalars));
            scalars
        };
        let (data, mut scalars) = (&interface[port], listed(&interface[port].key));
        let Key::Input(Varying::Location { location, component: 0, index }) = data.key else { return scalars };
        let at = |location, component| Key::Input(Varying::Location { location, component, index });
        if scalars.is_empty()
            && let Some(earlier) =
                location.checked_sub(1).and_then(|earlier| interface.find(&at(earlier, 0))).filter(|_| data.copies == 1)
        {
            scalars = self.scalars(interface, earlier).into_iter().skip(interface[earlier].leaves.len()).collect();
        }
        for (position, leaf) in data
            .copy_for(0)
            .of(&interface.leaves)
            .iter()
            .enumerate()
            .take(4)
            .filter(|(_, leaf)| (32..128).contains(&leaf.bit_offset))
        {
            let key = at(location, leaf.bit_offset as u32 / 32);
            if self.values.contains_key(&key.to_string()) && interface.find(&key).is_none() {
                scalars.resize(position, None);
                scalars.extend(listed(&key));
            }
        }
        scalars
    }
}

/// Nesting is allowed, and means nothing.
fn flatten<'a>(value: &'a Value, scalars: &mut Vec<Option<&'a Value>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| flatten(item, scalars)),
        scalar => scalars.push(Some(scalar)),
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

pub(super) fn wanted(leaf: Leaf, raw: bool) -> String {
    match leaf.class {
        _ if raw => "a 32-bit word".to_owned(),
        Class::Pointer(_) => "a pointer".to_owned(),
        Class::Float => format!("a {}-bit float", leaf.bits),
        _ => format!("a {}-bit integer", leaf.bits),
    }
}

pub(super) fn parse(interface: &Interface, value: &Value, leaf: Leaf, raw: bool) -> Option<Datum> {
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
pub(super) fn port_json(
    interface: &Interface,
    port: PortId,
    data: impl Iterator<Item = Datum>,
    scalar: impl Fn(Datum, Leaf) -> Value,
) -> Value {
    let leaves = interface.leaves(port);
    let mut scalars: Vec<Value> = data.zip(leaves).map(|(datum, &leaf)| scalar(datum, leaf)).collect();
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
                Target::Function(name) => interface.names[name as usize].clone(),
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
