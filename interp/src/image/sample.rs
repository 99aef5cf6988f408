//! Sampling, by the formulas of Vulkan's chapter on image operations.

use serde::{Deserialize, Serialize};

use super::{Dim, Shape};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Address {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

/// What an input says of a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampler {
    /// Whether it blends neighbouring texels and levels, or takes the nearest.
    pub linear: bool,
    pub address: Address,
    /// Whether a depth comparison asks for a greater reference, or else for a smaller one.
    pub greater: bool,
}

impl Default for Sampler {
    fn default() -> Sampler {
        Sampler { linear: true, address: Address::Repeat, greater: false }
    }
}

impl Sampler {
    /// A number that is not zero, which a handle carries in place of an offset.
    pub fn encode(self) -> u64 {
        1 | u64::from(self.linear) << 1 | u64::from(self.greater) << 2 | (self.address as u64) << 3
    }

    pub fn decode(state: u64) -> Sampler {
        let address = [Address::Repeat, Address::Mirror, Address::Clamp][(state >> 3) as usize % 3];
        Sampler { linear: state & 2 != 0, greater: state & 4 != 0, address }
    }

    fn wrap(self, index: i64, size: u32) -> u32 {
        let size = i64::from(size);
        let wrapped = match self.address {
            Address::Repeat => index.rem_euclid(size),
            Address::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
            Address::Clamp => index.clamp(0, size - 1),
        };
        wrapped as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplingOp {
    Sample,
    /// This channel of the four texels that a linear filter would blend.
    Gather(u8),
    /// The level that a sample would read, and the level of detail before it is clamped.
    Lod,
    /// The operands are a handle and the four words of a texel. Gives what the image's format keeps of them.
    Convert,
}

/// An operation on an image. But for `Convert`, its operands are the handle, whose offset is the state of the sampler,
/// and then the 32-bit numbers of a [`Query`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub op: SamplingOp,
    pub dim: Dim,
    /// Whether the level of detail follows from the gradients. `lod` is then a bias.
    pub has_gradients: bool,
    pub compares: bool,
    /// Otherwise the texels are integers, which are never blended.
    pub floats: bool,
}

/// Where to sample. All but the offset are floats.
#[derive(Clone, Copy, Debug)]
pub struct Query<T> {
    pub point: [T; 3],
    pub layer: T,
    pub lod: T,
    pub least_lod: T,
    pub reference: T,
    /// Along x, then along y.
    pub gradients: [[T; 3]; 2],
    pub offset: [T; 3],
}

impl<T: Copy> Query<T> {
    /// How many of the operands are floats. They come first.
    pub const FLOATS: usize = 13;

    pub fn operands(self) -> [T; 16] {
        let ([u, v, w], [[a, b, c], [d, e, f]], [x, y, z]) = (self.point, self.gradients, self.offset);
        [u, v, w, self.layer, self.lod, self.least_lod, self.reference, a, b, c, d, e, f, x, y, z]
    }

    pub fn from_operands([u, v, w, layer, lod, least_lod, reference, a, b, c, d, e, f, x, y, z]: [T; 16]) -> Query<T> {
        Query {
            point: [u, v, w],
            layer,
            lod,
            least_lod,
            reference,
            gradients: [[a, b, c], [d, e, f]],
            offset: [x, y, z],
        }
    }
}

/// An image and a sampler in one lane.
pub(crate) struct Texture<'a> {
    pub sampling: Sampling,
    pub shape: &'a Shape,
    pub sampler: Sampler,
    /// Gives the word at an index.
    pub word: &'a dyn Fn(u64) -> u32,
}

/// For each face of a cube: the axes that give its two coordinates, with their signs.
const FACES: [[(usize, f64); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

/// The face that a direction points at.
fn face_of(direction: [f64; 3]) -> usize {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
    axis * 2 + usize::from(direction[axis] < 0.0)
}

/// The point of `face` that `direction` points at.
fn on_face(face: usize, direction: [f64; 3]) -> [f64; 3] {
    let [s, t] = FACES[face].map(|(axis, sign)| 0.5 * sign * direction[axis] / direction[face / 2].abs() + 0.5);
    [s, t, 0.0]
}

impl Texture<'_> {
    /// The four channels of the result. An integer is given as the number that its word is.
    pub fn sample(&self, mut query: Query<f64>) -> [f64; 4] {
        let (shape, is_cube) = (self.shape, self.sampling.dim == Dim::Cube);
        let faces = if is_cube { 6 } else { 1 };
        let mut layer = (query.layer.round_ties_even() as u32).min((shape.layers / faces).max(1) - 1) * faces;
        if is_cube {
            let (direction, face) = (query.point, face_of(query.point));
            let major = direction[face / 2];
            query.gradients = query.gradients.map(|change| {
                let [s, t] = FACES[face].map(|(axis, sign)| {
                    0.5 * sign * (change[axis] - direction[axis] * change[face / 2] / major) / major.abs()
                });
                [s, t, 0.0]
            });
            (query.point, layer) = (on_face(face, direction), layer + face as u32);
        }
        let lod = self.level_of_detail(&query);
        let level = lod.max(query.least_lod).clamp(0.0, (shape.levels - 1).into());
        let blends = self.sampler.linear && self.sampling.floats;
        let level = if blends { level } else { (level + 0.5).ceil() - 1.0 };
        match self.sampling.op {
            SamplingOp::Lod => [level, lod, 0.0, 0.0],
            SamplingOp::Gather(channel) => {
                let (base, _) = self.corner(&query, 0, true);
                [[0, 1], [1, 1], [1, 0], [0, 0]]
                    .map(|[x, y]| self.texel(&query, 0, layer, [base[0] + x, base[1] + y, 0])[usize::from(channel) % 4])
            }
            _ => {
                let (first, share) = (self.filtered(&query, level as u32, layer, blends), level.fract());
                let second = if share > 0.0 { self.filtered(&query, level as u32 + 1, layer, blends) } else { first };
                std::array::from_fn(|channel| first[channel] + (second[channel] - first[channel]) * share)
            }
        }
    }

    fn level_of_detail(&self, query: &Query<f64>) -> f64 {
        if !self.sampling.has_gradients {
            return query.lod;
        }
        let square = |change: [f64; 3]| {
            (0..self.sampling.dim.axes())
                .map(|axis| (change[axis] * f64::from(self.shape.size[axis])).powi(2))
                .sum::<f64>()
        };
        let [across, down] = query.gradients.map(square);
        (0.5 * libm::log2(across.max(down))).max(-128.0) + query.lod
    }

    /// The first texel that a filter reads, and how far the point lies toward the next along each axis.
    fn corner(&self, query: &Query<f64>, level: u32, blends: bool) -> ([i64; 3], [f64; 3]) {
        let (size, shift) = (self.shape.size_at(level), if blends { 0.5 } else { 0.0 });
        let place: [f64; 3] = std::array::from_fn(|axis| match axis < self.sampling.dim.axes() {
            true => query.point[axis] * f64::from(size[axis]) + query.offset[axis] - shift,
            false => 0.0,
        });
        (place.map(|at| i64::from(at.floor() as i32)), place.map(|at| if blends { at - at.floor() } else { 0.0 }))
    }

    fn filtered(&self, query: &Query<f64>, level: u32, layer: u32, blends: bool) -> [f64; 4] {
        let ((base, shares), mut sum) = (self.corner(query, level, blends), [0.0; 4]);
        for corner in 0..1 << self.sampling.dim.axes() {
            let steps = [0, 1, 2].map(|axis| corner >> axis & 1);
            let weight: f64 =
                (0..3).map(|axis| if steps[axis] == 1 { shares[axis] } else { 1.0 - shares[axis] }).product();
            if weight > 0.0 {
                let texel = self.texel(query, level, layer, [0, 1, 2].map(|axis| base[axis] + steps[axis]));
                sum = std::array::from_fn(|channel| sum[channel] + weight * texel[channel]);
            }
        }
        sum
    }

    fn texel(&self, query: &Query<f64>, level: u32, mut layer: u32, mut place: [i64; 3]) -> [f64; 4] {
        let (size, mut sampler) = (self.shape.size_at(level), self.sampler);
        if self.sampling.dim == Dim::Cube {
            let is_outside = place.map(|at| !(0..size[0].into()).contains(&at));
            if is_outside[0] && is_outside[1] {
                // Three faces meet at a corner, and the missing fourth texel is the mean of theirs.
                let [x, y, _] = place.map(|at| at.clamp(0, i64::from(size[0]) - 1));
                let near =
                    [[x, y, 0], [place[0], y, 0], [x, place[1], 0]].map(|at| self.texel(query, level, layer, at));
                return std::array::from_fn(|channel| near.iter().map(|texel| texel[channel]).sum::<f64>() / 3.0);
            }
            if is_outside[0] || is_outside[1] {
                (layer, place) = across_edge(layer, place, size[0]);
            }
            sampler.address = Address::Clamp;
        }
        let first = 4 * self.shape.texel(level, layer, [0, 1, 2].map(|axis| sampler.wrap(place[axis], size[axis])));
        let channel = |channel| match (self.word)(first + channel) {
            word if self.sampling.floats => f64::from(f32::from_bits(word)),
            word => word.into(),
        };
        if !self.sampling.compares {
            return [0, 1, 2, 3].map(channel);
        }
        let passes = if sampler.greater { query.reference > channel(0) } else { query.reference < channel(0) };
        [u8::from(passes).into(); 4]
    }
}

/// The texel of the neighbouring face that lies just past an edge of a cube's face.
fn across_edge(layer: u32, place: [i64; 3], size: u32) -> (u32, [i64; 3]) {
    let (face, size) = (layer as usize % 6, f64::from(size));
    let mut direction = [0.0; 3];
    direction[face / 2] = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
    for ((axis, sign), at) in FACES[face].into_iter().zip(place) {
        // Just past the edge, so that the other coordinate stays where it is.
        direction[axis] = sign * ((at as f64 + 0.5) / size * 2.0 - 1.0).clamp(-1.0001, 1.0001);
    }
    let next = face_of(direction);
    (layer - face as u32 + next as u32, on_face(next, direction).map(|at| (at * size).floor() as i64))
}
