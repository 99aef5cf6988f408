//! Whole-wave mode, in which inactive lanes compute too.
//!
//! An inactive lane does not run here. So each active one gathers the values that enter the whole-wave computation, works it out
//! for all lanes by itself, and keeps its own result.

use std::rc::Rc;

use passproof_ir::{EntityRef, Function, Inst, IntOp, Op, Value};
use rustc_hash::FxHashMap;

use super::lanes::{Fallback, MOST_LANES, Pattern, Source};
use crate::lower::call::Values;
use crate::lower::instruction::Operation;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::lower::target::stem;
use crate::lower::{Lowering, Unsupported};
use crate::program::{Damage, Preset, Slot, Span};

/// The most values that one whole-wave computation may have.
const MOST_VALUES: usize = 200;

/// A value in each lane.
type Spread = Rc<[Span]>;

struct Wave<'f> {
    function: &'f Function,
    lanes: u8,
    active: Slot,
    /// `None` while a value is being worked out.
    values: FxHashMap<Value, Option<Spread>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn whole_wave_result(&mut self, call: &Call) -> Decoded<Span> {
        let (own, function) = (call.numbers(0)?, listed(self.function)?);
        let lanes = if matches!(self.has_wide_waves(), Ok(false)) { 32 } else { MOST_LANES };
        let mut wave = Wave { function, lanes, active: self.active_lanes()[0], values: FxHashMap::default() };
        let spread = self.spread(&mut wave, call.operation.operands[0]).map_err(|refusal| match refusal {
            Refusal::NotListed => Unsupported::Operation("this computation in whole-wave mode".to_owned()).into(),
            other => other,
        })?;
        let lane = self.subgroup_lane();
        Ok(self.code.build(own.len(), |code, leaf| {
            let choices: Slots = spread.iter().map(|&value| code.scalar(value, leaf).bits).collect();
            code.chosen(lane, &choices)
        }))
    }

    fn spread(&mut self, wave: &mut Wave<'a>, value: Value) -> Decoded<Spread> {
        if let Some(known) = wave.values.get(&value) {
            return listed(known.clone());
        }
        require(wave.values.len() < MOST_VALUES)?;
        wave.values.insert(value, None);
        let spread = match value {
            Value::Inst(inst) => self.spread_instruction(wave, inst)?,
            Value::Param(_) => self.gathered(wave, value)?,
            _ => vec![self.value(value)?; wave.lanes.into()].into(),
        };
        wave.values.insert(value, Some(spread.clone()));
        Ok(spread)
    }

    /// A value that only the active lanes have computed.
    fn gathered(&mut self, wave: &Wave, value: Value) -> Decoded<Spread> {
        let own = self.value(value)?;
        require(own.of(&self.code.program.scalars).iter().all(|leaf| leaf.object.is_none()))?;
        let read = |lane: u8| {
            let lane = self.code.constant(32, lane.into());
            self.read_lane(own, lane, Damage::Unspecified)
        };
        Ok((0..wave.lanes).map(read).collect())
    }

    fn spread_instruction(&mut self, wave: &mut Wave<'a>, inst: Inst) -> Decoded<Spread> {
        let (data, operands) = (&wave.function[inst], wave.function.operands(inst));
        match (data.op, operands.first()) {
            (Op::Call, Some(&Value::Func(callee))) => {
                let module = self.module;
                let name = stem(&module.symbols[module[callee].name]);
                let arguments = module.arguments(data, operands);
                match name.strip_prefix("llvm.amdgcn.") {
                    Some(name) => self.spread_call(wave, inst, name, arguments),
                    None if name.starts_with("llvm.experimental.constrained.") => self.in_each_lane(wave, inst),
                    None => Err(Refusal::NotListed),
                }
            }
            // What an inactive lane would load, or bring along an edge, is not known.
            (
                Op::Phi | Op::Load | Op::Atomic(_) | Op::Int(IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem),
                _,
            ) => Err(Refusal::NotListed),
            (Op::Intrinsic(intrinsic), _) if intrinsic.touches_memory() => Err(Refusal::NotListed),
            (Op::Call | Op::CompareExchange | Op::Alloca, _) => Err(Refusal::NotListed),
            _ => self.in_each_lane(wave, inst),
        }
    }

    /// Lowers an instruction once for each lane, with that lane's operands in place of the invocation's own.
    fn in_each_lane(&mut self, wave: &mut Wave<'a>, inst: Inst) -> Decoded<Spread> {
        let (data, operands) = (&wave.function[inst], wave.function.operands(inst));
        let mut varying = Vec::new();
        for &operand in operands.iter().filter(|operand| matches!(operand, Value::Inst(_) | Value::Param(_))) {
            varying.push((operand, self.value(operand)?, self.spread(wave, operand)?));
        }
        let mut results = Vec::new();
        for lane in 0..usize::from(wave.lanes) {
            varying.iter().for_each(|(operand, _, spread)| self.rebind(*operand, spread[lane]));
            results.push(self.instruction(data, operands)?);
        }
        varying.iter().for_each(|&(operand, own, _)| self.rebind(operand, own));
        Ok(results.into())
    }

    fn rebind(&mut self, operand: Value, value: Span) {
        match operand {
            Value::Inst(inst) => self.tables.body.values[inst.index()] = value,
            Value::Param(index) => self.tables.body.params[index as usize] = value,
            _ => {}
        }
    }

    fn spread_call(&mut self, wave: &mut Wave<'a>, inst: Inst, name: &str, operands: &[Value]) -> Decoded<Spread> {
        let mut args = Values::new();
        self.values(operands, &mut args)?;
        let call = Call::new(self, Operation { data: &wave.function[inst], operands, args: &args });
        let (lanes, of) = (usize::from(wave.lanes), |index: usize| call.numbers(index).map(|_| operands[index]));
        Ok(match name {
            "strict.wwm" | "wwm" => self.spread(wave, of(0)?)?,
            "set.inactive" => {
                let (given, others) = (self.gathered(wave, of(0)?)?, self.spread(wave, of(1)?)?);
                let choose = |lane: usize| {
                    let is_active = self.code.field(wave.active, lane as u8, 1);
                    self.code.lanewise([given[lane], others[lane]], |code, [given, other]| {
                        code.select(is_active, given, other)
                    })
                };
                (0..lanes).map(choose).collect()
            }
            "readlane" => vec![self.spread(wave, of(0)?)?[call.constant(1)? as usize % lanes]; lanes].into(),
            "writelane" => {
                let (lane, mut all) = (call.constant(1)? as usize % lanes, self.spread(wave, of(2)?)?.to_vec());
                all[lane] = self.spread(wave, of(0)?)?[lane];
                all.into()
            }
            _ => {
                let pattern = Pattern::decode(name, &call, || self.has_wide_waves())?;
                let (value, zero) =
                    (self.spread(wave, of(pattern.value)?)?, self.uniform(call.result, Preset::Bits(0))?);
                let old = match pattern.old {
                    Some(old) => self.spread(wave, of(old)?)?,
                    None => vec![self.uniform(call.result, Preset::Undef)?; lanes].into(),
                };
                let moved = |(source, &old): (Source, &Span)| match source {
                    Source::Lane(lane) if lane < wave.lanes => value[usize::from(lane)],
                    Source::Lane(_) | Source::Outside if pattern.fallback == Fallback::Zero => zero,
                    _ => old,
                };
                pattern.sources.into_iter().zip(old.iter()).map(moved).collect()
            }
        })
    }
}
