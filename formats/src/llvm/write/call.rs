//! Calls, intrinsics and debug records.

use passproof_ir::{Attribute, Func, InstData, Intrinsic, Op, Place, Type, Value};
use smallvec::SmallVec;

use super::Writer;
use super::attributes::ParameterAttributes;
use crate::llvm::intrinsics::{Overload, align_operand};
use crate::llvm::role::Role;
use crate::llvm::strings::{push_name, push_quoted};

/// The function that an overload of an intrinsic is called by.
pub(super) struct Callee {
    name: String,
    declaration: Option<Func>,
    /// Whether it has an older signature, which takes an alignment or a size that the IR leaves out.
    takes_extra: bool,
}

/// The position and type of the operand that an older signature adds to `overload`.
fn extra_operand(overload: &Overload) -> Option<(usize, Type)> {
    match (overload.intrinsic, overload.operands.len()) {
        (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, 1) => Some((0, Type::I64)),
        (intrinsic, count) => {
            align_operand(intrinsic).filter(|it| it.count == count + 1).map(|it| (it.position, Type::I32))
        }
    }
}

impl Writer<'_> {
    pub(super) fn call(&mut self, data: &InstData, operands: &[Value]) {
        self.words(data.notes, Role::Tail).for_each(|word| self.put_all([word, " "]));
        self.put("call");
        self.modifiers(data.op, data.flags);
        self.words(data.notes, Role::Prefix).for_each(|word| self.put_all([" ", word]));
        self.attributes(data.notes, Place::Return);
        let arguments = self.module.arguments(data, operands);
        match (data.op, operands) {
            (Op::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, data, arguments),
            (_, &[callee, ..]) => {
                self.code_space(self.type_of(callee));
                self.put(" ");
                self.ty(if self.is_variadic(data.element) { data.element } else { data.ty });
                self.put(" ");
                self.value(callee);
                self.arguments(data, arguments, None);
            }
            _ => self.put(" <null operand!>"),
        }
        self.attribute_group(data.notes);
        self.bundles(data, operands);
    }

    fn bundles(&mut self, data: &InstData, operands: &[Value]) {
        let mut bundles = self.module.bundles(data, operands).peekable();
        if bundles.peek().is_none() {
            return;
        }
        self.put(" [ ");
        self.commas(bundles, |writer, bundle| {
            push_quoted(&mut writer.out, bundle.tag);
            writer.put("(");
            writer.all_typed(bundle.operands);
            writer.put(")");
        });
        self.put(" ]");
    }

    pub(super) fn assembly(&mut self, callee: Value) {
        let Some(assembly) = self.module.assembly(callee) else { return self.put("<null operand!>") };
        self.put_all(["asm ", assembly.keywords, if assembly.keywords.is_empty() { "" } else { " " }]);
        self.commas([assembly.template, assembly.constraints], |writer, text| push_quoted(&mut writer.out, text));
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, data: &InstData, operands: &[Value]) {
        let overload = Overload {
            intrinsic,
            inline: self.words(data.notes, Role::Inline).next().is_some(),
            result: data.ty,
            operands: operands.iter().map(|&operand| self.type_of(operand)).collect(),
        };
        let extra = extra_operand(&overload);
        let index = self.callees.get_index_of(&overload).unwrap_or_else(|| self.add_callee(overload));
        if let Some(func) = self.callees[index].declaration {
            self.code_space(self.module[func].pointer);
        }
        self.put(" ");
        self.ty(data.ty);
        self.put(" @");
        push_name(&mut self.out, &self.callees[index].name);
        self.arguments(data, operands, extra.filter(|_| self.callees[index].takes_extra));
    }

    fn add_callee(&mut self, overload: Overload) -> usize {
        let module = self.module;
        let declared = |name: &str| self.globals.intrinsics.get(&module.symbols.find(name)?).copied();
        let fits = |func: Func| {
            let mut params: SmallVec<[Type; 4]> = module[func].params.iter().map(|param| param.ty).collect();
            if let Some((position, _)) = extra_operand(&overload).filter(|_| params.len() > overload.operands.len()) {
                params.remove(position);
            }
            module[func].result == overload.result && params == overload.operands && !self.is_variadic(module[func].ty)
        };
        // LLVM corrects the suffixes of a name as it reads, so a file may declare this one with another signature.
        let mut name = overload.name(module);
        while declared(&name).is_some_and(|func| !module[func].implicit && !fits(func)) {
            name.push_str(".i0");
        }
        let declaration = declared(&name);
        let stated = declaration.filter(|&func| !module[func].implicit);
        let takes_extra = stated.map_or(self.is_dxc(), |func| module[func].params.len() > overload.operands.len());
        self.callees.insert_full(overload, Callee { name, declaration, takes_extra }).0
    }

    fn arguments(&mut self, data: &InstData, arguments: &[Value], extra: Option<(usize, Type)>) {
        let attributes = ParameterAttributes::new(&self.module.notes, data.notes);
        self.put("(");
        self.commas(arguments.iter().enumerate(), |writer, (index, &argument)| {
            match extra {
                Some((position, Type::I64)) if position == index => writer.put("i64 -1, "),
                Some((position, _)) if position == index => writer.put(&format!("i32 {}, ", writer.least_align(data))),
                _ => {}
            }
            writer.ty(writer.type_of(argument));
            for (attribute, operands) in attributes.at(index as u32) {
                if !matches!((attribute, extra), (Attribute::Align(_), Some((_, Type::I32)))) {
                    writer.attribute(attribute, operands);
                }
            }
            writer.put(" ");
            writer.value(argument);
        });
        self.put(")");
    }

    /// The alignment that all the pointers of a memory intrinsic have.
    fn least_align(&self, data: &InstData) -> u64 {
        let Op::Intrinsic(intrinsic) = data.op else { return 1 };
        let align = |&pointer: &u32| {
            let mut attributes = self.module.notes.attributes(data.notes, Place::Param(pointer));
            attributes.find_map(|(it, _)| if let Attribute::Align(align) = it { Some(align.bytes()) } else { None })
        };
        align_operand(intrinsic).and_then(|operand| operand.pointers.iter().map(align).min()?).unwrap_or(1)
    }

    /// Declares the intrinsics that were called and that the module does not declare.
    pub(super) fn intrinsic_declarations(&mut self) {
        let callees = std::mem::take(&mut self.callees);
        let mut declared = rustc_hash::FxHashSet::default();
        for (overload, callee) in callees.iter().filter(|it| it.1.declaration.is_none() && declared.insert(&it.1.name))
        {
            let mut params: SmallVec<[Type; 4]> = overload.operands.clone();
            if let Some((position, ty)) = extra_operand(overload).filter(|_| callee.takes_extra) {
                params.insert(position, ty);
            }
            self.put("\ndeclare ");
            self.ty(overload.result);
            self.put(" @");
            push_name(&mut self.out, &callee.name);
            self.put("(");
            self.commas(params, Writer::ty);
            self.put(")\n");
        }
    }

    /// The operands are pieces of text with values between them. A call begins with its callee.
    pub(super) fn debug(&mut self, data: &InstData, mut pieces: &[Value]) {
        if let &[callee @ Value::Func(_), ref rest @ ..] = pieces {
            self.words(data.notes, Role::Tail).for_each(|word| self.put_all([word, " "]));
            self.put("call void ");
            self.value(callee);
            pieces = rest;
        }
        for &piece in pieces {
            if matches!(piece, Value::Text(_) | Value::Note(_)) { self.value(piece) } else { self.typed(piece) }
        }
        self.attribute_group(data.notes);
    }
}
