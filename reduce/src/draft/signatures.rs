//! Changes to what a function takes and gives, with its calls, its attributes and the case's input kept in step.

use passproof_ir::{AddrSpace, Func, Inst, List, Note, NoteKind, Op, Place, Type, TypeKind, Value};
use serde_json::Value as Json;

use super::Draft;

impl Draft<'_> {
    /// Drops the parameters that `keep` refuses. They have no users.
    pub fn retain_params(&mut self, func: Func, keep: impl Fn(u32) -> bool) {
        let mut free = 0..;
        let count = self.module[func].params.len() as u32;
        let moves: Vec<Option<u32>> = (0..count).map(|index| keep(index).then(|| free.next()).flatten()).collect();
        if moves.contains(&None) {
            self.move_params(func, &|index| moves.get(index as usize).copied().unwrap_or(Some(index)));
        }
        self.update_type(func);
    }

    /// The `ret` instructions are the caller's concern, and calls have no users.
    pub fn set_result(&mut self, func: Func, result: Type) {
        let place = |place| (place != Place::Return).then_some(place);
        self.module[func].result = result;
        self.module[func].notes = self.moved_attributes(self.module[func].notes, place);
        for (caller, call) in self.calls(func) {
            self.module[caller][call].notes = self.moved_attributes(self.module[caller][call].notes, place);
        }
        self.update_type(func);
    }

    pub fn calls(&self, callee: Func) -> Vec<(Func, Inst)> {
        let module = &self.module;
        let callers = module.funcs().take_while(|_| self.base.is_mentioned(callee));
        let insts = callers.flat_map(|func| module[func].all_insts().map(move |inst| (func, inst)));
        insts
            .filter(|&(func, inst)| {
                module[func][inst].op == Op::Call && module[func].operands(inst)[0] == callee.into()
            })
            .collect()
    }

    fn move_params(&mut self, func: Func, moved: &dyn Fn(u32) -> Option<u32>) {
        let place = |place| if let Place::Param(index) = place { moved(index).map(Place::Param) } else { Some(place) };
        self.module[func].notes = self.moved_attributes(self.module[func].notes, place);
        for (caller, call) in self.calls(func) {
            self.module[caller][call].notes = self.moved_attributes(self.module[caller][call].notes, place);
            let stays = (0..).map(|position: u32| position.checked_sub(1).is_none_or(|index| moved(index).is_some()));
            let operands = self.module[caller].operands(call).iter().zip(stays);
            let operands: Vec<Value> = operands.filter_map(|(&operand, stays)| stays.then_some(operand)).collect();
            self.module[caller].set_operands(call, &operands);
        }
        let function = &mut self.module[func];
        function.params =
            (0..).zip(&function.params).filter_map(|(index, &param)| moved(index).map(|_| param)).collect();
        for inst in function.all_insts().collect::<Vec<_>>() {
            let mut is_stale = false;
            for operand in function.operands_mut(inst) {
                if let Value::Param(index) = operand {
                    is_stale |= moved(*index).map(|new| *index = new).is_none();
                }
            }
            // Only debug information can still name a parameter that went.
            if is_stale {
                function.remove(inst);
            }
        }
        if !self.base.is_mentioned(func)
            && let Some(input) = &mut self.input
        {
            let value =
                |value: &Json| value.as_str().map_or(Some(value.clone()), |text| Some(renamed(text, moved)?.into()));
            input.sizes = input.sizes.iter().filter_map(|(name, &size)| Some((renamed(name, moved)?, size))).collect();
            input.values = input.values.iter().filter_map(|(name, old)| renamed(name, moved).zip(value(old))).collect();
        }
    }

    fn moved_attributes(&mut self, list: List<Note>, moved: impl Fn(Place) -> Option<Place>) -> List<Note> {
        let notes = &mut self.module.notes;
        let old = notes[list].to_vec();
        let new = old.into_iter().filter_map(|note| match notes[note].kind {
            NoteKind::Attribute(place, attribute) => {
                let operands = notes.operands(note).to_vec();
                Some(notes.add(NoteKind::Attribute(moved(place)?, attribute), &operands))
            }
            _ => Some(note),
        });
        let new: Vec<Note> = new.collect();
        notes.list(new)
    }

    /// Makes the function's type follow its parameters and result.
    pub fn update_type(&mut self, func: Func) {
        let (is_spirv, module) = (self.is_spirv(), &mut self.module);
        let params: Vec<Type> = module[func].params.iter().map(|param| param.ty).collect();
        let TypeKind::Function { result: old_result, variadic } = module.types.kind(module[func].ty) else { return };
        let result = module[func].result;
        if result == old_result && module.types.params(module[func].ty).eq(params.iter().copied()) {
            return;
        }
        let ty = module.types.function(result, &params, variadic);
        let space = module.types.space(module[func].pointer).unwrap_or(AddrSpace(0));
        (module[func].ty, module[func].pointer) = (ty, if is_spirv { ty } else { module.pointer_to(ty, space) });
        for (caller, call) in self.calls(func) {
            let call = &mut self.module[caller][call];
            (call.element, call.ty) = (ty, result);
        }
    }
}

/// A name or pointer of an input, such as `arg2` or `*arg2+8`, once the parameters have moved.
fn renamed(text: &str, moved: &dyn Fn(u32) -> Option<u32>) -> Option<String> {
    let Some((star @ ("" | "*"), rest)) = text.split_once("arg") else { return Some(text.to_owned()) };
    let tail = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
    Some(format!("{star}arg{}{tail}", moved(rest[..rest.len() - tail.len()].parse().ok()?)?))
}
