//! Types, and the definitions of named structs.

use passproof_ir::{AddrSpace, Contents, FloatEncoding, Note, SecondaryMap, Type, TypeKind, Value};

use super::Writer;
use super::names::Scope;
use crate::llvm::role::Role;
use crate::llvm::strings::push_quoted;

#[derive(Default)]
pub(super) struct StructNames {
    scope: Scope,
    /// The named structs that have been mentioned.
    used: Vec<Type>,
}

impl Writer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) {
        match self.type_texts[ty].as_str() {
            "" => self.first_mention(ty),
            text => self.out.push_str(text),
        }
    }

    #[cold]
    fn first_mention(&mut self, ty: Type) {
        let start = self.out.len();
        self.spell(ty);
        self.type_texts[ty] = self.out[start..].to_owned();
    }

    fn spell(&mut self, ty: Type) {
        let module = self.module;
        if let Some(&note) = module.notes[module.types.notes(ty)].first() {
            return self.opaque(note);
        }
        match module.types.kind(ty) {
            TypeKind::Void => self.put("void"),
            TypeKind::Int { bits, .. } => self.put(&format!("i{bits}")),
            TypeKind::Token => self.put("token"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Float { encoding: FloatEncoding::BFloat, .. } => self.put("bfloat"),
            TypeKind::Float { bits: 16, .. } => self.put("half"),
            TypeKind::Float { bits: 32, .. } => self.put("float"),
            TypeKind::Float { .. } => self.put("double"),
            TypeKind::Pointer { space, pointee: None } => {
                self.put("ptr");
                self.space(" ", space);
            }
            TypeKind::Pointer { space, pointee: Some(pointee) } => {
                self.ty(pointee);
                self.space(" ", space);
                self.put("*");
            }
            TypeKind::Vector { element, len } => self.sequence("<", len.into(), element, ">"),
            TypeKind::Array { element, len, .. } => self.sequence("[", len, element, "]"),
            TypeKind::Struct { .. } if module.types.is_distinct(ty) => self.struct_name(ty),
            TypeKind::Struct { .. } => self.struct_body(ty),
            TypeKind::Function { result, .. } => {
                self.ty(result);
                self.put(" ");
                self.parameters(ty, |_, _| {});
            }
            TypeKind::Opaque(note) => self.opaque(note),
            kind @ (TypeKind::Matrix { .. } | TypeKind::RuntimeArray { .. }) => self.put(&format!("<{kind:?}>")),
        }
    }

    /// The parameters of a function type, each followed by what `details` writes for its position.
    pub(super) fn parameters(&mut self, ty: Type, mut details: impl FnMut(&mut Self, u32)) {
        let types = &self.module.types;
        self.put("(");
        self.commas(types.params(ty).zip(0..), |writer, (param, index)| {
            writer.ty(param);
            details(writer, index);
        });
        if self.is_variadic(ty) {
            self.put(if types.params(ty).len() == 0 { "..." } else { ", ..." });
        }
        self.put(")");
    }

    pub(super) fn is_variadic(&self, ty: Type) -> bool {
        matches!(self.module.types.kind(ty), TypeKind::Function { variadic: true, .. })
    }

    /// Nothing for address space 0.
    pub(super) fn space(&mut self, before: &str, space: AddrSpace) {
        if space.0 != 0 {
            self.put_all([before, "addrspace("]);
            self.number(space.0);
            self.put(")");
        }
    }

    /// The address space of a pointer type.
    pub(super) fn space_of(&mut self, before: &str, pointer: Type) {
        self.space(before, self.module.types.space(pointer).unwrap_or_default());
    }

    /// The address space of a function or callee, which is not 0 by default in every layout.
    pub(super) fn code_space(&mut self, pointer: Type) {
        let space = self.module.types.space(pointer).unwrap_or_default();
        if space.0 == 0 && self.module.layout().program_space.0 != 0 {
            self.put(" addrspace(0)");
        }
        self.space(" ", space);
    }

    fn sequence(&mut self, open: &str, len: u64, element: Type, close: &str) {
        self.put(open);
        self.number(len);
        self.put(" x ");
        self.ty(element);
        self.put(close);
    }

    fn opaque(&mut self, note: Note) {
        let notes = &self.module.notes;
        if notes[note].kind != Role::TargetType.kind() {
            return self.verbatim(note);
        }
        self.put("target(");
        self.commas(notes.operands(note), |writer, &operand| match operand {
            Value::Text(name) => push_quoted(&mut writer.out, &writer.module.symbols[name]),
            _ => writer.value(operand),
        });
        self.put(")");
    }

    fn struct_name(&mut self, ty: Type) {
        let module = self.module;
        let name = module.types.name(ty);
        let mark = self.structs.scope.mark(module, name);
        self.structs.used.push(ty);
        self.put("%");
        match self.symbol(name) {
            "" => self.put(&format!("unnamed.struct.{mark}")),
            // Unread bodies mention numbered types by their numbers, so those stay as they were.
            number if mark == 0 && number.parse::<u32>().is_ok_and(|it| it.to_string() == number) => self.put(number),
            _ => self.marked(name, mark),
        }
    }

    fn struct_body(&mut self, ty: Type) {
        let members = self.module.types.members(ty);
        self.braces(ty, members.is_empty(), |writer| writer.commas(members, |writer, member| writer.ty(member.ty)));
    }

    /// The brackets of a struct type or constant.
    pub(super) fn braces(&mut self, ty: Type, is_empty: bool, inside: impl FnOnce(&mut Self)) {
        let packed = self.module.types.kind(ty) == TypeKind::Struct { packed: true };
        let gap = if is_empty { "" } else { " " };
        self.put_all([if packed { "<{" } else { "{" }, gap]);
        inside(self);
        self.put_all([gap, if packed { "}>" } else { "}" }]);
    }

    /// Defines the structs that were mentioned, and those that the source declared unless another took their name.
    pub(super) fn struct_definitions(&mut self) {
        let module = self.module;
        let declared =
            module.declared.iter().filter_map(|&value| if let Value::Type(ty) = value { Some(ty) } else { None });
        let mut bodies = SecondaryMap::<Type, String>::new();
        let mut done = 0;
        for next in std::iter::once(None).chain(declared.clone().map(Some)) {
            if let Some(ty) = next.filter(|&ty| !self.structs.scope.is_taken(module.types.name(ty))) {
                self.apart(|writer| writer.ty(ty));
            }
            while let Some(&ty) = self.structs.used.get(done) {
                let is_opaque = module.types.members(ty).is_empty() && module.types.contents(ty) == Contents::UNDEFINED;
                bodies[ty] = if is_opaque { "opaque".to_owned() } else { self.apart(|writer| writer.struct_body(ty)) };
                done += 1;
            }
        }
        if done > 0 {
            self.put("\n");
        }
        for ty in declared.chain(module.types.iter()) {
            let body = std::mem::take(&mut bodies[ty]);
            if !body.is_empty() {
                self.ty(ty);
                self.put_all([" = type ", &body, "\n"]);
            }
        }
    }
}
