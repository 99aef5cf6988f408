//! Operations on images, lane by lane.
//!
//! Both programs run on one device, so equal operands give equal results. A sample is piecewise linear in its operands, so
//! where one has an enclosure, the results at its two ends bound what it can change.

use super::enclosure::Enclosure;
use super::latitude::Number;
use super::partial::Partial;
use super::run::Run;
use super::{Job, lanes_of};
use crate::image::{Dim, Query, Sampler, Sampling, SamplingOp, Shape, Texture};
use crate::primitive::{Format, Word};
use crate::program::{Latitude, Opaque, Operand, Ub};

const SINGLE: Format = Format(32);

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    pub fn sample(&mut self, opaque: &Opaque, sampling: Sampling) {
        let Job { program, interface, inputs, .. } = *self.job;
        let Some((handle, operands)) = opaque.operands.of(&program.operands).split_first() else { return };
        let (results, Some(object)) = (opaque.results.of(&program.operands), handle.value.object) else { return };
        let poison = opaque
            .operands
            .of(&program.operands)
            .iter()
            .fold(0, |all, it| all | self.marks[it.value.bits.index()].poison);
        if self.job.tracking.rounding == Latitude::ROUNDING {
            // A device follows a descriptor past the end of its array to wherever that leads.
            self.fault(self.marks[handle.value.bits.index()].poison, Ub::PoisonAddress);
        }
        let vague = self.marks[object.index()].open | self.marks[handle.value.bits.index()].open;
        for lane in lanes_of(self.mask) {
            let object = self.bits[object.index()][lane].low() as usize;
            let port = program
                .objects
                .get(object)
                .and_then(|object| object.port)
                .filter(|&port| interface[port].image.is_some());
            let shape = port.filter(|_| vague >> lane & 1 == 0).map(|port| inputs.shape(interface, port));
            let numbers = shape.and_then(|shape| match sampling.op {
                SamplingOp::Convert => {
                    Some(std::array::from_fn(|channel| self.converted(&shape, channel, operands, lane)))
                }
                _ => self.sampled(
                    sampling,
                    &shape,
                    object,
                    Sampler::decode(self.bits[handle.value.bits.index()][lane].low()),
                    operands,
                    lane,
                ),
            });
            for (result, number) in results.iter().zip(numbers.unwrap_or([Number::anything(32, W::zero()); 4])) {
                self.bits[result.value.bits.index()][lane] = number.value.bits;
                self.set_number(result.value.bits, lane, number);
            }
        }
        results.iter().for_each(|result| self.marks[result.value.bits.index()].poison = poison);
    }

    fn converted(&self, shape: &Shape, channel: usize, operands: &[Operand], lane: usize) -> Number<W> {
        let (number, format) = (self.number(operands[channel].value.bits, lane), shape.format);
        let Some(kept) = format.kept(channel, number.value.bits.low() as u32) else {
            return Number::anything(32, W::zero());
        };
        let is_any_device = self.job.tracking.rounding == Latitude::ROUNDING && format.holds_floats();
        match format.bits[channel] {
            32.. => number,
            bits if bits == 0 || number.value.open.is_zero() && !is_any_device => {
                Partial::exact(W::of(kept.into())).into()
            }
            _ if !format.holds_floats() => Number::anything(32, W::of(kept.into())),
            bits => {
                let keep = |end: f64| {
                    format.kept(channel, (end as f32).to_bits()).map_or(f64::NAN, |kept| f32::from_bits(kept).into())
                };
                // A device may round either way.
                let step = |span: Enclosure| {
                    if is_any_device { span.magnitude().max(1.0) / f64::from(1 << (bits.min(11) - 2)) } else { 0.0 }
                };
                let span = number.span(SINGLE).map(|span| span.padded(step(span)));
                let span =
                    span.map(|span| Enclosure { low: keep(span.low), high: keep(span.high), is_smooth: false, ..span });
                Number::enclosed(SINGLE, kept.into(), span.filter(|span| span.magnitude().is_finite()))
            }
        }
    }

    /// `None` if the results may be anything.
    fn sampled(
        &self,
        sampling: Sampling,
        shape: &Shape,
        object: usize,
        sampler: Sampler,
        operands: &[Operand],
        lane: usize,
    ) -> Option<[Number<W>; 4]> {
        let words = self.memory.range(object);
        let word = |index: u64| {
            if index < words.len() as u64 { self.memory.words[words.start + index as usize][lane] } else { 0 }
        };
        let texture = Texture { sampling, shape, sampler, word: &word };
        let (mut centre, mut spans) = ([0.0; 16], [Enclosure::default(); 16]);
        for (index, operand) in operands.iter().enumerate() {
            let number = self.number(operand.value.bits, lane);
            if index < Query::<f64>::FLOATS {
                (centre[index], spans[index]) = (SINGLE.value(number.value.bits.low()), Enclosure::point(0.0));
                spans[index] = if self.latitude || !number.value.open.is_zero() {
                    number.span(SINGLE).filter(|span| span.magnitude().is_finite())?
                } else {
                    Enclosure::point(centre[index])
                };
            } else {
                centre[index] = number.value.open.is_zero().then(|| f64::from(number.value.bits.low() as i32))?;
                spans[index] = Enclosure::point(centre[index]);
            }
        }
        let plain =
            texture.sample(Query::from_operands(centre.map(|operand| if operand.is_finite() { operand } else { 0.0 })));
        if self.job.tracking.rounding == Latitude::ROUNDING {
            let ranges = texture.bounds(Query::from_operands(spans.map(|span| [span.low, span.high])))?;
            return Some(std::array::from_fn(|channel| on_any_device(sampling, plain[channel], ranges[channel])));
        }
        let query = Query::from_operands(spans);
        let texels = f64::from(shape.size.into_iter().max().unwrap_or(1));
        let unit = if sampling.dim == Dim::Cube {
            query.point.iter().map(|span| span.magnitude()).fold(0.0, f64::max)
        } else {
            1.0
        };
        if unit == 0.0 && self.latitude || query.point.iter().any(|span| (span.high - span.low) * texels > 0.5 * unit) {
            return None;
        }
        let mut radii = [0.0; 4];
        let mut widen = |moves: &mut dyn Iterator<Item = Query<f64>>| {
            let most = moves.map(|moved| texture.sample(moved)).fold([0.0f64; 4], |most, other| {
                std::array::from_fn(|channel| most[channel].max((other[channel] - plain[channel]).abs()))
            });
            radii = std::array::from_fn(|channel| radii[channel] + 2.0 * most[channel]);
        };
        for (index, span) in query.operands().into_iter().enumerate().filter(|(_, span)| span.low < span.high) {
            // A wide level of detail may have its extreme at any level between its ends.
            let parts = if index == 4 && span.high - span.low > 0.25 { 8 } else { 1 };
            widen(&mut (0..=parts).map(|part| {
                let mut moved = centre;
                moved[index] = span.low + (span.high - span.low) * f64::from(part) / f64::from(parts);
                Query::from_operands(moved)
            }));
        }
        // The steepest gradient sets the level, so a lower one shows only when all shrink together.
        if query.gradients.as_flattened().iter().any(|span| span.high - span.low > span.magnitude() / 8.0) {
            let centre = Query::from_operands(centre);
            widen(&mut [0.0, 0.25, 0.5].into_iter().map(|share| {
                let shrunk = |along: usize, axis: usize| {
                    let span = query.gradients[along][axis];
                    (share * centre.gradients[along][axis]).max(span.low).min(span.high)
                };
                Query { gradients: [0, 1].map(|along| [0, 1, 2].map(|axis| shrunk(along, axis))), ..centre }
            }));
        }
        Some(std::array::from_fn(|channel| match (plain[channel], radii[channel]) {
            (value, 0.0) if !sampling.floats && sampling.op != SamplingOp::Lod => {
                Partial::exact(W::of(value as u64)).into()
            }
            (value, _) if !sampling.floats && sampling.op != SamplingOp::Lod => {
                Number::anything(32, W::of(value as u64))
            }
            (value, 0.0) if spans.iter().all(|span| span.low == span.high) => {
                Partial::exact(W::of(SINGLE.encode(value))).into()
            }
            (value, radius) => {
                let span =
                    Enclosure { is_smooth: false, ..Enclosure::point(value) }.scaled(SINGLE.epsilon()).padded(radius);
                Number::enclosed(
                    SINGLE,
                    SINGLE.encode(value),
                    Some(span).filter(|span| span.magnitude() < SINGLE.greatest()),
                )
            }
        }))
    }
}

/// One channel of a sample that lies between `low` and `high`, and is `plain` in a plain run.
fn on_any_device<W: Word>(sampling: Sampling, plain: f64, [low, high]: [f64; 2]) -> Number<W> {
    if !sampling.floats && sampling.op != SamplingOp::Lod {
        let bits = W::of(plain as u64);
        return if low == high { Partial::exact(bits).into() } else { Number::anything(32, bits) };
    }
    let span = Enclosure { is_smooth: false, ..Enclosure::between(low.min(plain), high.max(plain)) };
    Number::enclosed(SINGLE, SINGLE.encode(plain), span.within_range(Latitude::DENORMALS, SINGLE))
}
