//! The module, and the questions that span its tables.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use spirv::Decoration;

use crate::{
    AddrSpace, Attribute, ConstKind, Consts, DataLayout, Dialect, FloatEncoding, Func, Function, Global, GlobalData,
    Linkage, List, Note, NoteKind, Notes, Op, Param, Place, Shader, Symbol, Symbols, Type, TypeKind, Types, Value,
    low_bits,
};

/// One LLVM or SPIR-V module. Indexing it by a handle gives a global or a function.
///
/// Two are equal if all their tables are, as a copy and its original are until one is edited. Modules with the same text need not be.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub dialect: Dialect,
    pub triple: Symbol,
    pub symbols: Symbols,
    pub types: Types,
    pub consts: Consts,
    pub notes: Notes,
    pub shader: Shader,
    /// The types, constants and notes that the source declared, in its order. Writers keep these even if nothing uses
    /// them, and add whatever else is used.
    pub declared: Vec<Value>,
    globals: PrimaryMap<Global, GlobalData>,
    funcs: PrimaryMap<Func, Function>,
}

impl Module {
    /// A module with nothing in it.
    pub fn new(dialect: Dialect, layout: Arc<DataLayout>) -> Module {
        Module {
            dialect,
            triple: Symbol::NONE,
            symbols: Symbols::default(),
            types: Types::new(layout),
            consts: Consts::default(),
            notes: Notes::default(),
            shader: Shader::default(),
            declared: Vec::new(),
            globals: PrimaryMap::new(),
            funcs: PrimaryMap::new(),
        }
    }

    /// The layout that all its types are measured by.
    pub fn layout(&self) -> &DataLayout {
        self.types.layout()
    }

    /// The globals that have not been removed.
    pub fn globals(&self) -> impl Iterator<Item = Global> {
        self.globals.iter().filter(|(_, data)| !data.removed).map(|(global, _)| global)
    }

    /// The functions that have not been removed, declarations too.
    pub fn funcs(&self) -> impl Iterator<Item = Func> {
        self.funcs.iter().filter(|(_, function)| !function.removed).map(|(func, _)| func)
    }

    /// Above the index of every global, removed ones too: the size of a side table.
    pub fn global_bound(&self) -> usize {
        self.globals.len()
    }

    /// Above the index of every function, removed ones too.
    pub fn func_bound(&self) -> usize {
        self.funcs.len()
    }

    /// The first function of this name, which is given without `@`.
    pub fn find_func(&self, name: &str) -> Option<Func> {
        let name = self.symbols.find(name)?;
        self.funcs().find(|&func| self[func].name == name)
    }

    /// The instructions in all bodies, debug information aside.
    pub fn inst_count(&self) -> usize {
        let count = |function: &Function| function.all_insts().filter(|&inst| function[inst].op != Op::Debug).count();
        self.funcs().map(|func| count(&self[func])).sum()
    }

    /// The type of a pointer to `pointee`, which is opaque in current LLVM.
    pub fn pointer_to(&mut self, pointee: Type, space: AddrSpace) -> Type {
        let pointee = (self.dialect != Dialect::Llvm).then_some(pointee);
        self.types.intern(TypeKind::Pointer { space, pointee })
    }

    /// Adds a mutable, internal global with no initializer.
    pub fn add_global(&mut self, name: Symbol, ty: Type, space: AddrSpace) -> Global {
        let pointer = self.pointer_to(ty, space);
        self.globals.push(GlobalData {
            name,
            ty,
            pointer,
            space,
            init: None,
            constant: false,
            externally_initialized: false,
            linkage: Linkage::Internal,
            align: None,
            notes: List::EMPTY,
            removed: false,
        })
    }

    /// Adds a declaration of function type `ty`.
    pub fn add_func(&mut self, name: Symbol, ty: Type, linkage: Linkage) -> Func {
        let result = if let TypeKind::Function { result, .. } = self.types.kind(ty) { result } else { Type::VOID };
        let params = self.types.params(ty).map(|ty| Param { ty, name: Symbol::NONE, notes: List::EMPTY }).collect();
        let pointer = if self.dialect == Dialect::Spirv { ty } else { self.pointer_to(ty, AddrSpace(0)) };
        self.funcs.push(Function::new(name, ty, pointer, result, params, linkage))
    }

    /// Gives a type its notes, and with them the layout that its decorations state. A type that is given layout
    /// decorations must be distinct, and types that hold it by value must be made afterwards.
    pub fn annotate_type(&mut self, ty: Type, notes: List<Note>) {
        self.types.set_notes(ty, notes);
        let mut moved = false;
        for &note in &self.notes[notes] {
            let NoteKind::Decoration { decoration, member } = self.notes[note].kind else { continue };
            let literal = self.notes.operands(note).first().and_then(|operand| operand.literal()).unwrap_or(0);
            let member = member.and_then(|member| self.types.members_mut(ty).get_mut(member as usize));
            match (Decoration::from_u32(decoration), member) {
                (Some(Decoration::ArrayStride), None) => self.types.set_stride(ty, literal.into()),
                (Some(Decoration::Offset), Some(member)) => (member.offset, moved) = (literal.into(), true),
                (Some(Decoration::MatrixStride), Some(member)) => member.matrix.stride = literal,
                (Some(Decoration::RowMajor), Some(member)) => member.matrix.row_major = true,
                _ => {}
            }
        }
        if moved {
            self.types.fit_members(ty);
        }
    }

    /// The type of an operand of `function`; void for operands that are not values.
    #[inline]
    pub fn type_of(&self, function: &Function, value: Value) -> Type {
        match value {
            Value::Inst(inst) => function[inst].ty,
            Value::Param(index) => function.params.get(index as usize).map_or(Type::VOID, |param| param.ty),
            _ => self.constant_type(value),
        }
    }

    /// The type of a value that belongs to no function.
    #[inline]
    pub fn constant_type(&self, value: Value) -> Type {
        match value {
            Value::Const(constant) => self.consts[constant].ty,
            Value::Global(global) => self[global].pointer,
            Value::Func(func) => self[func].pointer,
            _ => Type::VOID,
        }
    }

    /// The operands of `!name = !{…}`; none if the module has no such list.
    pub fn named_metadata(&self, name: &str) -> &[Value] {
        let Some(name) = self.symbols.find(name) else { return &[] };
        let list = |&value: &Value| match value {
            Value::Note(note) if self.notes[note].kind == NoteKind::NamedTuple && self.notes[note].name == name => {
                Some(note)
            }
            _ => None,
        };
        self.declared.iter().rev().find_map(list).map_or(&[], |note| self.notes.operands(note))
    }

    /// The operands of the metadata node that `!name` attaches in `notes`.
    pub fn attachment(&self, notes: List<Note>, name: &str) -> Option<&[Value]> {
        let named =
            |&&note: &&Note| matches!(self.notes[note].kind, NoteKind::Attachment(kind) if &self.symbols[kind] == name);
        match self.notes.operands(*self.notes[notes].iter().find(named)?) {
            &[Value::Note(node)] => Some(self.notes.operands(node)),
            _ => None,
        }
    }

    /// Whether `notes` give `place` the attribute of this name, with any arguments, among those that have no variant.
    pub fn has_named_attribute(&self, notes: List<Note>, place: Place, name: &str) -> bool {
        self.notes.attributes(notes, place).any(|(attribute, _)| {
            matches!(attribute, Attribute::Other(text) if self.symbols[text].split('(').next() == Some(name))
        })
    }

    /// Whether calls of `func` mark their argument as HLSL's `precise`, in any of the spellings that DXC has.
    pub fn is_precise_marker(&self, func: Func) -> bool {
        let marks = |&note: &Note| match self.notes[note].kind {
            NoteKind::Attachment(name) => &self.symbols[name] == "dx.precise",
            NoteKind::Attribute(Place::Function, Attribute::Other(text)) => {
                self.symbols[text].starts_with("\"dx.precise\"")
            }
            _ => false,
        };
        self.symbols[self[func].name].starts_with("dx.attribute.precise")
            || self.notes[self[func].notes].iter().any(marks)
    }

    /// Whether a SPIR-V type takes part in arithmetic by rules that the IR does not know, as cooperative matrices and
    /// 8-bit floats do. Handles do not.
    pub fn is_foreign_number(&self, ty: Type) -> bool {
        use spirv::Op::{TypeAccelerationStructureKHR, TypeImage, TypeRayQueryKHR, TypeSampledImage, TypeSampler};
        let TypeKind::Opaque(note) = self.types.kind(self.types.scalar(ty)) else { return false };
        let handles = [TypeImage, TypeSampler, TypeSampledImage, TypeAccelerationStructureKHR, TypeRayQueryKHR];
        matches!(self.notes[note].kind, NoteKind::Instruction { opcode, .. } if handles.iter().all(|&op| op as u16 != opcode))
    }

    /// The scalar of type `ty` with these bits, or a vector of it.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        let scalar = self.types.scalar(ty);
        let kind = ConstKind::Bits(low_bits(bits, self.types.bits(scalar) as u32));
        let lane = self.consts.intern(scalar, kind, &[]).into();
        match self.types.vector_len(ty) {
            Some(len) => self.aggregate(ty, &smallvec::SmallVec::<[Value; 8]>::from_elem(lane, len as usize)),
            None => lane,
        }
    }

    /// The integer of type `ty` that `value` wraps to, or a vector of it.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.bits(ty, value as u128)
    }

    /// The float of type `ty` nearest to `value`, or a vector of it.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let encoding = self.types.float_encoding(ty).unwrap_or(FloatEncoding::Ieee);
        self.bits(ty, encoding.nearest(value, self.types.float_bits(ty).unwrap_or(64)).into())
    }

    /// The all-zero value of any type; for a number, the same constant as [`Module::bits`] gives.
    pub fn zero(&mut self, ty: Type) -> Value {
        match self.types.kind(ty) {
            TypeKind::Int { .. } | TypeKind::Float { .. } => self.bits(ty, 0),
            _ => self.consts.intern(ty, ConstKind::Zero, &[]).into(),
        }
    }

    /// The `undef` of any type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.consts.intern(ty, ConstKind::Undef, &[]).into()
    }

    /// Poison, or `undef` in the dialects that cannot write it.
    pub fn poison(&mut self, ty: Type) -> Value {
        let kind = if self.dialect == Dialect::Llvm { ConstKind::Poison } else { ConstKind::Undef };
        self.consts.intern(ty, kind, &[]).into()
    }

    /// The vector, matrix, array or struct of these constant parts.
    pub fn aggregate(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.consts.intern(ty, ConstKind::Aggregate { specialised: false }, parts).into()
    }

    /// What kind of constant `value` is; `None` if it is none.
    #[inline]
    pub fn const_kind(&self, value: Value) -> Option<ConstKind> {
        Some(self.consts[value.constant()?].kind)
    }

    /// The bits of a scalar constant that cannot be specialised.
    #[inline]
    pub fn bits_of(&self, value: Value) -> Option<u128> {
        let data = &self.consts[value.constant()?];
        match data.kind {
            ConstKind::Bits(bits) => Some(bits),
            ConstKind::Zero => {
                matches!(self.types.kind(data.ty), TypeKind::Int { .. } | TypeKind::Float { .. }).then_some(0)
            }
            _ => None,
        }
    }

    /// Part `index` of a composite constant, however it is spelt; `None` for expressions.
    pub fn part_of(&mut self, value: Value, index: u64) -> Option<Value> {
        let constant = value.constant()?;
        let (ty, _) = self.types.follow(self.consts[constant].ty, [index])?;
        match self.consts[constant].kind {
            ConstKind::Aggregate { .. } => self.consts.operands(constant).get(index as usize).copied(),
            ConstKind::Splat { .. } => self.consts.operands(constant).first().copied(),
            ConstKind::Zero => Some(self.zero(ty)),
            kind @ (ConstKind::Undef | ConstKind::Poison) => Some(self.consts.intern(ty, kind, &[]).into()),
            _ => None,
        }
    }
}

impl Index<Global> for Module {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.globals[global]
    }
}

impl IndexMut<Global> for Module {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.globals[global]
    }
}

impl Index<Func> for Module {
    type Output = Function;

    #[inline]
    fn index(&self, func: Func) -> &Function {
        &self.funcs[func]
    }
}

impl IndexMut<Func> for Module {
    #[inline]
    fn index_mut(&mut self, func: Func) -> &mut Function {
        &mut self.funcs[func]
    }
}
