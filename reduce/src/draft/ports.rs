//! New inputs and outputs: parameters where a function can have them, and otherwise storage buffers.

use passproof_interp::interface::Key;
use passproof_ir::{
    AddrSpace, Attribute, Contents, EntityRef, Func, Global, Inst, IntPredicate, List, NoteKind, Op, Param, Place,
    Symbol, Type, TypeKind, Value,
};
use serde_json::Value as Json;
use spirv::{Capability, Decoration, StorageClass};

use super::Draft;

/// Larger values are neither shown nor spelt out.
const MOST_LEAVES: u64 = 64;

impl Draft<'_> {
    /// Whether any value of this type can be made up. SPIR-V's pointers and images cannot.
    pub(super) fn can_stand_in(&self, ty: Type) -> bool {
        let unfit = if self.is_spirv() { Contents::OPAQUE | Contents::POINTER } else { Contents::empty() };
        !self.module.types.contents(ty).intersects(unfit)
    }

    /// The value that `inst` had on the case's input, or else zero.
    pub fn constant_for(&mut self, func: Func, inst: Inst) -> Value {
        let ty = self.module[func][inst].ty;
        let bits = self.bits_of(func, inst).unwrap_or_default();
        if self.is_numbers(ty) { self.constant(ty, &mut bits.into_iter()) } else { self.module.zero(ty) }
    }

    pub(super) fn input_for(&mut self, func: Func, inst: Inst) -> Value {
        let (ty, bits) = (self.module[func][inst].ty, self.bits_of(func, inst));
        let (value, key, scalars) = if self.base.has_free_signature(func) && self.can_stand_in(ty) {
            let index = self.add_param(func, ty);
            if !self.is_spirv() && self.module.types.space(ty).is_some() && self.module.types.vector_len(ty).is_none() {
                // Memory that was apart must not come to alias, or the fault could slip to one about aliasing.
                let (notes, kind) =
                    (self.module[func].notes, NoteKind::Attribute(Place::Param(index), Attribute::NoAlias));
                self.module[func].notes = self.module.notes.with(notes, kind, &[]);
            }
            (Value::Param(index), Key::Param(index), bits)
        } else if let Some(stored) = self.stored_type(ty) {
            let (buffer, key) = self.add_buffer(stored);
            let (pointer_type, first) =
                (self.module.pointer_to(stored, self.buffer_space()), self.module.zero(Type::I32));
            let mut editor = self.module.edit(func);
            let pointer = editor.after_allocas().emit(Op::AccessChain, pointer_type, &[buffer.into(), first]);
            let mut value = editor.load(stored, pointer, None);
            if stored != ty {
                let zero = editor.module.zero(stored);
                value = editor.icmp(IntPredicate::Ne, value, zero);
            }
            let width = editor.module.types.store_size(editor.module.types.scalar(stored));
            (value, key, bits.map(|bits| words(&bits, width as usize)))
        } else {
            return self.constant_for(func, inst);
        };
        if let (Some(input), Some(scalars)) = (&mut self.input, scalars) {
            input.values.insert(key.to_string(), Json::from_iter(scalars.iter().map(|bits| format!("{bits:#x}"))));
        }
        value
    }

    pub fn can_show(&self, func: Func, inst: Inst) -> bool {
        let ty = self.module[func][inst].ty;
        let has_way_out = if self.is_spirv() { self.fits_buffer(ty) } else { self.base.has_free_signature(func) };
        has_way_out && self.is_numbers(ty) && self.base.witness().may_be_shown(func, inst)
    }

    /// Stores the result of `inst` in an output of its own.
    pub fn show(&mut self, func: Func, inst: Inst) {
        let ty = self.module[func][inst].ty;
        let Some(stored) = self.stored_type(ty) else {
            let pointer = self.module.pointer_to(ty, AddrSpace(0));
            let output = Value::Param(self.add_param(func, pointer));
            self.module.edit(func).after(inst).store(output, inst.into(), None);
            return;
        };
        let (buffer, _) = self.add_buffer(stored);
        let (pointer_type, first) = (self.module.pointer_to(stored, self.buffer_space()), self.module.zero(Type::I32));
        let mut editor = self.module.edit(func);
        let pointer = editor.after(inst).emit(Op::AccessChain, pointer_type, &[buffer.into(), first]);
        let mut value = inst.into();
        if stored != ty {
            let [one, zero] = [1, 0].map(|number| editor.module.int(stored, number));
            value = editor.select(value, one, zero);
        }
        editor.store(pointer, value, None);
    }

    /// Whether `global` is a buffer that is of no interest without its users.
    pub(super) fn is_buffer(&self, global: Global) -> bool {
        let is_new = global.index() >= self.base.module().global_bound();
        is_new || self.is_spirv() && self.module[global].space == self.buffer_space() && self.base.is_mentioned(global)
    }

    fn is_numbers(&self, ty: Type) -> bool {
        let types = &self.module.types;
        (1..=MOST_LEAVES).contains(&types.leaf_count(ty))
            && ty != Type::VOID
            && !types.contents(ty).intersects(Contents::POINTER | Contents::OPAQUE | Contents::EMPTY_ARRAY)
    }

    fn bits_of(&self, func: Func, inst: Inst) -> Option<Vec<u128>> {
        let ty = self.module[func][inst].ty;
        if !self.is_numbers(ty) {
            return None;
        }
        let bits: Vec<u128> = self.base.witness().bits(func, inst)?.collect();
        (bits.len() as u64 == self.module.types.leaf_count(ty)).then_some(bits)
    }

    fn constant(&mut self, ty: Type, bits: &mut dyn Iterator<Item = u128>) -> Value {
        let Some(count) = self.module.types.part_count(ty) else {
            return self.module.bits(ty, bits.next().unwrap_or(0));
        };
        let types: Vec<Type> = (0..count).filter_map(|index| self.module.types.part(ty, index)).collect();
        let parts: Vec<Value> = types.into_iter().map(|part| self.constant(part, bits)).collect();
        self.module.aggregate(ty, &parts)
    }

    /// The function's type is brought up to date when its unused parameters are dropped.
    fn add_param(&mut self, func: Func, ty: Type) -> u32 {
        let params = &mut self.module[func].params;
        params.push(Param { ty, name: Symbol::NONE, notes: List::EMPTY });
        params.len() as u32 - 1
    }

    fn fits_buffer(&self, ty: Type) -> bool {
        let (types, shader) = (&self.module.types, &self.module.shader);
        let needs = match types.int_bits(ty).or(types.float_bits(ty)) {
            Some(8) if self.buffer_space() == StorageClass::StorageBuffer.into() => Capability::StorageBuffer8BitAccess,
            Some(16) => Capability::StorageBuffer16BitAccess,
            Some(1 | 32 | 64) => Capability::Shader,
            _ => return false,
        };
        self.is_spirv() && shader.capabilities.contains(&(needs as u32))
    }

    /// The type in which a buffer holds a `ty`. A boolean is a word there.
    fn stored_type(&mut self, ty: Type) -> Option<Type> {
        let is_boolean = self.module.types.scalar(ty) == Type::BOOL;
        self.fits_buffer(ty).then(|| if is_boolean { self.module.types.shaped_like(ty, Type::I32) } else { ty })
    }

    fn buffer_space(&self) -> AddrSpace {
        if self.module.shader.version >= (1, 3) { StorageClass::StorageBuffer } else { StorageClass::Uniform }.into()
    }

    /// A buffer that holds one `ty`, and its name in an input.
    fn add_buffer(&mut self, ty: Type) -> (Global, Key) {
        let (space, module) = (self.buffer_space(), &mut self.module);
        let block = *self.blocks.entry(ty).or_insert_with(|| {
            let role = if space == StorageClass::Uniform.into() { Decoration::BufferBlock } else { Decoration::Block };
            let notes = module.notes.decorated(List::EMPTY, None, role, &[]);
            let notes = module.notes.decorated(notes, Some(0), Decoration::Offset, &[0]);
            let block = module.types.distinct(TypeKind::Struct { packed: false }, &[ty]);
            module.annotate_type(block, notes);
            block
        });
        // Removed buffers count too, so that a new one never meets their values in the input.
        let all = (0..module.global_bound()).map(Global::new);
        let taken =
            all.filter_map(|global| module.notes.decoration_literal(module[global].notes, None, Decoration::Binding));
        let binding = self.next_binding.unwrap_or_else(|| taken.max().map_or(0, |last| last.wrapping_add(1)));
        self.next_binding = Some(binding.wrapping_add(1));
        let buffer = module.add_global(Symbol::NONE, block, space);
        let notes = module.notes.decorated(List::EMPTY, None, Decoration::DescriptorSet, &[0]);
        module[buffer].notes = module.notes.decorated(notes, None, Decoration::Binding, &[binding]);
        if module.shader.version >= (1, 4) {
            module.shader.entry_points.iter_mut().for_each(|entry| entry.interface.push(buffer));
        }
        (buffer, Key::Resource { class: 0, set: 0, binding, index: 0 })
    }
}

/// The words of a buffer that holds `scalars` of `width` bytes each.
fn words(scalars: &[u128], width: usize) -> Vec<u128> {
    let bytes: Vec<u8> = scalars.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect();
    bytes.chunks(4).map(|word| word.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))).collect()
}
