//! Running one module on one input.

use std::collections::BTreeMap;
use std::fmt;

use passproof_generate::{Arrangement, InputPlan, fill_inputs};
use passproof_interp::concrete::{Bounds, Datum, Inputs, Interpreter, Job, Outcome, Tracking};
use passproof_interp::interface::{Class, Interface, Key, Leaf};
use passproof_interp::program::{Opaque, Origin};
use passproof_interp::{Entry, Floats, Lowerer, Pair, Unsupported, entries};
use passproof_ir::{Module, TypeKind};
use serde::Serialize;
use serde_json::Value;
use thiserror::Error;

use super::constants::{common_defaults, encode, set_ports, sizes_in, with_constants};
use super::counterexample::event_text;
use super::input::{Input, InputError, plain_text, port_json, scalar_json};
use super::{LaunchChoice, Picture};

#[derive(Default)]
pub struct RunOptions<'a> {
    /// May be left out if the module has one entry, or one named `main`.
    pub entry: Option<String>,
    /// Without one, `seed` makes one. Globals then keep their initializers.
    pub input: Option<Input>,
    pub seed: u64,
    pub floats: Floats,
    /// These two take the place of what the input says.
    pub launch: LaunchChoice,
    pub constants: BTreeMap<u32, Value>,
    /// The most instructions to execute; by default [`RunOptions::MAX_STEPS`].
    pub max_steps: Option<u64>,
    /// Shows as unspecified all that the language leaves open, and not only `undef`: NaN payloads, relaxed floats.
    pub permitted: bool,
    /// Is given a line for each instruction that runs.
    pub trace: Option<&'a mut dyn FnMut(&str)>,
}

impl RunOptions<'_> {
    /// About a second of running.
    pub const MAX_STEPS: u64 = 100_000_000;
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum RunError {
    #[error("the module defines no function to run")]
    NoEntry,
    #[error("name the entry to run; the module has {}", .0.join(", "))]
    WhichEntry(Vec<String>),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Input(#[from] InputError),
}

/// What a run did.
#[derive(Clone, Debug, Serialize)]
pub struct Execution {
    pub entry: String,
    pub input: Input,
    /// Names in the given input that the entry does not use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    /// Why it did not run to its end, and where.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halted: Option<String>,
    /// The result, and each port that was written, in the form of an input.
    pub outputs: BTreeMap<String, Value>,
    pub events: Vec<String>,
    /// The outputs that rest on the result of an operation with no model or of a function with no body. Their values are made up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub made_up: Vec<String>,
    pub instructions: u64,
    /// The images among the outputs.
    #[serde(skip)]
    pub pictures: Vec<Picture>,
}

pub fn run(module: &Module, options: RunOptions) -> Result<Execution, RunError> {
    let fixed = encode(module, options.constants.iter().map(|(&id, value)| (id, value)))?;
    let module = with_constants(module, &common_defaults(&[module]), false);
    let module = with_constants(&module, &fixed, true);
    let module = &*with_constants(
        &module,
        &options.input.as_ref().map(|input| sizes_in(&module, input)).unwrap_or_default(),
        false,
    );
    let (name, entry) = choose_entry(module, options.entry.as_deref())?;
    let (mut pair, mut inputs, mut outcome) = (Pair::default(), Inputs::default(), Outcome::default());
    let buffer_room = options.input.as_ref().map_or(0, Input::largest_buffer);
    Lowerer::default().single(
        module,
        entry,
        &passproof_interp::LowerOptions {
            floats: options.floats,
            buffer_room,
            launch: options.launch,
            as_device: !options.permitted,
            whole_constant_buffers: options.input.as_ref().is_some_and(Input::names_constant_buffer),
            ..Default::default()
        },
        &mut pair,
    )?;
    let (interface, program) = (&pair.interface, &pair.before);
    match &options.input {
        Some(input) => {
            let (ours, theirs) = (options.launch, input.launch);
            let launch = LaunchChoice {
                workgroup: ours.workgroup.or(theirs.workgroup),
                groups: ours.groups.or(theirs.groups),
                subgroup: ours.subgroup.or(theirs.subgroup),
            };
            Input { launch, ..input.clone() }.apply(interface, &mut inputs)?;
        }
        None => {
            let plan = InputPlan {
                seed: options.seed,
                lanes: 1,
                arrangement: Arrangement::Apart,
                launch: interface.launches.usual(),
                poison: false,
                undef: false,
            };
            fill_inputs(&mut inputs, interface, program, plan);
            interface
                .ids()
                .filter(|&port| interface[port].has_initializer)
                .for_each(|port| inputs.sizes[port.index()] = None);
        }
    }
    set_ports(interface, &options.constants, &mut inputs)?;
    let tracking =
        if options.permitted { Tracking::PERMITTED } else { Tracking { undef: true, ..Tracking::default() } };
    let fuel = options.max_steps.unwrap_or(RunOptions::MAX_STEPS);
    let job = Job { program, interface, inputs: &inputs, lanes: 1, tracking, fuel, deadline: None };
    match options.trace {
        None => Interpreter::default().run(&job, &mut outcome),
        Some(trace) => {
            let mut tracer = |origin: &Origin, value: &[Datum]| match (instruction_text(module, origin), value) {
                (text, []) => trace(&text),
                (text, _) => trace(&format!("{text}  ; {}", value_text(module, interface, origin, value))),
            };
            Interpreter::default().trace(&job, &mut outcome, Some(&mut tracer));
        }
    }
    let halted = outcome.stops[0].map(|stop| match program.origin(stop.block, stop.step) {
        Some(origin) => format!("{} at `{}`", stop.halt, instruction_text(module, origin)),
        None => stop.halt.to_string(),
    });
    let is_written =
        |&port: &_| inputs.leaves(interface, port).any(|leaf| outcome.changed.binary_search(&(leaf as u32)).is_ok());
    let results = if halted.is_some() { BTreeMap::new() } else { outputs(interface, &inputs, &outcome) };
    Ok(Execution {
        made_up: made_up(job, &results),
        pictures: interface
            .ids()
            .filter(is_written)
            .filter_map(|port| Picture::of(interface, &inputs, &outcome, port))
            .collect(),
        entry: name,
        input: Input::of(interface, &inputs),
        unused: options.input.iter().flat_map(|input| input.unused(interface)).cloned().collect(),
        outputs: results,
        halted,
        events: outcome.traces[0]
            .iter()
            .filter(|event| is_shown(&program.opaques[event.opaque as usize]))
            .map(|event| event_text(interface, program, event))
            .collect(),
        instructions: outcome.executed,
    })
}

/// A mark on a value is nothing that happens.
fn is_shown(opaque: &Opaque) -> bool {
    opaque.is_ordered() || opaque.callee.is_some()
}

/// The outputs that change, or are never reached, once all that is made up counts as unspecified.
fn made_up(job: Job, outputs: &BTreeMap<String, Value>) -> Vec<String> {
    if outputs.is_empty() || !job.program.opaques.iter().any(is_invented) {
        return Vec::new();
    }
    let (mut program, mut outcome) = (job.program.clone(), Outcome::default());
    program.opaques.iter_mut().filter(|opaque| is_invented(opaque)).for_each(|opaque| opaque.made_up = true);
    Interpreter::default()
        .run(&Job { program: &program, tracking: Tracking { made_up: true, ..job.tracking }, ..job }, &mut outcome);
    let others =
        if outcome.finished == 0 { BTreeMap::new() } else { self::outputs(job.interface, job.inputs, &outcome) };
    outputs.iter().filter(|(name, value)| others.get(*name) != Some(value)).map(|(name, _)| name.clone()).collect()
}

fn choose_entry(module: &Module, wanted: Option<&str>) -> Result<(String, Entry), RunError> {
    let mut all = entries(module);
    all.retain(|&(_, entry)| entry != Entry::Initializers);
    let name = wanted.map_or("main", |name| name.trim_start_matches('@'));
    let named = all.iter().find(|(known, _)| known == name).cloned();
    // A function that others call can be run too, if it is asked for.
    let inner = || module.find_func(name).filter(|&func| wanted.is_some() && !module[func].is_declaration());
    match named.or_else(|| Some((name.to_owned(), Entry::Function(inner()?)))) {
        Some(found) => Ok(found),
        None if all.is_empty() => Err(RunError::NoEntry),
        None if all.len() == 1 && wanted.is_none() => Ok(all.remove(0)),
        None => Err(RunError::WhichEntry(all.into_iter().map(|(name, _)| name).collect())),
    }
}

fn outputs(interface: &Interface, inputs: &Inputs, outcome: &Outcome) -> BTreeMap<String, Value> {
    let is_changed = |leaf: usize| outcome.changed.binary_search(&(leaf as u32)).is_ok();
    let value = |leaf| if is_changed(leaf) { &outcome.values } else { &inputs.values }.get(leaf, 0);
    let discarded = interface
        .find(&Key::Discarded)
        .is_some_and(|port| interface[port].leaves.range().all(|flag| value(flag) != Datum::of(0)));
    let written = interface.ids().filter(|&port| match interface[port].key {
        Key::Result | Key::Output(_) if discarded => false,
        _ => inputs.leaves(interface, port).any(is_changed),
    });
    // A float that may lie on either side of zero has no bit in common with all its values, and is still far from arbitrary.
    let scalar = |datum, leaf: Leaf| match (scalar_json(interface, datum, leaf), outcome.bounds(datum).next()) {
        (text, Some(Bounds { enclosure, bits, position: 0 })) if text == "undef" && bits == leaf.bits => {
            enclosure.to_string().into()
        }
        (text, _) => text,
    };
    written
        .map(|port| {
            (
                interface[port].key.to_string(),
                port_json(interface, port, inputs.leaves(interface, port).map(value), scalar),
            )
        })
        .collect()
}

pub(super) fn instruction_text(module: &Module, origin: &Origin) -> String {
    passproof_formats::inst_text(module, origin.func, origin.inst).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The result of an instruction.
pub(super) fn value_text(module: &Module, interface: &Interface, origin: &Origin, value: &[Datum]) -> String {
    let (types, mut scalars) = (&module.types, Vec::new());
    types.for_each_leaf(module[origin.func][origin.inst].ty, Default::default(), &mut |leaf| {
        let class = if matches!(types.kind(leaf.ty), TypeKind::Float { .. }) { Class::Float } else { Class::Int };
        let shape = Leaf { bit_offset: 0, bits: types.bits(leaf.ty).clamp(1, 128) as u8, class };
        scalars.extend(value.get(scalars.len()).map(|&datum| scalar_json(interface, datum, shape)));
    });
    plain_text(&if scalars.len() == 1 { scalars.remove(0) } else { Value::Array(scalars) })
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.input.values.is_empty() {
            write!(f, "input\n{}", self.input)?;
        }
        self.unused.iter().try_for_each(|name| writeln!(f, "\"{name}\" is not an input of {}", self.entry))?;
        self.events.iter().try_for_each(|event| writeln!(f, "event {event}"))?;
        for (name, value) in &self.outputs {
            writeln!(
                f,
                "{name} = {}{}",
                plain_text(value),
                if self.made_up.contains(name) { "  (made up)" } else { "" }
            )?;
        }
        self.halted.iter().try_for_each(|halted| writeln!(f, "stopped: {halted}"))?;
        write!(f, "{} instructions", self.instructions)
    }
}

/// Whether the interpreter has no model of what an operation gives, and gives any number that follows from its operands.
pub(super) fn is_invented(opaque: &Opaque) -> bool {
    opaque.sampling.is_none() && (!opaque.results.is_empty() || opaque.callee.is_some())
}
