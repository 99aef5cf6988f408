//! The writer. It takes any module, valid or not, and marks what is missing as LLVM's printer does.

mod attributes;
mod call;
mod entities;
mod instruction;
mod metadata;
mod names;
mod types;
mod values;

use indexmap::{IndexMap, IndexSet};
use passproof_ir::{Const, Dialect, Func, Function, Inst, List, Module, Note, SecondaryMap, Symbol, Type, Value};
use rustc_hash::FxBuildHasher;

use self::call::Callee;
use self::metadata::Numbers;
use self::names::{GlobalNames, LocalNames};
use self::types::StructNames;
use super::intrinsics::Overload;
use super::role::Role;
use super::strings::push_quoted;

pub(crate) fn text(module: &Module) -> String {
    let mut writer = Writer::new(module);
    writer.out.reserve(module.funcs().map(|func| module[func].inst_bound() * 56).sum());
    module.globals().for_each(|global| writer.global(global));
    funcs_in_order(module).filter(|&func| !module[func].implicit).for_each(|func| writer.function(func));
    writer.intrinsic_declarations();
    // Each of these parts is known only once those that mention its items are written.
    let metadata = writer.apart(Writer::metadata);
    writer.attribute_groups();
    writer.put(&metadata);
    let head = writer.apart(Writer::head);
    writer.out.insert_str(0, &head);
    match writer.out.bytes().next() {
        None => writer.put("; An empty module.\n"),
        Some(b'\n') => _ = writer.out.remove(0),
        Some(_) => {}
    }
    writer.out
}

pub(crate) fn inst_text(module: &Module, func: Func, inst: Inst) -> String {
    let mut writer = Writer::new(module);
    writer.enter(&module[func]);
    writer.instruction(&module[func], inst);
    writer.out
}

pub(super) fn type_text(module: &Module, ty: Type) -> String {
    Writer::new(module).apart(|writer| writer.ty(ty))
}

struct Writer<'m> {
    module: &'m Module,
    out: String,
    /// The function whose body is being written.
    function: Option<&'m Function>,
    globals: GlobalNames,
    locals: LocalNames,
    structs: StructNames,
    /// Text that is slow to make, or made often. It is empty until it is needed.
    type_texts: SecondaryMap<Type, String>,
    float_texts: SecondaryMap<Const, String>,
    callees: IndexMap<Overload, Callee, FxBuildHasher>,
    groups: IndexSet<String, FxBuildHasher>,
    nodes: Numbers,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module) -> Writer<'m> {
        Writer {
            module,
            out: String::new(),
            function: None,
            globals: GlobalNames::new(module),
            locals: LocalNames::default(),
            structs: StructNames::default(),
            type_texts: SecondaryMap::new(),
            float_texts: SecondaryMap::new(),
            callees: IndexMap::default(),
            groups: IndexSet::default(),
            nodes: Numbers::new(module),
        }
    }

    fn enter(&mut self, function: &'m Function) {
        self.locals.assign(self.module, function);
        self.function = Some(function);
    }

    fn head(&mut self) {
        let module = self.module;
        for (what, text) in [("datalayout", module.layout().text()), ("triple", &module.symbols[module.triple])] {
            if !text.is_empty() {
                self.put_all(["target ", what, " = "]);
                push_quoted(&mut self.out, text);
                self.put("\n");
            }
        }
        for note in declared_notes(module).filter(|&note| module.notes[note].kind == Role::Line.kind()) {
            self.verbatim(note);
            self.put("\n");
        }
        self.struct_definitions();
        if module.globals().next().is_some() {
            self.put("\n");
        }
    }

    fn is_dxc(&self) -> bool {
        self.module.dialect == Dialect::Dxc
    }

    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    fn put_all<const N: usize>(&mut self, texts: [&str; N]) {
        for text in texts {
            self.put(text);
        }
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    fn symbol(&self, symbol: Symbol) -> &'m str {
        &self.module.symbols[symbol]
    }

    #[inline]
    fn commas<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            write(self, item);
        }
    }

    /// What `write` writes, kept out of the text.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        write(self);
        self.out.split_off(start)
    }

    /// The text of each note in `notes` that has this role.
    fn words(&self, notes: List<Note>, role: Role) -> impl Iterator<Item = &'m str> + use<'m> {
        let module = self.module;
        let chosen = module.notes[notes].iter().filter(move |&&note| module.notes[note].kind == role.kind());
        chosen.filter_map(|&note| match module.notes.operands(note) {
            &[Value::Text(text)] => Some(&module.symbols[text]),
            _ => None,
        })
    }
}

fn declared_notes(module: &Module) -> impl Iterator<Item = Note> {
    module.declared.iter().filter_map(|&value| if let Value::Note(note) = value { Some(note) } else { None })
}

/// Unread globals go first, since `blockaddress` can name a numbered block only before its function is defined.
fn funcs_in_order(module: &Module) -> impl Iterator<Item = Func> {
    // The text of a global begins with its own name, and so with an empty piece.
    let first_piece = |func: Func| module.notes.operands(module[func].unread?.source).first();
    let is_global = move |&func: &Func| first_piece(func) == Some(&Value::Text(Symbol::NONE));
    module.funcs().filter(is_global).chain(module.funcs().filter(move |func| !is_global(func)))
}
