//! One compute shader, for the interpreter and the driver alike.

use passproof_interp::concrete::{Datum, Inputs, Interpreter, Job, Outcome, Tracking, all_lanes};
use passproof_interp::interface::{Interface, Key, PortId};
use passproof_interp::{Entry, Floats, Lowerer, Options, Pair};
use passproof_ir::{Global, Module};
use spirv::{Decoration, StorageClass};

use super::{Buffer, BufferKind, Dispatch, Isolated, Request, detours};

const FUEL: u64 = 1 << 22;

/// The first entry point of a module, lowered.
pub struct Shader<'m> {
    pub module: &'m Module,
    pub pair: Pair,
}

impl<'m> Shader<'m> {
    pub fn new(module: &'m Module, floats: Floats) -> Result<Shader<'m>, String> {
        let (mut pair, options) = (Pair::default(), Options { floats, ..Options::default() });
        Lowerer::default().single(module, Entry::Shader(0), &options, &mut pair).map_err(|error| error.to_string())?;
        Ok(Shader { module, pair })
    }

    pub fn interface(&self) -> &Interface {
        &self.pair.interface
    }

    /// Follows every freedom that the language leaves.
    pub fn interpret(&self, inputs: &Inputs) -> Outcome {
        let tracking = Tracking::PERMITTED;
        let lanes = all_lanes(inputs.values.lanes());
        let job = Job {
            program: &self.pair.before,
            interface: self.interface(),
            inputs,
            lanes,
            tracking,
            fuel: FUEL,
            deadline: None,
        };
        let mut outcome = Outcome::default();
        Interpreter::default().run(&job, &mut outcome);
        outcome
    }

    /// The buffers that the module declares, one for each binding, with their ports if the entry point uses them.
    pub fn bindings(&self) -> Vec<(Buffer, Option<PortId>)> {
        let module = self.module;
        let describe = |global: Global| {
            let literal = |decoration| module.notes.decoration_literal(module[global].notes, None, decoration);
            let (set, binding) = (literal(Decoration::DescriptorSet)?, literal(Decoration::Binding)?);
            let is_block =
                module.notes.decoration(module.types.notes(module[global].ty), None, Decoration::Block).is_some();
            let is_uniform = is_block && module[global].space == StorageClass::Uniform.into();
            let kind = if is_uniform { BufferKind::Uniform } else { BufferKind::Storage };
            let port = self.interface().find(&Key::Resource { class: 0, set, binding, index: 0 });
            Some((Buffer { set, binding, kind, bytes: Vec::new() }, port))
        };
        let mut bindings: Vec<_> = module.globals().filter_map(describe).collect();
        bindings.sort_by_key(|(buffer, _)| (buffer.set, buffer.binding));
        bindings.dedup_by_key(|(buffer, _)| (buffer.set, buffer.binding));
        bindings
    }

    pub fn dispatch(&self, inputs: &Inputs, lane: usize) -> Dispatch {
        let interface = self.interface();
        let bytes = |port| {
            let bytes_of = |leaf: usize| {
                let len =
                    if interface.leaves[leaf].bits == 1 { 4 } else { usize::from(interface.leaves[leaf].bits / 8) };
                inputs.values.row(leaf)[lane].to_le_bytes().into_iter().take(len)
            };
            inputs.leaves(interface, port).flat_map(bytes_of).collect::<Vec<u8>>()
        };
        let specialisation =
            |port| if let Key::Specialisation(id) = interface[port].key { Some((id, bytes(port))) } else { None };
        let filled = |(mut buffer, port): (Buffer, Option<PortId>)| {
            buffer.bytes = port.map_or(vec![0; 16], bytes);
            if buffer.kind == BufferKind::Uniform {
                // The driver reads zeros from a last row that is not whole.
                buffer.bytes.resize(buffer.bytes.len().next_multiple_of(16), 0);
            }
            buffer
        };
        Dispatch {
            buffers: self.bindings().into_iter().map(filled).collect(),
            push_constants: interface.find(&Key::PushConstants).map_or(Vec::new(), bytes),
            specialisations: interface.ids().filter_map(specialisation).collect(),
            groups: inputs.launch.groups,
        }
    }

    /// Runs the given lanes on the driver; `None` if it crashes.
    pub fn run(&self, driver: &mut Isolated, inputs: &Inputs, lanes: &[usize]) -> Option<Vec<Dispatch>> {
        let dispatches = lanes.iter().map(|&lane| self.dispatch(inputs, lane)).collect();
        let entry = self.module.symbols[self.module.shader.entry_points[0].name].to_owned();
        driver.run(&Request { binary: passproof_formats::write(&detours::for_driver(self.module)), entry, dispatches })
    }
}

/// What a leaf holds at the end.
pub fn final_value(inputs: &Inputs, outcome: &Outcome, leaf: usize, lane: usize) -> Datum {
    let is_changed = outcome.changed.binary_search(&(leaf as u32)).is_ok();
    if is_changed { outcome.values.get(leaf, lane) } else { inputs.values.get(leaf, lane) }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}
