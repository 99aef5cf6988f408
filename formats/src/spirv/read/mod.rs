//! Reads a binary: one sweep to find ids and annotations, one to build the module.

mod annotations;
mod body;
mod constants;
mod ids;
mod preamble;
mod types;

use std::sync::{Arc, LazyLock};

use passproof_ir::{DataLayout, Dialect, Module, Note, NoteKind, Symbol, Type, TypeKind, Value};
use rustc_hash::FxHashSet;
use spirv::Op as Opcode;

use self::constants::ConstFacts;
use self::ids::Ids;
use super::binary::{self, HEADER_WORDS, Instruction};
use super::grammar::{self, Context, Field};
use crate::{ErrorKind, Position, ReadError};

/// Boxed, so that a success is small.
type Result<T> = std::result::Result<T, Box<ReadError>>;

static LAYOUT: LazyLock<Arc<DataLayout>> = LazyLock::new(|| Arc::new(DataLayout::logical()));

/// A kernel's pointers are physical, and its types lie in memory as OpenCL C's do.
fn layout(words: &[u32]) -> Arc<DataLayout> {
    let preamble = [Opcode::Capability, Opcode::Extension, Opcode::ExtInstImport];
    let model =
        Instruction::all(words, HEADER_WORDS).find(|it| it.opcode().is_none_or(|opcode| !preamble.contains(&opcode)));
    let text = match model.and_then(|model| spirv::AddressingModel::from_u32(*model.operands.first()?)) {
        Some(spirv::AddressingModel::Physical32) => "p:32:32-i64:64",
        Some(spirv::AddressingModel::Physical64) => "i64:64",
        _ => return LAYOUT.clone(),
    };
    DataLayout::parse(text).map_or_else(|_| LAYOUT.clone(), Arc::new)
}

pub(crate) fn read(source: &[u8]) -> std::result::Result<Module, ReadError> {
    let words = binary::words(source)?;
    Reader::new(&words).and_then(Reader::read).map_err(|error| *error)
}

#[cold]
fn error(at: usize, kind: ErrorKind, message: impl Into<String>) -> Box<ReadError> {
    Box::new(ReadError::new(kind, message).at(Position::Word(at)))
}

impl Instruction<'_> {
    #[cold]
    fn error(&self, kind: ErrorKind, problem: impl std::fmt::Display) -> Box<ReadError> {
        let name = self.shape.map_or_else(|| format!("opcode {}", self.number), |shape| format!("Op{}", shape.name));
        let result = self.result.map_or(String::new(), |id| format!("%{id} = "));
        error(self.at, kind, format!("{result}{name}: {problem}"))
    }

    #[cold]
    fn invalid(&self, problem: impl std::fmt::Display) -> Box<ReadError> {
        self.error(ErrorKind::Invalid, problem)
    }

    #[cold]
    fn malformed(&self) -> Box<ReadError> {
        self.invalid("its operands do not fit its grammar")
    }
}

struct Reader<'w> {
    words: &'w [u32],
    module: Module,
    ids: Ids,
    /// The operands of the instruction in hand.
    values: Vec<Value>,
    fields: Vec<Field<'w>>,
    /// Notes whose operands may be defined after them, each with its instruction and how many operands are not its own.
    unresolved: Vec<(Note, Instruction<'w>, usize)>,
    /// Entry points and execution modes, which name functions.
    entry_instructions: Vec<Instruction<'w>>,
    has_memory_model: bool,
    declared_types: FxHashSet<Type>,
    opaque_types: FxHashSet<(u16, &'w [u32])>,
    constants: Vec<ConstFacts>,
    /// How many more words may be copied for decoration groups and shared execution modes.
    copy_budget: usize,
}

impl<'w> Reader<'w> {
    fn new(words: &'w [u32]) -> Result<Reader<'w>> {
        let [_, major, minor, _] = words[1].to_be_bytes();
        if major != 1 || minor > 6 {
            return Err(error(
                1,
                ErrorKind::Unsupported,
                format!("this is SPIR-V {major}.{minor}; we read 1.0 to 1.6"),
            ));
        }
        let ids = Ids::scan(words)?;
        let mut module = Module::new(Dialect::Spirv, layout(words));
        (module.shader.version, module.shader.generator) = ((major, minor), words[2]);
        Ok(Reader {
            words,
            module,
            ids,
            values: Vec::new(),
            fields: Vec::new(),
            unresolved: Vec::new(),
            entry_instructions: Vec::new(),
            has_memory_model: false,
            declared_types: FxHashSet::default(),
            opaque_types: FxHashSet::default(),
            constants: Vec::new(),
            copy_budget: words.len().max(1 << 20),
        })
    }

    fn read(mut self) -> Result<Module> {
        let functions = std::mem::take(&mut self.ids.functions);
        let code = functions.first().map_or(self.ids.graphs, |function| function.at);
        for instruction in Instruction::all(&self.words[..code], HEADER_WORDS) {
            self.declaration(&instruction)?;
        }
        if !self.has_memory_model {
            return Err(error(code, ErrorKind::Invalid, "the module has no OpMemoryModel"));
        }
        self.functions(&functions)?;
        for instruction in Instruction::all(self.words, self.ids.graphs) {
            self.graph_instruction(&instruction)?;
        }
        self.entry_points()?;
        for (note, instruction, skipped) in std::mem::take(&mut self.unresolved) {
            self.operands(&instruction)?;
            self.module.notes.set_operands(note, &self.values[skipped..]);
        }
        self.ids.finish(self.words)?;
        Ok(self.module)
    }

    fn declaration(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        use Opcode::*;
        let Some(opcode) = instruction.opcode() else { return self.unknown_declaration(instruction) };
        match opcode {
            Capability | Extension | MemoryModel => self.preamble(instruction),
            EntryPoint | ExecutionMode | ExecutionModeId => {
                self.entry_instructions.push(*instruction);
                Ok(())
            }
            DecorationGroup => self.declare_group(instruction),
            // Each is read with its target.
            _ if grammar::is_annotation(opcode) => Ok(()),
            Variable | UntypedVariableKHR => self.global(instruction),
            _ if opcode.is_type() => self.declare_type(instruction),
            ExtInst | ExtInstWithForwardRefsKHR => self.declare_note(instruction),
            _ if instruction.ty.is_some() => self.declare_constant(instruction),
            _ if opcode.is_control_flow() || matches!(opcode, Store | FunctionEnd) => {
                Err(instruction.invalid("it stands outside a function"))
            }
            _ => self.declare_note(instruction),
        }
    }

    fn graph_instruction(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        use Opcode::*;
        match instruction.opcode() {
            Some(GraphEntryPointARM | GraphARM | GraphInputARM | GraphSetOutputARM | GraphEndARM) => {}
            Some(ExtInst | CompositeExtract | Line | NoLine) => {}
            _ => return Err(instruction.error(ErrorKind::Unsupported, "we cannot read it in a graph")),
        }
        self.declare_note(instruction)
    }

    /// With a type it is taken for a constant, and with only a result for a type.
    fn unknown_declaration(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let instruction = &self.ids.guess_result(instruction);
        match (instruction.ty, instruction.result) {
            (Some(_), _) => self.declare_constant(instruction),
            (_, Some(_)) => self.declare_type(instruction),
            _ => self.declare_note(instruction),
        }
    }

    fn declare_note(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let note = self.note(instruction)?;
        self.module.declared.push(note.into());
        Ok(())
    }

    fn note(&mut self, instruction: &Instruction<'w>) -> Result<Note> {
        let kind = NoteKind::Instruction { opcode: instruction.number, ty: self.result_type(instruction)? };
        let note = self.module.notes.add(kind, &[]);
        if instruction.opcode() == Some(Opcode::ExtInstImport) {
            self.operands(instruction)?;
            self.module.notes.set_operands(note, &self.values);
        } else {
            self.unresolved.push((note, *instruction, 0));
        }
        self.module.notes[note].name = self.name(instruction.result)?;
        self.ids.define(instruction.result, note.into());
        Ok(note)
    }

    #[inline]
    fn value(&self, instruction: &Instruction, id: u32) -> Result<Value> {
        self.ids.value(id).ok_or_else(|| instruction.invalid(format!("%{id} is not defined here")))
    }

    #[inline]
    fn ty(&self, instruction: &Instruction, id: u32) -> Result<Type> {
        match self.value(instruction, id)? {
            Value::Type(ty) => Ok(ty),
            _ => Err(instruction.invalid(format!("%{id} is not a type"))),
        }
    }

    #[inline]
    fn result_type(&self, instruction: &Instruction) -> Result<Type> {
        instruction.ty.map_or(Ok(Type::VOID), |id| self.ty(instruction, id))
    }

    /// The name of the set that an extended instruction is from; `NONE` for any other instruction.
    fn set_of(&self, instruction: &Instruction) -> Result<Symbol> {
        if !matches!(instruction.opcode(), Some(Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR)) {
            return Ok(Symbol::NONE);
        }
        let import = NoteKind::Instruction { opcode: Opcode::ExtInstImport as u16, ty: Type::VOID };
        if let Some(Value::Note(note)) = instruction.operands.first().and_then(|&id| self.ids.value(id))
            && self.module.notes[note].kind == import
            && let &[Value::Text(name)] = self.module.notes.operands(note)
        {
            return Ok(name);
        }
        Err(instruction.invalid("its set is not an OpExtInstImport"))
    }

    /// Puts the operands, which must all be defined, in `values`.
    fn operands(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        self.operands_with(instruction, Type::VOID, |_| None)
    }

    /// `selector` is the type of a switch's numbers, and `forward` stands in for ids that are not defined yet.
    #[inline]
    fn operands_with(
        &mut self,
        instruction: &Instruction<'w>,
        selector: Type,
        forward: impl Fn(u32) -> Option<Value>,
    ) -> Result<()> {
        self.values.clear();
        let resolve = |reader: &Reader, id| match reader.ids.value(id).or_else(|| forward(id)) {
            Some(value) => Ok(value),
            None => reader.value(instruction, id),
        };
        let Some(shape) = instruction.shape else {
            self.ids.unknown_operands(self.words, instruction, &mut self.values);
            return Ok(());
        };
        if shape.has_only_ids(instruction.operands.len()) {
            for &id in instruction.operands {
                let value = resolve(self, id)?;
                self.values.push(value);
            }
            return Ok(());
        }
        let selector_words = self.module.types.bits(selector).div_ceil(32) as usize;
        let context = Context { selector_words, set: &self.module.symbols[self.set_of(instruction)?] };
        grammar::split(instruction, context, &mut self.fields).ok_or_else(|| instruction.malformed())?;
        for index in 0..self.fields.len() {
            let value = match self.fields[index] {
                Field::Id(id) => resolve(self, id)?,
                Field::Literal(word) | Field::Enumerant(_, word) => Value::Literal(word),
                Field::Number(words) if selector != Type::VOID => {
                    self.module.bits(selector, binary::number(words).into())
                }
                Field::Text(words) if let Ok(text) = String::from_utf8(binary::string_bytes(words)) => {
                    Value::Text(self.module.symbols.intern(&text))
                }
                Field::Number(words) | Field::Text(words) => {
                    self.values.extend(words.iter().map(|&word| Value::Literal(word)));
                    continue;
                }
            };
            self.values.push(value);
        }
        Ok(())
    }

    fn global(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        self.operands(instruction)?;
        let pointer = self.result_type(instruction)?;
        let TypeKind::Pointer { space, pointee } = self.module.types.kind(pointer) else {
            return Err(instruction.invalid("its type is not a pointer"));
        };
        let (ty, init) = match (pointee, &self.values[1..]) {
            (Some(ty), init) => (ty, init.first().copied()),
            (None, [Value::Type(ty), init @ ..]) => (*ty, init.first().copied()),
            (None, _) => (Type::VOID, None),
        };
        if self.values[0] != Value::Literal(space.0) {
            return Err(instruction.invalid("its storage class is not that of its type"));
        }
        let (name, notes) = self.annotations(instruction.result)?;
        let global = self.module.add_global(name, ty, space);
        let data = &mut self.module[global];
        (data.pointer, data.init, data.notes) = (pointer, init, notes);
        self.declare(instruction, global.into());
        Ok(())
    }

    fn declare(&mut self, instruction: &Instruction, value: Value) {
        self.ids.define(instruction.result, value);
        self.module.declared.push(value);
    }
}
