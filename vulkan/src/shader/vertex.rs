//! A vertex shader runs on a list of points. Its inputs are attributes, and a geometry shader saves its outputs.

use passproof_interp::concrete::Inputs;
use passproof_interp::interface::{Class, Interface, Key, Varying};
use passproof_interp::reflection::StageScalar;
use spirv::{BuiltIn, Capability, StorageClass};

use super::{Observed, Setting, built_in, leaf_of, ordinary, partner, set_built_ins};
use crate::job::{Bytes, Draw, Pipeline, bytes_of, word};
use crate::support::{Unfit, require};

/// The first vertex and the instance are below this, so that vertex buffers stay small.
const MOST_FIRST: u32 = 8;

pub(super) struct Vertex {
    captured: Vec<StageScalar>,
}

impl Vertex {
    pub fn new(setting: Setting, pipeline: &mut Pipeline) -> Result<Vertex, Unfit> {
        let Setting { module, interface, support, .. } = setting;
        require(support.has(Capability::Geometry) && support.vertex_stores, || {
            "a geometry stage that can write buffers".to_owned()
        })?;
        pipeline.attributes = setting.locations(StorageClass::Input, support.limits.attributes)?;
        setting.locations(StorageClass::Output, support.limits.locations)?;
        let is_wanted = |scalar: &StageScalar| {
            let can_be_read = match scalar.varying {
                Varying::BuiltIn(number) => match BuiltIn::from_u32(number) {
                    Some(BuiltIn::PointSize) => support.has(Capability::GeometryPointSize),
                    other => matches!(other, Some(BuiltIn::Position | BuiltIn::ClipDistance | BuiltIn::CullDistance)),
                },
                Varying::Location { .. } => true,
            };
            can_be_read && leaf_of(interface, Key::Output, (scalar.varying, scalar.bit), 0).is_some()
        };
        let outputs: Vec<_> = setting.variables(StorageClass::Output).into_iter().map(|(global, _)| global).collect();
        let partner = partner::capturing(module, &outputs, setting.spare_binding, is_wanted);
        setting.add_partner(partner.shader, pipeline);
        Ok(Vertex { captured: partner.scalars })
    }

    /// The draw of one lane, and the buffer for its outputs.
    pub fn draw(&self, pipeline: &Pipeline, interface: &Interface, inputs: &Inputs, lane: usize) -> (Draw, Bytes) {
        let ([first_vertex, instance], vertices) = (start(interface, inputs, lane), interface.launches.copies());
        let buffer = |&(location, _): &(u32, _)| {
            let component = |index: u32| {
                let scalar = (Varying::Location { location, component: 0, index: 0 }, u64::from(index % 4) * 32);
                Some(
                    inputs.values.row(leaf_of(interface, Key::Input, scalar, (index / 4).checked_sub(first_vertex)?)?)
                        [lane] as u32,
                )
            };
            bytes_of((0..4 * (first_vertex + vertices)).map(|index| component(index).unwrap_or(0)))
        };
        let vertex_buffers = pipeline.attributes.iter().map(buffer).collect();
        let outputs = bytes_of(std::iter::repeat_n(Draw::BLANK, self.captured.len().max(1) * vertices as usize));
        (Draw { first_vertex, vertices, instance, vertex_buffers, origin: [0; 2], framebuffer: [1; 2] }, outputs)
    }

    /// Which word of the buffer of outputs a leaf is.
    pub fn locate(&self, interface: &Interface, leaf: usize) -> Option<usize> {
        let port = interface.ports.iter().find(|port| port.leaves.range().contains(&leaf))?;
        let is_it =
            |it: &StageScalar| port.key == Key::Output(it.varying) && it.bit == interface.leaves[leaf].bit_offset;
        let vertex = (leaf - port.leaves.start as usize) / port.copy_for(0).len();
        Some(vertex * self.captured.len() + self.captured.iter().position(is_it)?)
    }

    pub fn observe(&self, outputs: &[u8], observed: &mut Observed) {
        let interface = observed.interface;
        for leaf in interface
            .ports
            .iter()
            .filter(|port| matches!(port.key, Key::Output(_)))
            .flat_map(|port| port.leaves.range())
        {
            observed.set(leaf, self.locate(interface, leaf).and_then(|index| word(outputs, index)));
        }
    }
}

/// The first vertex, and the instance.
fn start(interface: &Interface, inputs: &Inputs, lane: usize) -> [u32; 2] {
    use BuiltIn::*;
    let either =
        |pair: [BuiltIn; 2]| pair.map(|it| built_in(interface, inputs, lane, (it, 0)) % MOST_FIRST).into_iter().max();
    [[VertexIndex, BaseVertex], [InstanceIndex, BaseInstance]].map(|pair| either(pair).unwrap_or(0))
}

pub(super) fn adapt(interface: &Interface, inputs: &mut Inputs, lane: usize) {
    let [first_vertex, instance] = start(interface, inputs, lane);
    set_built_ins(interface, inputs, lane, |built_in, invocation, _| match built_in {
        BuiltIn::VertexIndex => Some(first_vertex + invocation),
        BuiltIn::BaseVertex => Some(first_vertex),
        BuiltIn::InstanceIndex | BuiltIn::BaseInstance => Some(instance),
        BuiltIn::DrawIndex | BuiltIn::ViewIndex | BuiltIn::DeviceIndex => Some(0),
        _ => None,
    });
    let attributes = interface.ports.iter().filter(|port| matches!(port.key, Key::Input(Varying::Location { .. })));
    for leaf in
        attributes.flat_map(|port| port.leaves.range()).filter(|&leaf| interface.leaves[leaf].class == Class::Float)
    {
        let word = &mut inputs.values.row_mut(leaf)[lane];
        *word = ordinary(*word as u32).into();
    }
}
