//! A fragment shader runs on a corner of one triangle. The viewport and the framebuffer cut that down to the pixels which the
//! interpreter runs: one, a quad, or two quads side by side.
//!
//! Vulkan does not say how precise interpolation is. So each interpolated input is a plane whose values all have few significant
//! bits, over a triangle whose sides are a power of two. Any way to interpolate then gives the same numbers.

use std::ops::Range;

use passproof_interp::concrete::Inputs;
use passproof_interp::interface::{Class, Interface, Key, PortId, Varying};
use passproof_interp::reflection::StageScalar;
use spirv::{BuiltIn, Capability, ExecutionMode, StorageClass};

use super::bindings::Resource;
use super::{Observed, Place, Setting, built_in, leaf_of, ordinary, partner, set_built_ins};
use crate::job::{Bytes, Draw, Pipeline, Results, bytes_of, word};
use crate::support::{Unfit, cannot_run, require, within};

/// The significant bits of the largest value of a plane.
const PLANE_BITS: i32 = 11;
/// Larger and smaller values are replaced, so that no step of an interpolation overflows or is flushed.
const PLANE_RANGE: Range<f32> = 1e-15..1e15;
/// The first pixel lies below this along both axes.
const MOST_ORIGIN: u32 = 4;

pub(super) struct Fragment {
    /// What the vertex shader takes for each vertex.
    fed: Vec<StageScalar>,
    /// Whether the depth is written before the shader can discard the fragment.
    tests_early: bool,
    clamps_depth: bool,
}

/// The triangle of one lane.
struct Triangle {
    /// The pixel of the first invocation.
    first: [u32; 2],
    /// The pixels that are covered, along each axis and counted from the first. The rest of their quads are helpers.
    covered: [Range<u32>; 2],
    depth: f32,
    faces_front: bool,
}

impl Fragment {
    pub fn new(setting: Setting, resources: &[Resource], pipeline: &mut Pipeline) -> Result<Fragment, Unfit> {
        let Setting { module, entry, interface, support, .. } = setting;
        let has_quads = module.shader.capabilities.contains(&(Capability::GroupNonUniformQuad as u32));
        require(!has_quads || support.fragment_subgroups, || "subgroup operations for fragments".to_owned())?;
        if interface.find(&Key::Output(Varying::BuiltIn(BuiltIn::SampleMask as u32))).is_some() {
            return cannot_run("a shader that writes its sample mask");
        }
        setting.locations(StorageClass::Input, support.limits.locations)?;
        for (location, format) in setting.locations(StorageClass::Output, support.limits.colours)? {
            pipeline.colours.resize(location as usize, None);
            pipeline.colours.push(Some(format));
        }
        let mut descriptor = 0;
        for resource in resources {
            for index in
                resource.attachment.into_iter().flat_map(|first| (0..resource.binding.count).map(move |it| (first, it)))
            {
                let (attachment, (format, samples)) =
                    (u64::from(index.0) + u64::from(index.1), resource.attachment_format());
                within("input attachments", attachment + 1, support.limits.input_attachments)?;
                let attachments = &mut pipeline.input_attachments;
                attachments.resize(attachments.len().max(attachment as usize + 1), None);
                if attachments[attachment as usize].replace((descriptor + index.1 as usize, format, samples)).is_some()
                {
                    return cannot_run("one input attachment at two bindings");
                }
            }
            descriptor += resource.binding.count as usize;
        }
        let has_location =
            |scalars: &[StageScalar]| scalars.iter().all(|it| matches!(it.varying, Varying::Location { .. }));
        let inputs = setting.variables(StorageClass::Input).into_iter().filter(|(_, scalars)| has_location(scalars));
        let partner =
            partner::feeding(module, &Vec::from_iter(inputs.map(|(global, _)| global)), setting.spare_binding);
        setting.add_partner(partner.shader, pipeline);
        let tests_early = entry.modes(ExecutionMode::EarlyFragmentTests).next().is_some();
        Ok(Fragment { fed: partner.scalars, tests_early, clamps_depth: support.clamps_depth })
    }

    /// The draw of one lane, and the buffer of its three vertices.
    pub fn draw(&self, interface: &Interface, inputs: &Inputs, lane: usize) -> (Draw, Bytes) {
        let Triangle { first, covered, depth, faces_front } = Triangle::of(interface, inputs, lane);
        let word = |scalar: &StageScalar, [x, y]: [f32; 2]| {
            if matches!(scalar.varying, Varying::BuiltIn(_)) {
                return [2.0 * x - 1.0, 2.0 * y - 1.0, depth, 1.0][scalar.bit as usize / 32 % 4].to_bits();
            }
            let leaf = |invocation| leaf_of(interface, Key::Input, (scalar.varying, scalar.bit), invocation);
            let [Some(own), Some(right), Some(below)] = [0, 1, 2].map(leaf) else { return 0 };
            let [own, right, below] = [own, right, below].map(|leaf| inputs.values.row(leaf)[lane] as u32);
            // How far the corner lies from the middle of the first pixel.
            let [x, y] =
                [(x, 0), (y, 1)].map(|(at, axis)| at * Draw::VIEWPORT as f32 + covered[axis].start as f32 - 0.5);
            if own == right && own == below {
                own
            } else {
                on_plane([own, right, below].map(f32::from_bits), [x, y]).to_bits()
            }
        };
        let corners =
            if faces_front { [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]] } else { [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]] };
        let vertices =
            bytes_of(corners.into_iter().flat_map(|corner| self.fed.iter().map(move |scalar| word(scalar, corner))));
        let origin = [0, 1].map(|axis| first[axis] + covered[axis].start);
        let framebuffer = [0, 1].map(|axis| first[axis] + covered[axis].end);
        (Draw { first_vertex: 0, vertices: 3, instance: 0, vertex_buffers: Vec::new(), origin, framebuffer }, vertices)
    }

    pub fn observe(&self, results: &Results, observed: &mut Observed) {
        let Observed { interface, inputs, lane, .. } = *observed;
        for port in interface.ids().filter(|&port| matches!(interface[port].key, Key::Output(_) | Key::Discarded)) {
            for leaf in interface[port].leaves.range() {
                let seen = match (locate(interface, inputs, lane, port, leaf), &interface[port].key) {
                    (None, Key::Discarded) => Some(1),
                    (None, _) => None,
                    (Some((Place::Colour(location), index)), _) => {
                        results.colours.get(location).and_then(|it| word(it, index))
                    }
                    (Some(_), _) if self.tests_early => None,
                    (Some((_, index)), Key::Discarded) => {
                        word(&results.depths, index).map(|depth| (depth == Draw::BLANK).into())
                    }
                    // A depth at either end may have been clamped.
                    (Some((_, index)), _) => word(&results.depths, index).filter(|&depth| {
                        self.clamps_depth && (f32::MIN_POSITIVE..1.0).contains(&f32::from_bits(depth))
                    }),
                };
                observed.set(leaf, seen);
            }
        }
    }
}

/// The attachment that shows a leaf of `port`, and its word there. `None` for a helper, and for an output that none shows.
pub(super) fn locate(
    interface: &Interface,
    inputs: &Inputs,
    lane: usize,
    port: PortId,
    leaf: usize,
) -> Option<(Place, usize)> {
    let (triangle, port) = (Triangle::of(interface, inputs, lane), &interface[port]);
    let invocation = ((leaf - port.leaves.start as usize) / port.copy_for(0).len()) as u32;
    let [x, y] = triangle.covers(invocation).then(|| triangle.pixel(invocation))?;
    let pixel = (y * (triangle.first[0] + triangle.covered[0].end) + x) as usize;
    match port.key {
        Key::Output(Varying::Location { location, .. }) => {
            Some((Place::Colour(location as usize), 4 * pixel + interface.leaves[leaf].bit_offset as usize / 32))
        }
        Key::Output(Varying::BuiltIn(number)) if number != BuiltIn::FragDepth as u32 => None,
        _ => Some((Place::Depths, pixel)),
    }
}

/// How far an invocation's pixel is from the first one's.
fn offset(invocation: u32) -> [u32; 2] {
    [invocation % 2 + invocation / 4 * 2, invocation / 2 % 2]
}

/// The value at `[x, y]` of the plane through a pixel, the one to its right and the one below it.
fn on_plane([own, right, below]: [f32; 3], [x, y]: [f32; 2]) -> f32 {
    own + (right - own) * x + (below - own) * y + 0.0
}

impl Triangle {
    fn of(interface: &Interface, inputs: &Inputs, lane: usize) -> Triangle {
        let copies = interface.launches.copies();
        let coordinate = |axis: u64| f32::from_bits(built_in(interface, inputs, lane, (BuiltIn::FragCoord, 32 * axis)));
        let is_helper = |invocation| {
            let flags = interface.find(&Key::Discarded).map(|port| interface[port].copy_for(invocation).start as usize);
            flags.is_some_and(|leaf| inputs.values.row(leaf)[lane] != 0)
        };
        let covered = [0, 1].map(|axis| {
            let live =
                || (0..copies).filter(|&invocation| !is_helper(invocation)).map(|invocation| offset(invocation)[axis]);
            live().min().unwrap_or(0)..live().max().unwrap_or(0) + 1
        });
        Triangle {
            first: [0, 1].map(|axis| (coordinate(axis) as u32 % MOST_ORIGIN) & !u32::from(copies > 1)),
            covered,
            depth: ((coordinate(2) * 64.0) as u32).clamp(1, 63) as f32 / 64.0,
            faces_front: built_in(interface, inputs, lane, (BuiltIn::FrontFacing, 0)) != 0,
        }
    }

    fn pixel(&self, invocation: u32) -> [u32; 2] {
        [0, 1].map(|axis| self.first[axis] + offset(invocation)[axis])
    }

    fn covers(&self, invocation: u32) -> bool {
        (0..2).all(|axis| self.covered[axis].contains(&offset(invocation)[axis]))
    }
}

pub(super) fn adapt(interface: &Interface, inputs: &mut Inputs, lane: usize) {
    let (triangle, copies) = (Triangle::of(interface, inputs, lane), interface.launches.copies());
    set_built_ins(interface, inputs, lane, |built_in, invocation, component| match built_in {
        BuiltIn::FragCoord => {
            let [x, y] = triangle.pixel(invocation).map(|at| at as f32 + 0.5);
            Some([x, y, triangle.depth, 1.0][component % 4].to_bits())
        }
        BuiltIn::FrontFacing => Some(triangle.faces_front.into()),
        BuiltIn::SamplePosition => Some(0.5f32.to_bits()),
        BuiltIn::SampleId | BuiltIn::PrimitiveId | BuiltIn::Layer | BuiltIn::ViewIndex | BuiltIn::DeviceIndex => {
            Some(0)
        }
        _ => None,
    });
    for port in
        interface.ports.iter().filter(|port| matches!(port.key, Key::Discarded | Key::Input(Varying::Location { .. })))
    {
        let leaf = |invocation: u32, position: usize| port.copy_for(invocation).start as usize + position;
        for position in 0..port.copy_for(0).len() {
            let words = [0, 1, 2].map(|invocation| inputs.values.row(leaf(invocation, position))[lane] as u32);
            let is_float = interface.leaves[leaf(0, position)].class == Class::Float;
            let plane = plane(words);
            for invocation in 0..copies {
                let word = match port.key {
                    Key::Discarded => (!triangle.covers(invocation)).into(),
                    _ if !is_float => words[0],
                    _ if port.sharers > 1 => ordinary(words[0]),
                    _ => on_plane(plane, offset(invocation).map(|at| at as f32)).to_bits(),
                };
                inputs.values.row_mut(leaf(invocation, position))[lane] = word.into();
            }
        }
    }
}

/// Three floats, cut down to multiples of one power of two.
fn plane(words: [u32; 3]) -> [f32; 3] {
    let values = words.map(f32::from_bits).map(|value| if PLANE_RANGE.contains(&value.abs()) { value } else { 0.0 });
    let exponent = values.into_iter().map(|value| (value.abs().to_bits() >> 23) as i32 - 127).max().unwrap_or(0);
    let step = 2f32.powi(exponent.max(-64) + 1 - PLANE_BITS);
    values.map(|value| (value / step).trunc() * step + 0.0)
}
