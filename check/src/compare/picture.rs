//! An image that a run wrote, as people look at it.

use passproof_interp::concrete::{Inputs, Outcome};
use passproof_interp::image::Dim;
use passproof_interp::interface::{Interface, PortId};

/// The first level of an image. Its slices and layers stand one below another.
#[derive(Clone, Debug)]
pub struct Picture {
    pub name: String,
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and alpha, row by row. A float from 0 to 1 spans a byte, and an integer stands for itself.
    pub pixels: Vec<u8>,
}

impl Picture {
    pub(super) fn of(interface: &Interface, inputs: &Inputs, outcome: &Outcome, port: PortId) -> Option<Picture> {
        interface[port].image.filter(|image| image.dim != Dim::Buffer)?;
        let (shape, leaves) = (inputs.shape(interface, port), inputs.leaves(interface, port));
        let (width, height) = (shape.size[0], shape.size[1] * shape.size[2] * shape.layers);
        let byte = |index: u64| {
            let leaf = leaves.start + (index / 4 * u64::from(shape.samples) * 4 + index % 4) as usize;
            let word = if leaves.contains(&leaf) { outcome.value(inputs, leaf, 0).bits as u32 } else { 0 };
            match shape.format.kept(index as usize % 4, word).unwrap_or(word) {
                _ if index % 4 == 3 && shape.format.channels() < 4 => u8::MAX,
                word if shape.format.holds_floats() => (f32::from_bits(word) * 255.0).round() as u8,
                word => word.min(255) as u8,
            }
        };
        Some(Picture {
            name: interface[port].key.to_string(),
            width,
            height,
            pixels: (0..4 * u64::from(width) * u64::from(height)).map(byte).collect(),
        })
    }
}
