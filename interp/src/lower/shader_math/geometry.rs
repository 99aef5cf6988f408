//! The functions of whole vectors.

use passproof_ir::FloatPredicate::Olt;
use passproof_ir::Intrinsic;
use smallvec::smallvec;

use super::formula::{Formula, Slots};
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::primitive::{Conversion, FloatFn};
use crate::program::{Slot, Span};

impl Lowering<'_> {
    pub(super) fn geometry(&mut self, intrinsic: Intrinsic, operation: Operation) -> Option<Span> {
        use Intrinsic::*;
        if !matches!(intrinsic, Dot | Length | Distance | Normalize | Cross | FaceForward | Reflect | Refract) {
            return None;
        }
        let [a, b, c] =
            [0, 1, 2].map(|index| operation.args.get(index).map_or(Slots::new(), |&arg| self.code.slots(arg)));
        let mut formula = self.formula(operation).inherited();
        let result: Slots = match intrinsic {
            Dot => smallvec![formula.dot(&a, &b)],
            Length => smallvec![formula.length(&a)],
            Distance => {
                let between: Slots = a.iter().zip(&b).map(|(&a, &b)| formula.sub(a, b)).collect();
                smallvec![formula.length(&between)]
            }
            Normalize => {
                let square = formula.dot(&a, &a);
                a.iter().map(|&lane| formula.over_root(lane, square)).collect()
            }
            Cross => [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| formula.minor([a[i], a[j]], [b[i], b[j]])).collect(),
            FaceForward => formula.face_forward(&a, &b, &c),
            Reflect => formula.reflect(&a, &b),
            _ => formula.refract(&a, &b, c[0]),
        };
        Some(self.code.value(result))
    }
}

impl Formula<'_, '_> {
    fn length(&mut self, a: &[Slot]) -> Slot {
        let square = self.dot(a, a);
        self.roughly(FloatFn::Sqrt, &[square])
    }

    /// The determinant of two columns of two.
    fn minor(&mut self, a: [Slot; 2], b: [Slot; 2]) -> Slot {
        let (falling, rising) = (self.mul(a[0], b[1]), self.mul(b[0], a[1]));
        self.sub(falling, rising)
    }

    fn face_forward(&mut self, normal: &[Slot], incident: &[Slot], reference: &[Slot]) -> Slots {
        let cosine = self.dot(reference, incident);
        let faces = self.is(cosine, Olt, 0.0);
        let turn = |&lane: &Slot| {
            let flipped = self.code.negated(lane);
            self.choose(faces, lane, flipped)
        };
        normal.iter().map(turn).collect()
    }

    fn reflect(&mut self, incident: &[Slot], normal: &[Slot]) -> Slots {
        let cosine = self.dot(normal, incident);
        let twice = self.add(cosine, cosine);
        let lane = |(&incident, &normal)| {
            let bounce = self.mul(twice, normal);
            self.sub(incident, bounce)
        };
        incident.iter().zip(normal).map(lane).collect()
    }

    fn refract(&mut self, incident: &[Slot], normal: &[Slot], mut eta: Slot) -> Slots {
        let cosine = self.dot(normal, incident);
        if self.code.width(eta) != self.code.width(cosine) {
            eta = self.code.convert(Conversion::FloatToFloat, self.mode.latitude, eta, self.code.width(cosine));
        }
        let (cosine_squared, eta_squared) = (self.mul(cosine, cosine), self.mul(eta, eta));
        let sine_squared = self.taken_from(1.0, cosine_squared);
        let bent = self.mul(eta_squared, sine_squared);
        let k = self.taken_from(1.0, bent);
        let (is_reflected, zero) = (self.is(k, Olt, 0.0), self.code.float_like(k, 0.0));
        let (scaled, root) = (self.mul(eta, cosine), self.apply(FloatFn::Sqrt, &[k]));
        let along_normal = self.add(scaled, root);
        let lane = |(&incident, &normal)| {
            let refracted = self.minor([eta, normal], [along_normal, incident]);
            self.choose(is_reflected, zero, refracted)
        };
        incident.iter().zip(normal).map(lane).collect()
    }
}
