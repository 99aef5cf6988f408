//! What a pipeline would really hand to a shader: images that fit their format, and neighbouring fragments that are alike.

use passproof_interp::concrete::Datum;
use passproof_interp::image::{Address, Dim, Encoding, Sampler, Shape, TexelFormat};
use passproof_interp::interface::{Class, Key, PortId, Varying};
use passproof_interp::primitive::Format;
use passproof_interp::program::{Launch, Stage, Uses};
use rand::Rng;
use spirv::BuiltIn;

use super::pools::STYLE_COUNT;
use super::{Arrangement, Filler};

/// For each style of lane, how far a value moves from one fragment to the next, as a share of its size. With none, the
/// invocations have nothing in common, which parts them at branches.
const SLOPES: [Option<f64>; STYLE_COUNT] = {
    let (gentle, medium, steep) = (Some(1.0 / 256.0), Some(1.0 / 16.0), Some(0.75));
    [gentle, None, steep, medium, steep, gentle, medium, steep, gentle, None, gentle, None, None, medium, gentle, None]
};
/// The style of lane in which some invocations begin as helpers.
const HELPER_LANE: usize = 6;

impl Filler<'_> {
    /// The shape of an image, or the state of a sampler.
    pub(super) fn choose_resource(&mut self, port: PortId) {
        let (data, is_usual) = (
            &self.interface[port],
            matches!(
                self.plan.arrangement,
                Arrangement::Apart | Arrangement::Roomy | Arrangement::Skewed | Arrangement::Brief
            ),
        );
        if data.is_sampler {
            let address = [Address::Repeat, Address::Mirror, Address::Clamp][self.random.random_range(0..3)];
            let sampler =
                Sampler { linear: is_usual || self.random.random_ratio(2, 3), address, greater: self.random.random() };
            self.inputs.samplers.push((port, sampler));
        }
        let Some(image) = data.image else { return };
        let mut shape = image.shape(if is_usual { [4; 3] } else { [0; 3].map(|_| self.random.random_range(2..=4)) });
        if image.is_storage && image.format.is_none() && !is_usual {
            let narrow = if image.channel == Encoding::Float { Encoding::Unorm } else { image.channel };
            shape.format = [
                TexelFormat { bits: [8; 4], encoding: narrow },
                TexelFormat { bits: [32, 0, 0, 0], encoding: image.channel },
            ][self.random.random_range(0..2)];
        }
        // A shader that addresses texels by its ids needs as many as it has invocations.
        let Launch { workgroup, groups, .. } = self.plan.launch;
        let covering = |groups: [u32; 3]| {
            image.shape(
                [0, 1, 2].map(|axis| if axis < 2 { workgroup[axis].saturating_mul(groups[axis]).max(4) } else { 4 }),
            )
        };
        if is_usual || self.plan.launch.invocations() > 16 && self.random.random_ratio(3, 4) {
            let fitting = [groups, [1; 3]].map(covering).into_iter().find(|fitting| fitting.bytes() <= data.size);
            shape = fitting.map_or(shape, |fitting| Shape { format: shape.format, ..fitting });
        }
        if image.dim != Dim::Buffer {
            self.inputs.sizes[port.index()] = Some(shape.bytes());
        }
        self.inputs.shapes.push((port, shape));
    }

    pub(super) fn make_plausible(&mut self, port: PortId) {
        let data = &self.interface[port];
        match data.key {
            Key::Discarded => self.choose_helpers(port),
            Key::Input(Varying::BuiltIn(number))
                if number == BuiltIn::FragCoord as u32 && data.copy_for(0).len() == 4 =>
            {
                self.place_fragments(port)
            }
            _ if data.image.is_some() => self.fit_texels(port),
            _ if data.copies > 1 => self.relate_copies(port),
            _ => {}
        }
    }

    /// A helper shows only in what it gives its neighbours.
    fn choose_helpers(&mut self, port: PortId) {
        for leaf in self.interface[port].leaves.range() {
            self.inputs.values.row_mut(leaf).fill(0);
            for lane in self
                .lanes([HELPER_LANE])
                .filter(|_| self.interface.launches.uses.intersects(Uses::QUADS | Uses::SUBGROUPS))
            {
                self.inputs.values.set(leaf, lane, Datum::of(self.random.random_ratio(1, 3).into()));
            }
        }
    }

    fn place_fragments(&mut self, port: PortId) {
        let data = &self.interface[port];
        for lane in 0..self.plan.lanes {
            let span = [2, 2, 4, 512][self.random.random_range(0..4)];
            let ([x, y], depth) = ([0; 2].map(|_| 2 * self.random.random_range(0..span)), self.random.random::<f64>());
            let reciprocal_w = self.random.random_range(0.1..2.0);
            for copy in 0..data.copies {
                let place = [
                    f64::from(x + copy % 2 + copy / 4 * 2) + 0.5,
                    f64::from(y + copy / 2 % 2) + 0.5,
                    depth * (1.0 - f64::from(copy) / 64.0),
                    reciprocal_w,
                ];
                for (leaf, value) in data.copy_for(copy).range().zip(place) {
                    self.inputs.values.row_mut(leaf)[lane] = Format(32).encode(value);
                }
            }
        }
    }

    fn fit_texels(&mut self, port: PortId) {
        let (format, words) = (
            self.inputs.shape(self.interface, port).format,
            self.interface[port].image.map_or(4, |image| image.texel_words()),
        );
        for (position, leaf) in
            self.inputs.leaves(self.interface, port).enumerate().take_while(|_| format.bits != [32; 4])
        {
            let channel = position % words as usize;
            for word in self.inputs.values.row_mut(leaf) {
                *word = format.kept(channel, *word as u32).unwrap_or(*word as u32 & 1).into();
            }
        }
    }

    fn relate_copies(&mut self, port: PortId) {
        let (data, is_fragment) = (&self.interface[port], self.interface.launches.stage == Stage::Fragment);
        for (position, first) in data.copy_for(0).range().enumerate() {
            let leaf = self.interface.leaves[first];
            let is_interpolated = is_fragment && leaf.class == Class::Float && data.sharers == 1;
            for lane in 0..self.plan.lanes {
                let slope = SLOPES[(lane + self.first_style) % STYLE_COUNT];
                let Some(slope) =
                    slope.filter(|&slope| is_interpolated || slope < 0.01 || matches!(leaf.class, Class::Pointer(_)))
                else {
                    continue;
                };
                let base = self.inputs.values.get(first, lane);
                // Perspective bends the plane a little, which tells a fine derivative from a coarse one.
                let [across, down, bend] =
                    [1.0, 1.0, 0.25].map(|share| share * slope * self.random.random_range(-1.0..1.0));
                for copy in 1..data.copies {
                    let (x, y) = (f64::from(copy % 2 + copy / 4 * 2), f64::from(copy / 2 % 2));
                    let moved = || {
                        Datum::of(
                            Format(leaf.bits)
                                .encode(
                                    Format(leaf.bits).value(base.bits as u64)
                                        * (1.0 + across * x + down * y + bend * x * y),
                                )
                                .into(),
                        )
                    };
                    self.inputs.values.set(
                        data.copy_for(copy * data.sharers).start as usize + position,
                        lane,
                        if is_interpolated { moved() } else { base },
                    );
                }
            }
        }
    }
}
