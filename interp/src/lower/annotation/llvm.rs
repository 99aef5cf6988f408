//! LLVM's attributes, metadata and keywords.

use std::borrow::Cow;
use std::rc::Rc;

use passproof_ir::{
    Access, Attribute, Func, Global, Inst, List, MemoryEffects, Module, Note, NoteKind, Op, Place, Value,
};

use crate::lower::claims::operands_text;
use crate::lower::conduct::{self, Conduct, Inferred, PointerUse, Sources, spelling};
use crate::lower::{Lowering, Result, Role};
use crate::program::{Captures, Gap, Keeping, Obligation, Promises, Span, Stage, Subject, Ub};
use crate::vocabulary::{Class, llvm};

/// The keywords among `notes`, each as its first word and its whole text.
fn keywords(module: &Module, notes: List<Note>) -> impl Iterator<Item = (&str, &str)> {
    module.notes[notes].iter().filter_map(|&note| match (module.notes[note].kind, module.notes.operands(note)) {
        (NoteKind::Verbatim { .. }, &[Value::Text(text), ..]) => {
            let text = module.symbols[text].trim_start_matches([',', ' ']);
            Some((text.split([' ', '(']).next().unwrap_or(text), text))
        }
        _ => None,
    })
}

/// The whole text of the keyword that begins with `word`.
pub(in crate::lower) fn keyword<'m>(module: &'m Module, notes: List<Note>, word: &str) -> Option<&'m str> {
    keywords(module, notes).find(|(first, _)| *first == word).map(|(_, text)| text)
}

/// In the spelling that LLVM prints; empty for the default.
pub(in crate::lower) fn calling_convention(module: &Module, notes: List<Note>) -> &str {
    const NUMBERED: [(&str, &str); 9] = [
        ("0", ""),
        ("8", "fastcc"),
        ("9", "coldcc"),
        ("71", "ptx_kernel"),
        ("72", "ptx_device"),
        ("75", "spir_func"),
        ("76", "spir_kernel"),
        ("90", "amdgpu_cs"),
        ("91", "amdgpu_kernel"),
    ];
    let Some((_, text)) = keywords(module, notes).find(|(word, _)| llvm::is_calling_convention(word)) else {
        return "";
    };
    let number = text.strip_prefix("cc").map(str::trim);
    NUMBERED.iter().find(|(it, _)| Some(*it) == number).map_or(if text == "ccc" { "" } else { text }, |(_, name)| name)
}

/// An attribute with the place that has it.
fn attribute_text(module: &Module, place: Place, attribute: Attribute) -> String {
    let text = match (attribute, spelling(module, attribute)) {
        (Attribute::ByVal(ty) | Attribute::OtherTyped(_, ty), (name, _)) => {
            format!("{name}({} bytes)", module.types.size(ty))
        }
        (_, (name, "")) => name.to_owned(),
        (_, (name, arguments)) => format!("{name}({})", arguments.replace(' ', "")),
    };
    match place {
        Place::Function => text,
        Place::Return => format!("{text} on the result"),
        Place::Param(index) => format!("{text} on parameter {index}"),
    }
}

/// The attributes among `notes` that a [`Conduct`] does not stand for and that leave something to compare.
fn attributes(module: &Module, notes: List<Note>) -> impl Iterator<Item = (Place, Attribute, Class)> {
    module.notes[notes].iter().filter_map(|&note| {
        let NoteKind::Attribute(place, attribute) = module.notes[note].kind else { return None };
        let (name, arguments) = spelling(module, attribute);
        let class = llvm::attribute(name);
        let says_nothing = class == Class::Promise && (arguments == "false" || Conduct::covers(place, name));
        (class.obligation().is_some() && !says_nothing).then_some((place, attribute, class))
    })
}

fn metadata(module: &Module, notes: List<Note>) -> impl Iterator<Item = (&str, Class, &[Value])> {
    module.notes[notes].iter().filter_map(|&note| {
        let NoteKind::Attachment(kind) = module.notes[note].kind else { return None };
        Some((&module.symbols[kind], llvm::metadata(&module.symbols[kind]), module.notes.operands(note)))
    })
}

impl Lowering<'_> {
    pub(in crate::lower) fn inferred(&mut self, func: Func) -> Rc<Inferred> {
        self.tables.inference.of(self.module, func, &self.code.program.functions)
    }

    /// What a pointer of the current function is based on.
    pub(in crate::lower) fn sources(&mut self, pointer: Value) -> Sources {
        let Some(func) = self.tables.calls.current_func() else { return Sources::UNKNOWN };
        self.inferred(func).provenance.of_pointer(self.module, &self.module[func], pointer)
    }

    /// The keywords and metadata of a function or a global. Nothing outside relies on those of a local one.
    fn annotate_symbol(&mut self, subject: Subject, notes: List<Note>, is_visible: bool) {
        let module = self.module;
        for (word, text) in keywords(module, notes).filter(|(word, _)| !llvm::is_calling_convention(word)) {
            let class = llvm::keyword(word);
            if let Some(obligation) =
                class.obligation().filter(|_| is_visible || class == Class::Unlisted && word != "comdat")
            {
                self.claim(obligation, subject, text.to_owned());
            }
        }
        for (kind, class, operands) in metadata(module, notes) {
            if let Some(obligation) = class.obligation() {
                self.claim(obligation, subject, format!("!{kind}{}", operands_text(module, operands)));
            }
        }
    }

    pub(in crate::lower) fn annotate_global(&mut self, global: Global, subject: Subject) {
        let data = &self.module[global];
        // Where workgroup memory lies is the compiler's to choose.
        if !data.notes.is_empty() && (data.space != self.rules.workgroup_space || matches!(subject, Subject::Port(_))) {
            self.annotate_symbol(subject, data.notes, crate::interface::is_visible(self.module, global));
        }
    }

    /// Records what a function with a body states of itself.
    pub(in crate::lower) fn annotate_function(&mut self, func: Func) {
        let (module, function, subject) = (self.module, &self.module[func], self.own_subject());
        if subject != Subject::Entry && function.linkage.is_interposable() {
            self.gap(Gap::ReplaceableCallee);
        }
        self.tables.body.stated = None;
        if function.notes.is_empty() {
            return;
        }
        let is_visible = subject == Subject::Entry && !function.linkage.is_local();
        self.annotate_symbol(subject, function.notes, is_visible);
        let convention = calling_convention(module, function.notes);
        // A kernel is known as one by its stage, which NVPTX has two ways to state.
        if is_visible && !convention.is_empty() && !convention.ends_with("kernel") {
            self.claim(Obligation::Interface, subject, convention.to_owned());
        }
        for (place, attribute, class) in attributes(module, function.notes) {
            let ((name, arguments), text) = (spelling(module, attribute), attribute_text(module, place, attribute));
            // No caller passes a kernel's arguments in registers.
            let is_in_registers = matches!(name, "inreg" | "signext" | "zeroext") && convention.ends_with("kernel");
            match class {
                Class::Promise => self.promise(subject, text, |this| this.keeps(func, place, name, arguments)),
                Class::Interface if !is_visible || is_in_registers => {}
                // Its callers may move it across divergent branches once it is gone.
                Class::Demand if name == "convergent" => {
                    let has_callers = is_visible && self.code.program.launches.stage == Stage::Function;
                    self.tables.says_convergent |= has_callers;
                }
                _ => self.claim(class.obligation().unwrap_or(Obligation::Same), subject, text),
            }
        }
        let bears_on_conduct = |&note: &Note| matches!(module.notes[note].kind, NoteKind::Attribute(place, it) if Conduct::covers(place, spelling(module, it).0));
        if !module.notes[function.notes].iter().any(bears_on_conduct) {
            return;
        }
        let (stated, any) = (
            Conduct::stated(module, &[function.notes], function.params.len()),
            Conduct::stated(module, &[], function.params.len()),
        );
        if stated.function_promises_beyond(&any).next().is_none() && stated.params == any.params {
            return;
        }
        let inferred = self.inferred(func);
        let promises_beyond = |other: &Conduct| -> Vec<_> {
            let params = stated.params.iter().zip(&other.params).enumerate();
            let pointers = params.filter(|(index, _)| module.types.space(function.params[*index].ty).is_some());
            let of_params = pointers.flat_map(|(index, (ours, &theirs))| ours.promises_beyond(theirs, index));
            stated.function_promises_beyond(other).map(Into::into).chain(of_params).collect()
        };
        let unshown = promises_beyond(&inferred.conduct);
        let kept = if self.role == Role::Before { promises_beyond(&any) } else { Vec::new() };
        for text in kept.into_iter().filter(|text| !unshown.contains(text)) {
            self.claim(Obligation::Promise, subject, text);
            self.code.program.claims.last_mut().into_iter().for_each(|claim| claim.keeping = Keeping::Kept);
        }
        unshown.into_iter().for_each(|text| self.claim(Obligation::Promise, subject, text));
        self.tables.body.stated = Some(stated);
    }

    /// Whether the body of `func` shows that it keeps a promise.
    fn keeps(&mut self, func: Func, place: Place, name: &str, arguments: &str) -> bool {
        let (module, function) = (self.module, &self.module[func]);
        let returns = || function.all_insts().filter(|&inst| function[inst].op == Op::Return);
        match (place, name) {
            (Place::Param(index), "initializes") => {
                conduct::initializes(module, function, &self.inferred(func), index, arguments)
            }
            (Place::Param(index), "returned") => returns().all(|inst| function.operands(inst) == [Value::Param(index)]),
            (Place::Param(index), "noalias") => {
                self.is_unaliased_anyway(index as usize) || self.follows_noalias(func, index as usize)
            }
            (Place::Return, "noalias") => {
                returns().flat_map(|inst| function.operands(inst)).all(|&it| self.sources(it).is_empty())
            }
            (Place::Param(index), "nofree") => {
                let conduct = &self.inferred(func).conduct;
                conduct.promises.contains(Promises::NO_FREE) || conduct.params[index as usize] == PointerUse::NONE
            }
            (Place::Param(index), "nvvm.grid_constant") => {
                !self.inferred(func).conduct.params[index as usize].access.contains(Access::WRITE)
            }
            // Nothing unwinds in a function that is run.
            (_, "dead_on_unwind") => self.inferred(func).conduct.promises.contains(Promises::NO_UNWIND),
            _ => name.strip_prefix("amdgpu-no-").is_some_and(|input| !self.may_need_preloaded(func, input)),
        }
    }

    /// Makes an access undefined if the function plainly says that it makes none of its kind.
    pub(in crate::lower) fn check_conduct(&mut self, pointer: Value, access: Access) {
        if self.tables.body.stated.is_none()
            || self.function.is_some_and(|it| conduct::is_constant(self.module, it, pointer))
        {
            return;
        }
        let sources = self.sources(pointer);
        let Some(stated) = &self.tables.body.stated else { return };
        let is_copy = |index: usize| {
            self.function.is_some_and(|it| {
                conduct::attribute(self.module, it.notes, Place::Param(index as u32), "byval").is_some()
            })
        };
        let allowed = match sources.only_param() {
            // LangRef counts the copy as the caller's memory, and LLVM's own analyses as the callee's.
            Some(index) if is_copy(index) && self.role != Role::Before => return,
            Some(index) => stated.params[index].access,
            None if sources == Sources::GLOBAL => stated.memory.other,
            None => return,
        };
        // Whether a location that may only be written may be read first is left open.
        let access = if allowed.is_empty() { access } else { (access - allowed) & Access::WRITE };
        let broken: Vec<_> = match sources.only_param() {
            _ if access.is_empty() => return,
            Some(index) => PointerUse::NONE.promises_beyond(PointerUse { access, ..PointerUse::NONE }, index).collect(),
            None => {
                let memory = MemoryEffects { other: access, ..conduct::everywhere(Access::empty()) };
                let shown = Conduct { memory, promises: Promises::all(), params: Default::default() };
                stated.function_promises_beyond(&shown).map(Into::into).collect()
            }
        };
        broken.iter().for_each(|text| self.breach(text, Ub::ForbiddenAccess));
    }

    /// `pointer` is used so here, which the function may have promised not to do with a parameter.
    pub(in crate::lower) fn check_use(&mut self, pointer: Value, used: PointerUse) {
        self.promises_against(pointer, used).iter().for_each(|text| self.breach(text, Ub::BrokenPromise));
    }

    pub(in crate::lower) fn promises_against(&mut self, pointer: Value, used: PointerUse) -> Vec<Cow<'static, str>> {
        if self.tables.body.stated.is_none() {
            return Vec::new();
        }
        let Some(index) = self.sources(pointer).only_param() else { return Vec::new() };
        let stated = self.tables.body.stated.as_ref().map_or(PointerUse::ANY, |stated| stated.params[index]);
        // Giving an address away is no fault until someone relies on its being unknown.
        let used = PointerUse { captures: used.captures - Captures::ADDRESS, ..used };
        stated.promises_beyond(used, index).collect()
    }

    /// Records what a call of `callee` and its declaration state, beyond its conduct.
    pub(in crate::lower) fn annotate_call(
        &mut self,
        callee: Func,
        notes: List<Note>,
        args: &[Span],
        is_modelled: bool,
    ) {
        let (module, function) = (self.module, &self.module[callee]);
        if self.module.dialect == passproof_ir::Dialect::Spirv || notes.is_empty() && function.notes.is_empty() {
            return;
        }
        let (name, convention) = (&module.symbols[function.name], calling_convention(module, notes));
        if convention != calling_convention(module, function.notes) && !name.starts_with("llvm.") {
            self.forbid(Ub::CallingConvention);
        }
        // The attributes of an intrinsic only repeat its definition.
        if is_modelled || name.starts_with("llvm.") {
            return;
        }
        let is_external = function.is_declaration();
        if is_external && !convention.is_empty() {
            self.claim(Obligation::Interface, Subject::Function(callee), convention.to_owned());
        }
        let declared = attributes(module, function.notes).filter(|_| is_external);
        for (place, attribute, class) in declared.chain(attributes(module, notes)) {
            let (word, text) = (spelling(module, attribute).0, attribute_text(module, place, attribute));
            let is_repeated = !is_external && conduct::attribute(module, function.notes, place, word).is_some();
            match class {
                _ if word == "convergent" || is_repeated => {}
                Class::Interface if is_external => self.claim(Obligation::Interface, Subject::Function(callee), text),
                Class::Interface => {}
                Class::Promise if word == "initializes" || word == "returned" || !is_external => {
                    self.claim(Obligation::Promise, Subject::Function(callee), text + " at a call");
                }
                Class::Promise if matches!(place, Place::Param(_)) => {
                    self.mark(Obligation::Promise, &format!("`{text}` at a call of @{name}"), args)
                }
                _ => self.claim(
                    class.obligation().unwrap_or(Obligation::Same),
                    Subject::Function(callee),
                    text + " at a call",
                ),
            }
        }
        if !is_external && !notes.is_empty() {
            let [stated, declared] = [notes, function.notes].map(|notes| Conduct::stated(module, &[notes], args.len()));
            let mut beyond = stated.promises_beyond(&declared);
            if self.role != Role::Before && !beyond.is_empty() {
                let unshown = stated.promises_beyond(&self.inferred(callee).conduct);
                beyond.retain(|text| unshown.contains(text));
            }
            for text in beyond {
                self.claim(Obligation::Promise, Subject::Function(callee), format!("{text} at a call"));
            }
        }
    }

    /// Records the keywords and metadata of an instruction that no step models, as statements about its operands.
    pub(in crate::lower) fn annotate_llvm_instruction(&mut self, func: Func, inst: Inst) -> Result<()> {
        let (module, function) = (self.module, &self.module[func]);
        let (data, operands) = (&function[inst], function.operands(inst));
        for (word, _) in keywords(module, data.notes).filter(|(word, _)| !llvm::is_calling_convention(word)) {
            if matches!(word, "tail" | "musttail") {
                self.tail_call(func, inst);
            }
            if llvm::keyword(word) == Class::Unlisted {
                self.claim(Obligation::Same, self.own_subject(), word.to_owned());
            }
        }
        for (kind, class, node) in metadata(module, data.notes) {
            if kind == "llvm.loop" {
                self.annotate_loop(node);
            }
            let is_access = matches!(data.op, Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange);
            if kind == "noalias.addrspace" && is_access && self.exclude_spaces(operands[0], node)? {
                continue;
            }
            let Some(obligation) = class.obligation().filter(|_| !self.follows_alias_metadata(data, kind)) else {
                continue;
            };
            // An access is known by its address, so that merging or splitting its value keeps the place.
            let mut args = crate::lower::call::Values::new();
            let stated_of = match data.op {
                Op::Load | Op::Store | Op::Atomic(_) => &operands[..1],
                // A library's function may become an intrinsic.
                Op::Call if matches!(operands[0], Value::Func(_)) => &operands[1..],
                _ => operands,
            };
            self.values(stated_of, &mut args)?;
            self.mark(obligation, &format!("`!{kind}{}`", operands_text(module, node)), &args);
        }
        Ok(())
    }

    fn annotate_loop(&mut self, node: &[Value]) {
        let module = self.module;
        for name in loop_properties(module, node) {
            let class = llvm::loop_property(name);
            self.interface.has_unchecked_aliasing |= class == Class::Promise;
            if let Some(obligation) = class.obligation() {
                self.claim(obligation, self.own_subject(), format!("!{name}"));
            }
        }
    }

    /// Whether the loop that this branch closes says that it must make progress.
    pub(in crate::lower) fn says_must_progress(&self, notes: List<Note>) -> bool {
        let mut nodes = metadata(self.module, notes).filter(|(kind, ..)| *kind == "llvm.loop");
        nodes.any(|(.., node)| loop_properties(self.module, node).any(|name| name == "llvm.loop.mustprogress"))
    }

    /// A `tail` marker promises that the callee does not access the caller's allocas.
    fn tail_call(&mut self, func: Func, call: Inst) {
        let (module, function, subject) = (self.module, &self.module[func], self.own_subject());
        if self.role == Role::Before {
            self.claim(Obligation::Promise, subject, TAIL);
            if self.tables.body.locals.is_empty() {
                return;
            }
        }
        let (inferred, operands) = (self.inferred(func), function.operands(call));
        let (arguments, callee) = match function[call].op {
            Op::Call => (&operands[1..], self.tables.inference.of_call(module, function, call)),
            Op::Intrinsic(passproof_ir::Intrinsic::Assume) => return,
            _ => (
                operands,
                Conduct {
                    memory: conduct::everywhere(Access::empty()),
                    ..Conduct::stated(module, &[], operands.len())
                },
            ),
        };
        let is_copied = |index: usize| {
            conduct::attribute(module, function[call].notes, Place::Param(index as u32), "byval").is_some()
        };
        let accessed = arguments
            .iter()
            .zip(&callee.params)
            .enumerate()
            .filter(|(index, (_, param))| !param.access.is_empty() && !is_copied(*index));
        let sources: Vec<Sources> =
            accessed.map(|(_, (&it, _))| inferred.provenance.of_pointer(module, function, it)).collect();
        let finds_its_own = !callee.memory.other.is_empty() || sources.iter().any(|it| it.contains(Sources::UNKNOWN));
        let after_escape = finds_its_own
            && inferred.escapes.iter().any(|&escape| self.tables.body.may_precede(function, escape, call));
        if after_escape || sources.iter().any(|it| it.contains(Sources::LOCAL)) {
            self.claim(Obligation::Promise, subject, TAIL);
        }
        if sources.contains(&Sources::LOCAL) {
            self.breach(TAIL, Ub::BrokenPromise);
        }
    }
}

const TAIL: &str = "tail on a call that may access the caller's allocas";

fn loop_properties<'m>(module: &'m Module, node: &'m [Value]) -> impl Iterator<Item = &'m str> {
    let children = |value: &Value| match *value {
        Value::Note(note) if matches!(module.notes[note].kind, NoteKind::Tuple { .. }) => module.notes.operands(note),
        _ => &[],
    };
    node.iter().flat_map(children).filter_map(move |property| match children(property).first() {
        Some(&Value::Text(name)) => Some(&module.symbols[name]),
        _ => None,
    })
}
