//! What a sample may give on any device. Vulkan lets a device round the point and the level of detail, approximate that level,
//! and blend with little precision.

use std::cell::Cell;

use super::sample::Texture;
use super::{Dim, Query, Sampling, SamplingOp};

/// The least and the greatest of some numbers.
pub(crate) type Range = [f64; 2];

/// How precisely a device places a point within a texel, and blends. It is what Direct3D requires; Vulkan allows less, and
/// has a device state how much.
const FILTER_PRECISION: f64 = 1.0 / 256.0;
/// A level of detail has at least four bits of fraction.
const LOD_PRECISION: f64 = 1.0 / 16.0;
/// How far Vulkan's bounds on the scale factor let a level of detail fall below the ideal one, and rise above it.
const LOD_ERROR: Range = [0.8, 1.3];
/// Every device takes a bias up to this, and may clamp a greater one.
const SURE_BIAS: f64 = 2.0;
/// A device need not tell a smaller level of detail from this.
const LEAST_LOD: f64 = -16.0;
/// A device may turn the layer into an integer, and count the faces of cubes, before it clamps.
const GREATEST_LAYER: f64 = 16_777_216.0;
/// A device may square a gradient, in texels, which must not overflow.
const GREATEST_GRADIENT: f64 = 1e15;
/// A filter may subtract and sum texels, which must not overflow.
const GREATEST_TEXEL: f64 = f32::MAX as f64 / 16.0;
/// A device may project the directions of a quad on a cube's face before it takes their differences. That gives the ideal level
/// of detail only while they differ by less than this share of their length.
const CUBE_SPREAD: f64 = 0.125;
const NOTHING: Range = [f64::INFINITY, f64::NEG_INFINITY];

fn with([low, high]: Range, value: f64) -> Range {
    [low.min(value), high.max(value)]
}

fn magnitude([low, high]: Range) -> f64 {
    low.abs().max(high.abs())
}

impl Texture<'_> {
    /// The range of each channel, for operands in these ranges. `None` if they are too wide to tell.
    pub fn bounds(&self, query: Query<Range>) -> Option<[Range; 4]> {
        let is_too_steep = query.gradients.as_flattened().iter().any(|&change| magnitude(change) > GREATEST_GRADIENT);
        let has_nan = query.gradients.as_flattened().as_flattened().iter().any(|end| end.is_nan());
        if magnitude(query.layer) > GREATEST_LAYER || is_too_steep || has_nan {
            return None;
        }
        let (lod, last) = (self.lod_range(&query), f64::from(self.shape.levels - 1));
        let [least, most] = [0, 1]
            .map(|end| lod[end].max(query.least_lod[end] + LOD_PRECISION * (2.0 * end as f64 - 1.0)).clamp(0.0, last));
        let mut levels = match self.sampling.op {
            SamplingOp::Lod if lod[0] < LEAST_LOD => return None,
            SamplingOp::Lod if self.sampler.linear => return Some([[least, most], lod, [0.0; 2], [0.0; 2]]),
            SamplingOp::Lod => return Some([[least.floor(), most.ceil()], lod, [0.0; 2], [0.0; 2]]),
            SamplingOp::Gather(_) => vec![0.0],
            // Between two levels a sample is linear, so it has its extremes at the ends or at a level.
            _ => [least].into_iter().chain((least.ceil() as u32..=most as u32).map(f64::from)).chain([most]).collect(),
        };
        levels.dedup();
        levels.into_iter().try_fold([NOTHING; 4], |all, level| {
            let ranges = self.bounds_at(&query, level)?;
            Some(std::array::from_fn(|channel| with(with(all[channel], ranges[channel][0]), ranges[channel][1])))
        })
    }

    /// The level of detail, before it is clamped.
    fn lod_range(&self, query: &Query<Range>) -> Range {
        let [low, high] = query.lod;
        if !self.sampling.has_gradients {
            return [low - LOD_PRECISION, high + LOD_PRECISION];
        }
        let longest = |ranges: &[Range]| ranges.iter().copied().map(magnitude).fold(0.0, f64::max);
        if self.sampling.dim == Dim::Cube
            && longest(query.gradients.as_flattened()) > CUBE_SPREAD * longest(&query.point)
        {
            return [f64::NEG_INFINITY, f64::INFINITY];
        }
        let texture = Texture { sampling: Sampling { op: SamplingOp::Lod, ..self.sampling }, ..*self };
        let middle = Query::from_operands(query.operands().map(|[low, high]| low.midpoint(high)));
        let ends: [fn(Range) -> f64; 2] =
            [|[low, high]| 0f64.clamp(low, high), |[low, high]| if high > -low { high } else { low }];
        let [gentlest, steepest] = ends.map(|end| {
            texture.sample(Query { gradients: query.gradients.map(|it| it.map(end)), lod: 0.0, ..middle })[1]
        });
        [
            gentlest.min(steepest) + low.min(SURE_BIAS) - LOD_ERROR[0] - LOD_PRECISION,
            gentlest.max(steepest) + high.max(-SURE_BIAS) + LOD_ERROR[1] + LOD_PRECISION,
        ]
    }

    fn bounds_at(&self, query: &Query<Range>, level: f64) -> Option<[Range; 4]> {
        let (Sampling { dim, op, compares, floats, .. }, axes) = (self.sampling, self.sampling.dim.coordinates());
        let is_cube = dim == Dim::Cube;
        // What a coordinate changes by across the whole image.
        let unit = if is_cube { 2.0 * query.point.map(magnitude).into_iter().fold(0.0, f64::max) } else { 1.0 };
        let texels =
            |level: f64, axis: usize| f64::from(self.shape.size_at(level as u32)[if is_cube { 0 } else { axis }]);
        let point: [Range; 3] = std::array::from_fn(|axis| {
            let slack = FILTER_PRECISION * unit / texels(level.ceil(), axis)
                + magnitude(query.point[axis]) * 4.0 * f64::from(f32::EPSILON);
            [query.point[axis][0] - slack, query.point[axis][1] + slack]
        });
        let widths: f64 = (0..axes).map(|axis| (point[axis][1] - point[axis][0]) * texels(level, axis) / unit).sum();
        if unit < f64::from(f32::MIN_POSITIVE) || is_cube && unit > 1e18 || widths > 0.5 {
            return None;
        }
        let read = [const { Cell::new(NOTHING) }; 4];
        let word = |index: u64| {
            let (word, range) = ((self.word)(index), &read[index as usize % 4]);
            range.set(with(range.get(), f32::from_bits(word).into()));
            word
        };
        let texture = Texture { sampling: Sampling { has_gradients: false, ..self.sampling }, word: &word, ..*self };
        // Half way between two layers, a device may take either.
        let layers = [(query.layer[0] - 0.5).ceil(), (query.layer[1] + 0.5).floor()]
            .map(|layer| layer.clamp(0.0, self.shape.layers.into()));
        let may_flush = query.reference.iter().any(|end| end.abs() < f32::MIN_POSITIVE.into());
        let reference = if may_flush { with(query.reference, 0.0) } else { query.reference };
        let references = if reference[0] < reference[1] { &reference[..] } else { &reference[..1] };
        let mut ranges = [NOTHING; 4];
        for (corner, layer) in
            (0..1 << axes).flat_map(|corner| (layers[0] as u32..=layers[1] as u32).map(move |layer| (corner, layer)))
        {
            for &reference in references {
                let (point, offset) =
                    ([0, 1, 2].map(|axis| point[axis][corner >> axis & 1]), query.offset.map(|it| it[0]));
                let values = texture.sample(Query {
                    point,
                    layer: layer.into(),
                    lod: level,
                    reference,
                    offset,
                    ..Query::from_operands([0.0; 16])
                });
                if values.iter().any(|value| !value.is_finite()) {
                    return None;
                }
                ranges = std::array::from_fn(|channel| with(ranges[channel], values[channel]));
            }
        }
        let (read, blends) = (read.map(Cell::into_inner), self.sampler.linear && floats && op == SamplingOp::Sample);
        if floats && read.into_iter().any(|range| range != NOTHING && magnitude(range) > GREATEST_TEXEL) {
            return None;
        }
        // Vulkan says little of the texel that a corner of a cube lacks, and of how comparisons are blended.
        let is_near_edge = |axis: usize| magnitude(point[axis]) >= unit * (0.5 - 0.5 / texels(level.ceil(), axis));
        let is_at_corner = is_cube && (blends || op != SamplingOp::Sample) && (0..3).all(is_near_edge);
        let ranges = std::array::from_fn(|channel| {
            let (read, [low, high]) =
                (read[if let SamplingOp::Gather(one) = op { usize::from(one) % 4 } else { channel }], ranges[channel]);
            match () {
                _ if compares && (is_at_corner || blends && [low, high] != [low.round(); 2]) => [0.0, 1.0],
                _ if !floats && is_at_corner => [0.0, u32::MAX.into()],
                _ if compares || !blends && !is_at_corner => [low, high],
                _ => {
                    // A blend turns at the middle of a texel, which may lie between the corners.
                    let slack = FILTER_PRECISION * magnitude(read) + widths * (read[1] - read[0]) / 2.0;
                    let [low, high] = if is_at_corner { read } else { [low, high] };
                    [low - slack, high + slack]
                }
            }
        });
        Some(ranges)
    }
}
