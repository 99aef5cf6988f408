//! What the four fragments of a quad do together, and the ways to discard one of them.

use passproof_ir::{Flags, IntOp, Op, Type, Value};
use spirv::Op as Opcode;

use crate::builder::{Builder, Risk};
use crate::{Features, odds};

const DERIVATIVES: [Opcode; 3] = [Opcode::DPdx, Opcode::DPdy, Opcode::Fwidth];
const CONTROLLED: [Opcode; 6] = {
    use Opcode::*;
    [DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse]
};

impl Builder<'_, '_> {
    /// Whether the demand allows a derivative here. Under divergent control it is defined only on the inputs that keep the
    /// quad together.
    pub(super) fn may_differentiate(&mut self) -> bool {
        self.has(Features::DERIVATIVES)
            && self.accept_risk(if self.all_arrive() { Risk::Inexact } else { Risk::Undefined })
    }

    pub fn derivative(&mut self, ty: Type) -> Option<Value> {
        if self.width(ty) != 32 || !self.may_differentiate() {
            return None;
        }
        let is_controlled = self.sometimes(Features::DERIVATIVE_CONTROL, odds::FINE_OR_COARSE);
        let opcode = self.choose.pick(if is_controlled { &CONTROLLED[..] } else { &DERIVATIVES });
        // Only an interpolated value differs within a quad.
        let interpolated = if self.choose.flip() { self.varying_input(ty) } else { None };
        let value = interpolated.unwrap_or_else(|| self.value(ty));
        Some(self.foreign(opcode, Flags::CONVERGENT, ty, &[value]))
    }

    /// A derivative, which at times only some fragments use: a compiler must not move it to them.
    pub fn derivative_definition(&mut self) -> Option<()> {
        let ty = if self.choose.flip() { self.vector_of(Type::F32)? } else { Type::F32 };
        let sampled = if self.sometimes(Features::TEXTURES, odds::EVEN) { self.texture_read(ty) } else { None };
        let value = sampled.or_else(|| self.derivative(ty))?;
        if !self.sometimes(Features::BRANCHES, odds::EVEN) {
            self.offer(value);
            return Some(());
        }
        let (risk, condition) = (self.risk, self.condition());
        self.when(condition, |builder| {
            builder.risk = risk;
            builder.offer(value);
        });
        Some(())
    }

    /// A discarded fragment has no outputs to compare, so it takes two conditions.
    pub fn discard(&mut self) -> Option<()> {
        let demotes = self.sometimes(Features::DEMOTE, odds::DEMOTION);
        if !demotes && self.frame.in_uniform_loop {
            return None;
        }
        let conditions =
            [self.steering(Type::BOOL), self.tolerating(Risk::None, |builder| builder.bit_test(Type::BOOL))?];
        let condition = self.emit(Op::Int(IntOp::And), Type::BOOL, &conditions);
        if demotes {
            self.when(condition, |builder| _ = builder.emit(Op::Demote, Type::VOID, &[]));
        } else {
            let op = if self.sometimes(Features::TERMINATE, odds::EVEN) { Op::Terminate } else { Op::Kill };
            self.end_when(condition, |builder| builder.terminate(op, &[]));
        }
        Some(())
    }
}
