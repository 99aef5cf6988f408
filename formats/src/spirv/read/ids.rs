//! What each id stands for, and which annotations name it.

use passproof_ir::Value;
use spirv::Op as Opcode;

use super::{Result, error};
use crate::spirv::binary::{HEADER_WORDS, Instruction};
use crate::spirv::grammar::is_annotation;
use crate::{ErrorKind, limits};

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Absent before the definition, and after the function that holds it.
    value: Option<Value>,
    has_definition: bool,
    /// Its newest annotation that is not read yet, counting from 1.
    annotations: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Annotation {
    /// Where the instruction is.
    pub at: usize,
    /// The member that an `OpGroupMemberDecorate` gives.
    pub member: Option<u32>,
    previous: u32,
}

#[derive(Clone, Copy)]
pub(super) struct FunctionSpan {
    pub at: usize,
    pub instructions: usize,
}

pub(super) struct Ids {
    /// For each id its place in `slots`, or 0. A large bound costs nothing, as untouched zeros take no memory.
    places: Vec<u32>,
    slots: Vec<Slot>,
    annotations: Vec<Annotation>,
    pub functions: Vec<FunctionSpan>,
    /// Where the graphs begin, which come last; the end of the module if it has none.
    pub graphs: usize,
}

impl Ids {
    pub fn scan(words: &[u32]) -> Result<Ids> {
        let bound = words[3];
        if bound > limits::ID_BOUND {
            return Err(error(3, ErrorKind::Limit, format!("the id bound is {bound}, above {}", limits::ID_BOUND)));
        }
        let mut slots = Vec::with_capacity(words.len().min(bound as usize) + 1);
        slots.push(Slot::default());
        let mut ids = Ids {
            places: vec![0; bound as usize],
            slots,
            annotations: Vec::new(),
            functions: Vec::new(),
            graphs: words.len(),
        };
        let mut end = HEADER_WORDS;
        for instruction in Instruction::all(words, HEADER_WORDS) {
            end = instruction.end();
            if let Some(id) = instruction.result
                && std::mem::replace(&mut ids.slot_mut(&instruction, id)?.has_definition, true)
            {
                return Err(instruction.invalid("its id is defined twice"));
            }
            match (instruction.opcode(), ids.functions.last_mut()) {
                _ if ids.graphs < instruction.at => {}
                (Some(Opcode::GraphEntryPointARM | Opcode::GraphARM), _) => ids.graphs = instruction.at,
                (Some(Opcode::Function), _) => ids.functions.push(FunctionSpan { at: instruction.at, instructions: 0 }),
                (_, Some(function)) => function.instructions += 1,
                (Some(opcode), None) if is_annotation(opcode) => ids.scan_annotation(&instruction, opcode)?,
                _ => {}
            }
        }
        if end < words.len() {
            return Err(error(end, ErrorKind::Syntax, "this instruction's length is wrong, or the file is cut short"));
        }
        Ok(ids)
    }

    fn scan_annotation(&mut self, instruction: &Instruction, opcode: Opcode) -> Result<()> {
        let (targets, width) = match (opcode, instruction.operands) {
            (Opcode::DecorationGroup, _) => return Ok(()),
            (Opcode::GroupDecorate, [_, targets @ ..]) => (targets, 1),
            (Opcode::GroupMemberDecorate, [_, pairs @ ..]) => (pairs, 2),
            (_, [target, _, ..]) => (std::slice::from_ref(target), 1),
            _ => return Err(instruction.malformed()),
        };
        for target in targets.chunks(width) {
            let number = self.annotations.len() as u32 + 1;
            let previous = std::mem::replace(&mut self.slot_mut(instruction, target[0])?.annotations, number);
            self.annotations.push(Annotation { at: instruction.at, member: target.get(1).copied(), previous });
        }
        Ok(())
    }

    #[inline]
    fn slot_mut(&mut self, instruction: &Instruction, id: u32) -> Result<&mut Slot> {
        let Some(place) = self.places.get_mut(id as usize).filter(|_| id != 0) else {
            return Err(instruction.invalid(format!("%{id} is outside the module's id bound")));
        };
        if *place == 0 {
            *place = self.slots.len() as u32;
            self.slots.push(Slot::default());
        }
        Ok(&mut self.slots[*place as usize])
    }

    #[inline]
    fn place(&self, id: u32) -> usize {
        self.places.get(id as usize).map_or(0, |&place| place as usize)
    }

    #[inline]
    pub fn value(&self, id: u32) -> Option<Value> {
        self.slots[self.place(id)].value
    }

    #[inline]
    pub fn define(&mut self, id: Option<u32>, value: Value) {
        if let Some(place @ 1..) = id.map(|id| self.place(id)) {
            self.slots[place].value = Some(value);
        }
    }

    pub fn forget(&mut self, id: u32) {
        let place = self.place(id);
        self.slots[place].value = None;
    }

    #[inline]
    pub fn is_annotated(&self, id: u32) -> bool {
        self.slots[self.place(id)].annotations != 0
    }

    /// Newest first.
    pub fn annotations(&self, id: u32) -> impl Iterator<Item = Annotation> {
        let numbered = |number: u32| Some(self.annotations[number.checked_sub(1)? as usize]);
        std::iter::successors(numbered(self.slots[self.place(id)].annotations), move |last| numbered(last.previous))
    }

    pub fn mark_annotations_read(&mut self, id: u32) {
        let place = self.place(id);
        self.slots[place].annotations = 0;
    }

    /// Refuses annotations that were never read, since nothing else would show that they are lost.
    pub fn finish(&self, words: &[u32]) -> Result<()> {
        let unread = |slot: &Slot| {
            Some((
                Instruction::at(words, self.annotations[slot.annotations.checked_sub(1)? as usize].at)?,
                slot.has_definition,
            ))
        };
        match self.slots.iter().find_map(unread) {
            Some((annotation, true)) => {
                Err(annotation.error(ErrorKind::Unsupported, "we cannot keep it on this target"))
            }
            Some((annotation, false)) => Err(annotation.invalid("its target is not defined")),
            None => Ok(()),
        }
    }

    /// An unknown instruction has a result if an id that nothing else defines stands where a result would.
    pub fn guess_result<'w>(&mut self, instruction: &Instruction<'w>) -> Instruction<'w> {
        let (ty, result, operands) = match *instruction.operands {
            [ty, result, ref rest @ ..] if matches!(self.value(ty), Some(Value::Type(_))) => (Some(ty), result, rest),
            [result, ref rest @ ..] => (None, result, rest),
            [] => return *instruction,
        };
        match self.slot_mut(instruction, result).map(|slot| std::mem::replace(&mut slot.has_definition, true)) {
            Ok(false) => Instruction { ty, result: Some(result), operands, ..*instruction },
            _ => *instruction,
        }
    }

    /// All the words of an unknown instruction, each after the value that it may name.
    pub fn unknown_operands(&self, words: &[u32], instruction: &Instruction, values: &mut Vec<Value>) {
        let own = instruction.result.map(|_| usize::from(instruction.ty.is_some()));
        for (index, &word) in words[instruction.at + 1..instruction.end()].iter().enumerate() {
            values.extend(self.value(word).filter(|_| Some(index) != own));
            values.push(Value::Literal(word));
        }
    }
}
