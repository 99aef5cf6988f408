//! Functions.

use passproof_ir::{Block, Flags, Func, Inst, InstData, Linkage, Note, NoteKind, Op, Type, TypeKind, Value};
use spirv::{MemoryAccess, Op as Opcode, StorageClass};

use super::ids::FunctionSpan;
use super::{Reader, Result, error};
use crate::ErrorKind;
use crate::spirv::binary::Instruction;
use crate::spirv::placement::Placement;
use crate::spirv::{grammar, opcodes};

/// Marks the stand-in for an id that is defined later in the function. No function has so many instructions.
const FORWARD: u32 = 1 << 31;

/// The function being read.
struct Body<'w> {
    func: Func,
    /// Absent between a terminator and the next label.
    block: Option<Block>,
    params: usize,
    /// The ids that it has defined.
    locals: Vec<u32>,
    /// The instructions that may have stand-ins among their operands, with where they are in the file.
    forward: Vec<(Inst, usize)>,
    /// Debug instructions outside blocks, that wait for one.
    loose: Vec<(Instruction<'w>, Placement)>,
}

impl<'w> Reader<'w> {
    pub(super) fn functions(&mut self, spans: &[FunctionSpan]) -> Result<()> {
        let headers = spans.iter().filter_map(|span| Instruction::at(self.words, span.at));
        let funcs = headers.map(|header| self.declare_function(&header)).collect::<Result<Vec<Func>>>()?;
        let mut between: Vec<Note> = Vec::new();
        for (&func, span) in funcs.iter().zip(spans) {
            self.append_notes(func, std::mem::take(&mut between));
            // Room that stays untouched costs nothing, and saves a pass from copying the function to add to it.
            self.module[func].reserve(span.instructions + span.instructions / 2);
            let mut instructions = Instruction::all(self.words, span.at).skip(1).take(span.instructions);
            let loose = self.body(func, span.at, &mut instructions)?;
            for instruction in loose.into_iter().chain(instructions) {
                if !self.is_debug(&instruction)? {
                    return Err(instruction.invalid("it stands between functions"));
                }
                between.push(self.note(&instruction)?);
            }
        }
        if let Some(&last) = funcs.last().filter(|_| !between.is_empty()) {
            let end = NoteKind::Instruction { opcode: Opcode::FunctionEnd as u16, ty: Type::VOID };
            between.insert(0, self.module.notes.add(end, &[]));
            self.append_notes(last, between);
        }
        Ok(())
    }

    fn append_notes(&mut self, func: Func, notes: Vec<Note>) {
        if !notes.is_empty() {
            let all = [&self.module.notes[self.module[func].notes], &notes].concat();
            self.module[func].notes = self.module.notes.list(all);
        }
    }

    fn declare_function(&mut self, header: &Instruction<'w>) -> Result<Func> {
        let &[control, ty] = header.operands else { return Err(header.malformed()) };
        let (ty, result) = (self.ty(header, ty)?, self.result_type(header)?);
        if self.module.types.kind(ty) != (TypeKind::Function { result, variadic: false }) {
            return Err(header.invalid("its result is not that of its function type"));
        }
        // Each parameter takes three words, so this bounds the parameters of all functions by the size of the file.
        let params = self.module.types.params(ty).len();
        self.copy_budget = self.copy_budget.checked_sub(params).ok_or_else(|| header.invalid("it lacks parameters"))?;
        let (name, notes) = self.annotations(header.result)?;
        let func = self.module.add_func(name, ty, Linkage::Internal);
        (self.module[func].control, self.module[func].notes) = (control, notes);
        self.ids.define(header.result, func.into());
        Ok(func)
    }

    fn is_debug(&self, instruction: &Instruction) -> Result<bool> {
        Ok(matches!(instruction.opcode(), Some(Opcode::Line | Opcode::NoLine | Opcode::Nop))
            || grammar::is_debug_set(&self.module.symbols[self.set_of(instruction)?]))
    }

    /// Reads up to `OpFunctionEnd`, and gives the debug instructions for which there was no block.
    fn body(
        &mut self,
        func: Func,
        at: usize,
        instructions: &mut impl Iterator<Item = Instruction<'w>>,
    ) -> Result<Vec<Instruction<'w>>> {
        let mut body =
            Body { func, block: None, params: 0, locals: Vec::new(), forward: Vec::new(), loose: Vec::new() };
        for instruction in instructions {
            match (instruction.opcode(), body.block) {
                (Some(Opcode::Label | Opcode::FunctionEnd), Some(block)) => {
                    let function = &self.module[func];
                    let may_end =
                        function.last(block).is_some_and(|last| function[last].flags.contains(Flags::UNKNOWN));
                    let kind = if may_end { ErrorKind::Unsupported } else { ErrorKind::Invalid };
                    return Err(instruction.error(kind, "the block before it has no terminator that we know"));
                }
                (_, Some(block)) => self.instruction(&mut body, block, &instruction)?,
                (Some(Opcode::Label), _) => self.label(&mut body, &instruction)?,
                (Some(Opcode::FunctionParameter), _) => self.parameter(&mut body, &instruction)?,
                (Some(Opcode::FunctionEnd), _) if body.params < self.module[func].params.len() => {
                    return Err(instruction.invalid("the function has fewer parameters than its type"));
                }
                (Some(Opcode::FunctionEnd), _) => return self.finish(body),
                _ if self.is_debug(&instruction)? => {
                    let param = u8::try_from(body.params).ok().filter(|_| body.params < self.module[func].params.len());
                    body.loose.push((instruction, param.map_or(Placement::BeforeLabel, Placement::BeforeParam)));
                }
                _ => return Err(instruction.invalid("it stands outside a block")),
            }
        }
        Err(error(at, ErrorKind::Invalid, "this function has no OpFunctionEnd"))
    }

    fn define_local(&mut self, body: &mut Body, instruction: &Instruction, value: Value) {
        self.ids.define(instruction.result, value);
        body.locals.extend(instruction.result);
    }

    fn parameter(&mut self, body: &mut Body, instruction: &Instruction<'w>) -> Result<()> {
        let ty = self.result_type(instruction)?;
        let (name, notes) = self.annotations(instruction.result)?;
        let param = self.module[body.func].params.get_mut(body.params).filter(|param| param.ty == ty);
        let param = param.ok_or_else(|| instruction.invalid("it is not as the function's type says"))?;
        (param.name, param.notes) = (name, notes);
        self.define_local(body, instruction, Value::Param(body.params as u32));
        body.params += 1;
        Ok(())
    }

    fn label(&mut self, body: &mut Body<'w>, instruction: &Instruction<'w>) -> Result<()> {
        let name = self.name(instruction.result)?;
        let function = &mut self.module[body.func];
        let block = function.append_block();
        function[block].name = name;
        body.block = Some(block);
        self.define_local(body, instruction, block.into());
        self.place_loose(body, block, None)
    }

    /// Puts the waiting debug instructions at the start of `block`. `instead` overrides where they are said to stand.
    fn place_loose(&mut self, body: &mut Body<'w>, block: Block, instead: Option<Placement>) -> Result<()> {
        let first = self.module[body.func].first(block);
        for (loose, placement) in std::mem::take(&mut body.loose) {
            self.instruction(body, block, &loose)?;
            let function = &mut self.module[body.func];
            if let Some(inst) = function.last(block) {
                function.operands_mut(inst)[0] = instead.unwrap_or(placement).with_opcode(loose.number);
                function.place(inst, block, first);
            }
        }
        Ok(())
    }

    fn finish(&mut self, mut body: Body<'w>) -> Result<Vec<Instruction<'w>>> {
        if let Some(&last) = self.module[body.func].order.last() {
            self.place_loose(&mut body, last, Some(Placement::BeforeFunctionEnd))?;
        }
        for &(inst, at) in &body.forward {
            for operand in self.module[body.func].operands_mut(inst) {
                if let Some(id) = operand.inst().and_then(|inst| inst.as_u32().checked_sub(FORWARD)) {
                    let undefined = || error(at, ErrorKind::Invalid, format!("%{id} is not defined in this function"));
                    *operand = self.ids.value(id).ok_or_else(undefined)?;
                }
            }
        }
        body.locals.iter().for_each(|&id| self.ids.forget(id));
        Ok(body.loose.into_iter().map(|loose| loose.0).collect())
    }

    fn instruction(&mut self, body: &mut Body<'w>, block: Block, instruction: &Instruction<'w>) -> Result<()> {
        let guessed;
        let instruction = match instruction.opcode() {
            Some(Opcode::Undef) => return self.declare_constant(instruction),
            Some(_) => instruction,
            None => {
                // Without a type, an id that nothing defines is more likely a literal.
                guessed = self.ids.guess_result(instruction);
                if guessed.ty.is_some() { &guessed } else { instruction }
            }
        };
        let ty = self.result_type(instruction)?;
        let modelled = instruction.opcode().and_then(|opcode| Some((opcode, opcodes::decode(opcode, ty)?)));
        let mut data = match modelled {
            Some((opcode, data)) => self.modelled(body.func, instruction, opcode, data)?,
            None => self.carried(body.func, instruction, ty)?,
        };
        self.annotate_inst(instruction.result, &mut data)?;
        let function = &mut self.module[body.func];
        let inst = function.new_inst(data, &self.values);
        function.place(inst, block, None);
        if may_look_ahead(data.op) {
            body.forward.push((inst, instruction.at));
        }
        if matches!(data.op, Op::Foreign(opcode) if opcodes::is_foreign_terminator(opcode)) {
            let end = function.new_inst(InstData::new(Op::Unreachable, Type::VOID), &[]);
            function.place(end, block, None);
            body.block = None;
        } else if data.op.is_terminator() {
            body.block = None;
        }
        self.define_local(body, instruction, inst.into());
        Ok(())
    }

    #[inline]
    fn local_operands(&mut self, instruction: &Instruction<'w>, op: Op, selector: Type) -> Result<()> {
        let stand_in = |id: u32| (may_look_ahead(op) && id < FORWARD - 1).then(|| Inst::from_u32(FORWARD | id).into());
        self.operands_with(instruction, selector, stand_in)
    }

    #[inline]
    fn type_in(&self, func: Func, value: Value) -> Type {
        self.module.type_of(&self.module[func], value)
    }

    #[inline]
    fn modelled(
        &mut self,
        func: Func,
        instruction: &Instruction<'w>,
        opcode: Opcode,
        mut data: InstData,
    ) -> Result<InstData> {
        let mut selector = Type::VOID;
        if let (Op::Switch, Some(&id)) = (data.op, instruction.operands.first()) {
            selector = self.type_in(func, self.value(instruction, id)?);
            if !matches!(self.module.types.kind(selector), TypeKind::Int { bits: 2.., .. }) {
                return Err(instruction.invalid("its selector is not an integer"));
            }
        }
        self.local_operands(instruction, data.op, selector)?;
        opcodes::to_ir_order(&data, &mut self.values);
        let is_volatile = |mask: &[u32]| mask.first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
        match opcode {
            Opcode::Load => data.flags.set(Flags::VOLATILE, is_volatile(&instruction.operands[1..])),
            Opcode::Store => data.flags.set(Flags::VOLATILE, is_volatile(&instruction.operands[2..])),
            Opcode::CopyMemory => {
                let is_volatile_mask = |field: &grammar::Field| match *field {
                    grammar::Field::Enumerant(_, mask) => is_volatile(&[mask]),
                    _ => false,
                };
                data.flags.set(Flags::VOLATILE, self.values.len() > 2 && self.fields.iter().any(is_volatile_mask));
            }
            Opcode::Variable => {
                if self.values.remove(0) != Value::Literal(StorageClass::Function as u32) {
                    return Err(instruction.invalid("a variable in a function must have the Function storage class"));
                }
                data.element = self.module.types.pointee(data.ty).unwrap_or(Type::VOID);
            }
            Opcode::FunctionCall => data.element = self.type_in(func, self.values[0]),
            _ if may_look_ahead(data.op) => {}
            _ => self.check_opcode(instruction, opcode, &data, |value| self.type_in(func, value))?,
        }
        Ok(data)
    }

    /// An extended, debug, foreign or unknown instruction.
    fn carried(&mut self, func: Func, instruction: &Instruction<'w>, ty: Type) -> Result<InstData> {
        let set = self.set_of(instruction)?;
        if &self.module.symbols[set] == grammar::GLSL
            && let &[_, number, ref arguments @ ..] = instruction.operands
            && let Some(intrinsic) = opcodes::glsl_intrinsic(number)
        {
            self.values.clear();
            for &id in arguments {
                self.values.push(self.value(instruction, id)?);
            }
            return Ok(InstData::new(Op::Intrinsic(intrinsic), ty));
        }
        if self.is_debug(instruction)? {
            self.local_operands(instruction, Op::Debug, Type::VOID)?;
            self.values.insert(0, Placement::InBlock.with_opcode(instruction.number));
            return Ok(InstData::new(Op::Debug, ty));
        }
        self.operands(instruction)?;
        let flags = match instruction.shape {
            None => Flags::UNKNOWN | Flags::EFFECTFUL | Flags::CONVERGENT,
            Some(shape) if belongs_outside(shape.opcode) => return Err(instruction.invalid("it stands in a block")),
            Some(shape) => {
                let name = match &self.module.symbols[set] {
                    "" => shape.name,
                    set => grammar::extended(set, instruction.operands[1]).map_or("", |entry| entry.opname),
                };
                let is_pointer = |&value: &Value| self.module.types.space(self.type_in(func, value)).is_some();
                opcodes::foreign_flags(name, ty != Type::VOID, self.values.iter().any(is_pointer))
            }
        };
        Ok(InstData { flags, ..InstData::new(Op::Foreign(instruction.number), ty) })
    }
}

#[inline]
fn may_look_ahead(op: Op) -> bool {
    matches!(op, Op::Phi | Op::Jump | Op::Branch | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Debug)
}

fn belongs_outside(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.is_type()
        || opcode.is_constant()
        || opcode.is_annotation()
        || opcode.is_debug()
        || matches!(opcode, Capability | Extension | ExtInstImport | MemoryModel | EntryPoint | FunctionParameter)
        || matches!(opcode, ExecutionMode | ExecutionModeId)
}
