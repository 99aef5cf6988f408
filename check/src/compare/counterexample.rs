//! A difference, in words and values that let a person see the fault.

use std::collections::VecDeque;
use std::fmt;

use passproof_interp::Change;
use passproof_interp::concrete::{Datum, Halt, Happening, Inputs, Interpreter, Job, Outcome, Tracking};
use passproof_interp::interface::{Class, Interface, Leaf};
use passproof_interp::program::{Origin, Program};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::execution::{instruction_text, value_text};
use super::input::{Input, plain_text, scalar_json};
use super::refinement::{Mismatch, port_of};
use super::trial::Setting;

/// How many instructions are followed in search of the first value that parts.
const TRACED: u64 = 100_000;
/// How much of one value of the input is printed; the JSON has all of it.
const LONGEST_LINE: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    pub input: Input,
    /// The kind of difference, with no names or numbers.
    pub kind: String,
    /// What is observed to differ.
    pub place: String,
    pub before: String,
    pub after: String,
    /// The first value that has the same name in both programs, and not the same contents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "first_parting")]
    pub first_mismatch: Option<NamedMismatch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedMismatch {
    /// Each instruction, with what it gave.
    pub before: String,
    pub after: String,
}

impl Counterexample {
    /// The summaries of a value that is wrong, and of one that is poison.
    pub const OF_VALUES: [&str; 2] = ["a wrong value", "poison"];
    pub const OF_INTERFACE: &str = "a changed interface";
    pub const OF_EVENTS: &str = "a changed call or volatile access";
    /// The kind of difference, with no names or numbers.
    pub fn summary(&self) -> String {
        self.kind.clone()
    }

    /// A change of the interface needs no input to show.
    pub(super) fn of_change(Change { place, before, after }: Change) -> Counterexample {
        Counterexample {
            input: Input::default(),
            kind: Counterexample::OF_INTERFACE.to_owned(),
            place,
            before,
            after,
            first_mismatch: None,
        }
    }

    pub(super) fn new(
        &Setting { modules, pair, .. }: &Setting,
        inputs: &Inputs,
        mismatch: Mismatch,
        outcomes: [&Outcome; 2],
    ) -> Counterexample {
        let interface = &pair.interface;
        let place_of = |stop: passproof_interp::concrete::Stop| {
            pair.after
                .origin(stop.block, stop.step)
                .map_or("the start".to_owned(), |origin| format!("`{}`", instruction_text(modules[1], origin)))
        };
        let leaf_text = |leaf: usize| {
            port_of(pair, leaf).map(|port| &interface[port]).map_or(String::new(), |port| {
                let (position, len) = (leaf - port.leaves.start as usize, port.copy_for(0).len());
                let invocation = if port.copies > 1 {
                    format!(" of invocation {}", position / len * port.sharers as usize)
                } else {
                    String::new()
                };
                match position % len {
                    word if port.raw => format!("{}, word {word}", port.key),
                    _ if len == 1 => format!("{}{invocation}", port.key),
                    index => format!("{}{invocation}, scalar {index}", port.key),
                }
            })
        };
        let (kind, place, before, after) = match mismatch {
            Mismatch::Ends(stop) => (
                "an endless loop that became undefined".to_owned(),
                place_of(stop),
                "never ends".to_owned(),
                stop.halt.to_string(),
            ),
            Mismatch::Store { leaf } => {
                let after = "writes it, which races with any other thread that uses it".to_owned();
                ("a new store".to_owned(), leaf_text(leaf), "does not write it".to_owned(), after)
            }
            Mismatch::Weakened(weakening, _) => {
                let [place, before, after] = weakening.parts(Some(interface));
                ("weaker synchronisation".to_owned(), place, before, after)
            }
            Mismatch::Mark(discrepancy) => {
                (discrepancy.cause().to_owned(), discrepancy.place.clone(), String::new(), discrepancy.to_string())
            }
            Mismatch::Halted(stop) => {
                let place = place_of(stop);
                let kind = if let Halt::Undefined(fault) = stop.halt {
                    format!("undefined behaviour: {fault}")
                } else {
                    stop.halt.to_string()
                };
                let before = if outcomes[0].finished == 0 {
                    "first makes a call that may never return"
                } else {
                    "is well defined"
                };
                (kind, place, before.to_owned(), stop.halt.to_string())
            }
            Mismatch::Leaf { leaf, before, after } => {
                let kind = Counterexample::OF_VALUES[usize::from(after.poison)];
                let [before, after] = [(before, 0), (after, 1)]
                    .map(|(datum, side)| datum_text(interface, outcomes[side], datum, interface.leaves[leaf]));
                (kind.to_owned(), leaf_text(leaf), before, after)
            }
            Mismatch::Events { before, after, .. } => {
                let events =
                    [(before, 0), (after, 1)].map(|(index, side)| index.map(|index| &outcomes[side].traces[0][index]));
                let [mut old, mut new] =
                    [(events[0], &pair.before), (events[1], &pair.after)].map(|(event, program)| {
                        event.map_or("nothing more".to_owned(), |event| event_text(interface, program, event))
                    });
                if let [Some(Some(ours)), Some(Some(theirs))] = events.map(|event| event.map(|event| event.active_set))
                    && old == new
                    && ours != theirs
                {
                    old += &format!(", together with the invocations {ours:#b}");
                    new += &format!(", together with {theirs:#b}");
                } else if old == new {
                    old += ", seeing one state of memory";
                    new += ", seeing another";
                }
                (
                    Counterexample::OF_EVENTS.to_owned(),
                    format!("event {} of the trace", before.or(after).unwrap_or(0) + 1),
                    old,
                    new,
                )
            }
        };
        Counterexample { input: Input::of(interface, inputs), kind, place, before, after, first_mismatch: None }
    }

    /// Finds `first_mismatch`. Passes tend to keep the name of a value whose meaning they mean to keep.
    pub(super) fn locate(
        &mut self,
        &Setting { modules, pair, deadline, .. }: &Setting,
        inputs: &Inputs,
        interpreter: &mut Interpreter,
    ) {
        let name_of = |side: usize, origin: &Origin| {
            let (symbols, function) = (&modules[side].symbols, &modules[side][origin.func]);
            Some((&symbols[function.name], &symbols[function[origin.inst].name])).filter(|(_, name)| !name.is_empty())
        };
        let tracking = Tracking { undef: true, latitude: true, made_up: true, ..Tracking::default() };
        let job = Job {
            program: &pair.before,
            interface: &pair.interface,
            inputs,
            lanes: 1,
            tracking,
            fuel: TRACED,
            deadline,
        };
        let mut earlier: FxHashMap<_, VecDeque<(Origin, Vec<Datum>)>> = FxHashMap::default();
        let mut remember = |origin: &Origin, value: &[Datum]| {
            if let Some(name) = name_of(0, origin).filter(|_| value.iter().all(|datum| datum.target.is_none())) {
                earlier.entry(name).or_default().push_back((*origin, value.to_vec()));
            }
        };
        interpreter.trace(&job, &mut Outcome::default(), Some(&mut remember));
        let mut check = |origin: &Origin, value: &[Datum]| {
            let Some((old_origin, old)) = name_of(1, origin).and_then(|name| earlier.get_mut(&name)?.pop_front())
            else {
                return;
            };
            if self.first_mismatch.is_none()
                && old.len() == value.len()
                && !old.iter().zip(value).all(|(old, &new)| old.allows(new))
            {
                let text = |side: usize, origin, value| {
                    format!(
                        "`{}` gives {}",
                        instruction_text(modules[side], origin),
                        value_text(modules[side], &pair.interface, origin, value)
                    )
                };
                self.first_mismatch =
                    Some(NamedMismatch { before: text(0, &old_origin, &old), after: text(1, origin, value) });
            }
        };
        let job = Job { program: &pair.after, tracking: Tracking::default(), ..job };
        interpreter.trace(&job, &mut Outcome::default(), Some(&mut check));
    }
}

/// A number with its bits beside it, where they say more, or a float with its bounds.
fn datum_text(interface: &Interface, outcome: &Outcome, datum: Datum, leaf: Leaf) -> String {
    let bounded = |bounds: passproof_interp::concrete::Bounds| {
        let range = bounds.enclosure;
        let Some(position) = u8::try_from(bounds.position).ok().filter(|_| bounds.bits <= leaf.bits) else {
            return format!("part of a double {range}");
        };
        let float = Datum::of(datum.bits >> position & u128::MAX >> (128 - bounds.bits));
        format!(
            "{} ({range})",
            plain_text(&scalar_json(interface, float, Leaf { bits: bounds.bits, class: Class::Float, ..leaf }))
        )
    };
    let floats: Vec<String> = outcome.bounds(datum).map(bounded).collect();
    if !floats.is_empty() {
        return floats.join(" and ");
    }
    let text = plain_text(&scalar_json(interface, datum, leaf));
    let is_number = !datum.poison && datum.unspecified == 0 && datum.target.is_none() && !text.starts_with("0x");
    if is_number && datum.bits > 9 { format!("{text} ({:#x})", datum.bits) } else { text }
}

pub(super) fn event_text(interface: &Interface, program: &Program, event: &Happening) -> String {
    let opaque = &program.opaques[event.opaque as usize];
    let operands = opaque.operands.of(&program.operands).iter().zip(&event.operands).map(|(operand, &datum)| {
        let class = if datum.target.is_some() { Class::Int } else { operand.class };
        plain_text(&scalar_json(
            interface,
            datum,
            Leaf { bit_offset: 0, bits: program.width(operand.value.bits), class },
        ))
    });
    format!("{}({})", interface.names[opaque.operation as usize], operands.collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.values {
            let text = plain_text(value);
            let cut = text.floor_char_boundary(LONGEST_LINE);
            write!(f, "  {name} = {}{}", &text[..cut], if cut < text.len() { " …" } else { "" })?;
            self.sizes.get(name).map_or(Ok(()), |size| write!(f, ", then zeros up to {size} bytes"))?;
            writeln!(f)?;
        }
        for (name, shape) in &self.images {
            let [x, y, z] = shape.size;
            writeln!(
                f,
                "  {name} is {x} x {y} x {z} texels of {}, in {} layers and {} levels",
                shape.format, shape.layers, shape.levels
            )?;
        }
        for (name, sampler) in &self.samplers {
            writeln!(f, "  {name} is {} and {:?}", if sampler.linear { "Linear" } else { "Nearest" }, sampler.address)?;
        }
        self.launch.workgroup.map_or(Ok(()), |[x, y, z]| writeln!(f, "  workgroup = {x} x {y} x {z}"))?;
        self.launch.subgroup.map_or(Ok(()), |size| writeln!(f, "  subgroup = {size}"))?;
        self.launch.groups.map_or(Ok(()), |[x, y, z]| writeln!(f, "  workgroups = {x} x {y} x {z}"))
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.input.values.is_empty() || self.input.launch != Default::default() {
            write!(f, "on the input\n{}", self.input)?;
        }
        write!(f, "at {}\n  before: {}\n  after:  {}", self.place, self.before, self.after)?;
        match &self.first_mismatch {
            Some(NamedMismatch { before, after }) => {
                write!(f, "\nthe first named value that parts\n  before: {before}\n  after:  {after}")
            }
            None => Ok(()),
        }
    }
}
