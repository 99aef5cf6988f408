//! Writes a binary. Ids are given out at first mention, and each section grows in a buffer of its own.

mod annotations;
mod body;
mod declarations;

use std::collections::BTreeMap;

use passproof_ir::{EntityRef, Func, Inst, Module, Note, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::Op as Opcode;

use super::binary::{HEADER_WORDS, encode_string};
use super::{grammar, note_opcode};

/// The parts of a module, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Requirements,
    Imports,
    Entries,
    Modes,
    Sources,
    Names,
    Processes,
    Decorations,
    Declarations,
    Code,
    Graphs,
}

const SECTIONS: usize = Section::Graphs as usize + 1;

/// An instruction's words after the first.
type Words = SmallVec<[u32; 12]>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Unwritten,
    /// A pointer type that has had its `OpTypeForwardPointer`.
    Promised,
    Written,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// 0 until it has one.
    id: u32,
    progress: Progress,
}

/// The id that an unknown instruction needs a value to keep.
#[derive(Clone, Copy)]
struct Pin {
    /// The function that the value is local to.
    func: Option<Func>,
    value: Value,
    id: u32,
}

struct Writer<'m> {
    module: &'m Module,
    sections: [Vec<u32>; SECTIONS],
    next_id: u32,
    /// Types, constants, globals, functions and notes.
    slots: [Vec<Slot>; 5],
    /// The ids of the parameters, blocks and instructions of the function in hand.
    locals: [Vec<u32>; 3],
    func: Option<Func>,
    /// Mentioned, and perhaps not written yet.
    pending: Vec<Value>,
    /// How many declarations are waiting for the one being written.
    depth: u32,
    glsl: Option<u32>,
    /// Whether the notes being written stand between an `OpGraphARM` and its end.
    in_graph: bool,
    /// The ids of the constants that were made up for the lengths of arrays.
    lengths: FxHashMap<u64, u32>,
    /// The targets of each decoration group, and whether they are members.
    group_targets: BTreeMap<(u32, bool), Vec<u32>>,
    pins: Vec<Pin>,
    local_pins: FxHashMap<Func, Vec<Pin>>,
    sought: Option<(Func, Inst)>,
    found: Option<usize>,
}

/// The module's words in runs, and where among them all the `sought` instruction is. The module need not be valid.
pub(super) fn write(module: &Module, sought: Option<(Func, Inst)>) -> (Vec<Vec<u32>>, Option<usize>) {
    let mut writer = Writer::new(module, sought, &[]);
    writer.module();
    if !writer.pins.is_empty() {
        writer = Writer::new(module, sought, &writer.pins);
        writer.module();
    }
    let (major, minor) = module.shader.version;
    let version = u32::from_be_bytes([0, major, minor, 0]);
    let header = vec![spirv::MAGIC_NUMBER, version, module.shader.generator, writer.next_id, 0];
    let code = HEADER_WORDS + writer.sections[..Section::Code as usize].iter().map(Vec::len).sum::<usize>();
    ([header].into_iter().chain(writer.sections).collect(), writer.found.map(|place| code + place))
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module, sought: Option<(Func, Inst)>, pins: &[Pin]) -> Writer<'m> {
        let (types, consts, notes) = (module.types.iter().len(), module.consts.iter().len(), module.notes.iter().len());
        let mut writer = Writer {
            module,
            sections: Default::default(),
            next_id: pins.iter().map(|pin| pin.id).max().unwrap_or(0).saturating_add(1),
            slots: [types, consts, module.global_bound(), module.func_bound(), notes]
                .map(|len| vec![Slot::default(); len]),
            locals: Default::default(),
            func: None,
            pending: Vec::new(),
            depth: 0,
            glsl: None,
            in_graph: false,
            lengths: FxHashMap::default(),
            group_targets: BTreeMap::new(),
            pins: Vec::new(),
            local_pins: FxHashMap::default(),
            sought,
            found: None,
        };
        let insts: usize = module.funcs().map(|func| module[func].inst_bound()).sum();
        writer.sections[Section::Code as usize].reserve(insts * 6);
        let mut taken = FxHashSet::default();
        for pin in pins.iter().filter(|pin| taken.insert(pin.id)) {
            match (writer.slot(pin.value), pin.func) {
                (Some(slot), _) => slot.id = pin.id,
                (None, Some(func)) => writer.local_pins.entry(func).or_default().push(*pin),
                (None, None) => {}
            }
        }
        writer
    }

    fn module(&mut self) {
        let module = self.module;
        for &capability in &module.shader.capabilities {
            self.emit(Section::Requirements, Opcode::Capability as u16, &[capability]);
        }
        for &name in &module.shader.extensions {
            self.emit_values(Section::Requirements, Opcode::Extension, &[], &[Value::Text(name)]);
        }
        module.declared.iter().for_each(|&value| self.declare(value));
        module.globals().for_each(|global| self.declare(global.into()));
        self.entry_points();
        for declarations in [true, false] {
            let funcs = module.funcs().filter(|&func| module[func].order.is_empty() == declarations);
            funcs.for_each(|func| self.function(func));
        }
        while !self.pending.is_empty() {
            std::mem::take(&mut self.pending).into_iter().for_each(|value| self.declare(value));
        }
        self.apply_groups();
    }

    fn entry_points(&mut self) {
        let shader = &self.module.shader;
        self.emit(Section::Entries, Opcode::MemoryModel as u16, &[shader.addressing_model, shader.memory_model]);
        let mut has_modes = FxHashSet::default();
        for entry in &shader.entry_points {
            let func = self.mention(entry.func.into());
            let interface = entry.interface.iter().filter(|&&global| !self.module[global].removed);
            let operands: Vec<Value> =
                [Value::Text(entry.name)].into_iter().chain(interface.map(|&global| global.into())).collect();
            self.emit_values(Section::Entries, Opcode::EntryPoint, &[entry.stage, func], &operands);
            for mode in if has_modes.insert(entry.func) { &entry.modes[..] } else { &[] } {
                let opcode = if names_ids(&mode.operands) { Opcode::ExecutionModeId } else { Opcode::ExecutionMode };
                self.emit_values(Section::Modes, opcode, &[func, mode.mode], &mode.operands);
            }
        }
    }

    #[inline]
    fn slot(&mut self, value: Value) -> Option<&mut Slot> {
        let (table, index) = match value {
            Value::Type(ty) => (0, ty.index()),
            Value::Const(constant) => (1, constant.index()),
            Value::Global(global) => (2, global.index()),
            Value::Func(func) => (3, func.index()),
            Value::Note(note) => (4, note.index()),
            _ => return None,
        };
        self.slots[table].get_mut(index)
    }

    #[inline]
    fn local(&mut self, value: Value) -> Option<&mut u32> {
        let (table, index) = match value {
            Value::Param(index) => (0, index as usize),
            Value::Block(block) => (1, block.index()),
            Value::Inst(inst) => (2, inst.index()),
            _ => return None,
        };
        self.locals[table].get_mut(index)
    }

    fn fresh_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// The id of `value`, which will be declared sooner or later.
    #[inline]
    fn mention(&mut self, value: Value) -> u32 {
        let next_id = self.next_id;
        let id = if let Some(slot) = self.slot(value) {
            if slot.id == 0 {
                slot.id = next_id;
            }
            let Slot { id, progress } = *slot;
            if progress != Progress::Written && self.pending.last() != Some(&value) {
                self.pending.push(value);
            }
            id
        } else if let Some(id) = self.local(value) {
            if *id == 0 {
                *id = next_id;
            }
            *id
        } else {
            next_id
        };
        self.next_id += u32::from(id == next_id);
        id
    }

    /// The id of the import of GLSL.std.450.
    fn glsl(&mut self) -> u32 {
        if let Some(id) = self.glsl {
            return id;
        }
        let module = self.module;
        let is_glsl = |&note: &Note| {
            note_opcode(module, note) == Some(Opcode::ExtInstImport)
                && matches!(module.notes.operands(note), &[Value::Text(name)] if &module.symbols[name] == grammar::GLSL)
        };
        let id = match module.notes.iter().find(is_glsl) {
            Some(import) => self.mention(import.into()),
            None => {
                let id = self.fresh_id();
                let words: Words = [id].into_iter().chain(encode_string(grammar::GLSL)).collect();
                self.emit(Section::Imports, Opcode::ExtInstImport as u16, &words);
                id
            }
        };
        *self.glsl.insert(id)
    }

    #[inline]
    fn encode(&mut self, words: &mut Words, value: Value) {
        match value {
            Value::Literal(word) => words.push(word),
            Value::Text(text) => words.extend(encode_string(&self.module.symbols[text])),
            _ => words.push(self.mention(value)),
        }
    }

    /// The words of an unknown instruction. `own` is what it defines, with the place of that id among the words.
    fn encode_unknown(&mut self, operands: &[Value], own: Option<(Value, usize)>) -> Words {
        let (mut words, mut named) = (Words::new(), None);
        for &operand in operands {
            let Value::Literal(word) = operand else {
                named = Some(operand);
                continue;
            };
            let value = named.take().or(own.filter(|own| own.1 == words.len()).map(|own| own.0));
            self.pins.extend(value.map(|value| Pin { func: self.func, value, id: word }));
            words.push(value.map_or(word, |value| self.mention(value)));
        }
        words
    }

    #[inline]
    fn emit(&mut self, section: Section, opcode: u16, words: &[u32]) {
        // No valid instruction is longer, and cutting one short keeps the rest of the file readable.
        let words = &words[..words.len().min(usize::from(u16::MAX) - 1)];
        let section = &mut self.sections[section as usize];
        section.push((words.len() as u32 + 1) << 16 | u32::from(opcode));
        section.extend_from_slice(words);
    }

    fn emit_values(&mut self, section: Section, opcode: Opcode, head: &[u32], operands: &[Value]) {
        let mut words = Words::from_slice(head);
        operands.iter().for_each(|&operand| self.encode(&mut words, operand));
        self.emit(section, opcode as u16, &words);
    }

    fn is_removed(&self, value: Value) -> bool {
        match value {
            Value::Global(global) => global.index() < self.module.global_bound() && self.module[global].removed,
            Value::Func(func) => func.index() < self.module.func_bound() && self.module[func].removed,
            _ => false,
        }
    }
}

fn names_ids(operands: &[Value]) -> bool {
    operands.iter().any(|operand| !matches!(operand, Value::Literal(_) | Value::Text(_)))
}
