//! Promises about aliasing, as the [`Tags`] of accesses: `noalias` parameters, alias scopes, TBAA, and loads of unwritten memory.

use passproof_ir::{Func, InstData, Intrinsic, Module, Note, Op, Place, Value};

use crate::lower::conduct::{Sources, attribute};
use crate::lower::{Lowering, Role};
use crate::program::{Access, AccessKind, Captures, Gap, Program, Step, Tags};

/// How far a chain of TBAA types is followed. Its nodes may form a cycle.
const DEEPEST_TYPE: usize = 64;

/// What a bit of [`Tags`] says of an access.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    /// It is, or is not, based on this `noalias` parameter.
    Based {
        func: Func,
        param: usize,
        is: bool,
    },
    /// The list of its `!alias.scope`, and that of its `!noalias`.
    InScopes(Note),
    ApartFrom(Note),
    Type(Note),
    Invariant,
    /// AMDGPU's `noclobber`: no store of the kernel has gone to its place yet.
    Unclobbered,
    Store,
    /// It goes through this one of several SPIR-V variables that share a binding and are not `Aliased`.
    View(passproof_ir::Global),
}

#[derive(Default)]
pub(in crate::lower) struct Aliasing {
    tags: Vec<Tag>,
    /// The steps at which scopes begin anew, each with their list.
    declarations: Vec<(usize, Note)>,
    /// The `noalias` parameters of the current function.
    params: Vec<usize>,
}

fn node(module: &Module, data: &InstData, kind: &str) -> Option<Note> {
    let is_it = |&&note: &&Note| matches!(module.notes[note].kind, passproof_ir::NoteKind::Attachment(it) if &module.symbols[it] == kind);
    child(module, *module.notes[data.notes].iter().find(is_it)?, 0)
}

fn child(module: &Module, node: Note, index: usize) -> Option<Note> {
    if let Some(&Value::Note(child)) = module.notes.operands(node).get(index) { Some(child) } else { None }
}

fn number(module: &Module, node: Note, index: usize) -> Option<u128> {
    module.bits_of(*module.notes.operands(node).get(index)?)
}

/// The base type, the access type and the offset of a TBAA tag. `None` for the newer form with sizes.
fn type_tag(module: &Module, tag: Note) -> Option<(Note, Note, u128)> {
    match child(module, tag, 0) {
        Some(base) => {
            child(module, base, 0).is_none().then_some((base, child(module, tag, 1)?, number(module, tag, 2)?))
        }
        None => Some((tag, tag, 0)),
    }
}

/// LangRef's rule: one access must lie on the path from the other's base type to the root.
fn types_alias(module: &Module, a: Note, b: Note) -> bool {
    let Some((a, b)) = type_tag(module, a).zip(type_tag(module, b)) else { return true };
    let ancestors = |ty: Note| std::iter::successors(Some(ty), |&ty| child(module, ty, 1)).take(DEEPEST_TYPE);
    let is_same = |a: Note, b: Note| {
        a == b
            || crate::lower::claims::operands_text(module, &[a.into()])
                == crate::lower::claims::operands_text(module, &[b.into()])
    };
    let Some(common) = ancestors(a.1).find(|&ty| ancestors(b.1).any(|other| is_same(ty, other))) else { return true };
    let reaches = |(base, access, offset): (Note, Note, u128), inner: (Note, Note, u128)| {
        if base == access && is_same(access, common) {
            return Some(true);
        }
        let field = |&(ty, offset): &(Note, u128)| {
            let fields =
                (1..module.notes.operands(ty).len()).step_by(2).map(|at| (at, number(module, ty, at + 1).unwrap_or(0)));
            let (at, start) = fields.take_while(|&(_, start)| start <= offset).last()?;
            Some((child(module, ty, at)?, offset - start))
        };
        let (ty, offset) = std::iter::successors(Some((base, offset)), field)
            .take(DEEPEST_TYPE)
            .find(|&(ty, _)| is_same(ty, inner.0))?;
        Some(offset == inner.2 || ty == access || inner.0 == inner.1)
    };
    reaches(a, b).or_else(|| reaches(b, a)).unwrap_or(false)
}

/// Whether, in some domain, all the scopes of one list are among those of the other.
fn scopes_are_apart(module: &Module, scopes: Note, apart: Note) -> bool {
    let members =
        |list: Note| (0..module.notes.operands(list).len()).filter_map(move |index| child(module, list, index));
    members(scopes).any(|scope| {
        let mut domain = members(scopes).filter(|&other| child(module, other, 1) == child(module, scope, 1));
        domain.all(|scope| members(apart).any(|other| other == scope))
    })
}

impl Aliasing {
    pub fn clear(&mut self) {
        self.tags.clear();
        self.declarations.clear();
    }

    /// `None` if there are too many.
    fn bit(&mut self, tag: Tag) -> Option<u64> {
        let index = self.tags.iter().position(|&other| other == tag).unwrap_or(self.tags.len());
        self.tags.extend((index == self.tags.len() && index < 64).then_some(tag));
        1u64.checked_shl(index as u32)
    }

    fn excludes(module: &Module, a: Tag, b: Tag) -> bool {
        match (a, b) {
            (Tag::Based { func, param, is }, other) => other == Tag::Based { func, param, is: !is },
            (Tag::InScopes(scopes), Tag::ApartFrom(apart)) | (Tag::ApartFrom(apart), Tag::InScopes(scopes)) => {
                scopes_are_apart(module, scopes, apart)
            }
            (Tag::Type(a), Tag::Type(b)) => a != b && !types_alias(module, a, b),
            (Tag::View(a), Tag::View(b)) => a != b,
            (Tag::Invariant | Tag::Unclobbered, Tag::Store) | (Tag::Store, Tag::Invariant) => true,
            _ => false,
        }
    }

    /// The tags that stand for the entry's parameter `param` being `noalias`.
    fn of_param(&self, entry: Func, wanted: usize) -> u64 {
        let is_its = |tag: &Tag| matches!(*tag, Tag::Based { func, param, .. } if (func, param) == (entry, wanted));
        self.tags.iter().enumerate().filter(|(_, tag)| is_its(tag)).fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// Works out which tags exclude which, now that all are known.
    pub fn finish(&mut self, module: &Module, program: &mut Program) {
        if self.tags.is_empty() {
            return;
        }
        // Tags follow one invocation, and behind a fence it may read what another has stored.
        if self.tags.contains(&Tag::Unclobbered) && program.steps.iter().any(|step| matches!(step, Step::Fence { .. }))
        {
            program.gap.get_or_insert(Gap::ClobberedByOthers);
        }
        let watches_stores = self.tags.iter().any(|tag| matches!(tag, Tag::Invariant | Tag::Unclobbered));
        let store = if watches_stores { self.bit(Tag::Store).unwrap_or(0) } else { 0 };
        let set = |holds: &dyn Fn(Tag) -> bool| {
            self.tags.iter().enumerate().fold(0, |bits, (index, &tag)| bits | u64::from(holds(tag)) << index)
        };
        let excluded: Vec<u64> =
            self.tags.iter().map(|&tag| set(&|other| Aliasing::excludes(module, tag, other))).collect();
        let complete = |tags: &mut Tags, writes: bool| {
            tags.carries |= if writes { store } else { 0 };
            tags.excludes = crate::concrete::lanes_of(tags.carries).fold(0, |all, index| all | excluded[index]);
        };
        for step in &program.steps {
            if let Step::Load(index) | Step::Store(index) = *step {
                let Access { tags, kind, .. } = &mut program.accesses[index as usize];
                complete(tags, matches!(step, Step::Store(_)) && *kind != AccessKind::Initialize);
            }
        }
        for bulk in &mut program.bulks {
            complete(&mut bulk.target_tags, true);
            complete(&mut bulk.source_tags, false);
        }
        for &(step, declared) in &self.declarations {
            let shares = |list: Note| {
                module.notes.operands(list).iter().any(|scope| module.notes.operands(declared).contains(scope))
            };
            program.steps[step] =
                Step::ForgetTags(set(&|tag| matches!(tag, Tag::InScopes(list) | Tag::ApartFrom(list) if shares(list))));
        }
        let excluding = (0..).zip(&excluded).fold(0, |all, (index, &bits)| all | u64::from(bits != 0) << index);
        program.tags = excluded.iter().fold(excluding, |all, bits| all | bits);
    }
}

type TagOfNode = fn(Note) -> Tag;

impl Lowering<'_> {
    fn tag(&mut self, tag: Tag) -> u64 {
        self.tables.aliasing.bit(tag).unwrap_or_else(|| {
            self.interface.has_unchecked_aliasing = true;
            self.gap(Gap::ManyAliasTags);
            0
        })
    }

    /// Whether every access of `func` is plainly based on its parameter or plainly not, so that tags say it all.
    pub(super) fn follows_noalias(&mut self, func: Func, param: usize) -> bool {
        let (function, inferred, own) = (&self.module[func], self.inferred(func), Sources::param(param));
        let is_mixed = |value: &Value| {
            let sources = inferred.provenance.of_pointer(self.module, function, *value);
            sources.contains(own) && sources != own
        };
        !inferred.delegates
            && own != Sources::UNKNOWN
            && !inferred.conduct.params[param].captures.intersects(Captures::PROVENANCE)
            && !function.all_insts().flat_map(|inst| function.operands(inst)).any(is_mixed)
    }

    /// Whether the inputs keep the `noalias` of a parameter of AFTER's current function, so that nothing need follow it.
    pub(super) fn is_unaliased_anyway(&self, param: usize) -> bool {
        self.role != Role::Before
            && self.tables.calls.current_callee().is_none()
            && param < 64
            && self.tables.unaliased >> param & 1 == 1
    }

    /// Begins the `noalias` promises of a function. Those of BEFORE's entry are kept by the choice of inputs.
    pub(in crate::lower) fn begin_noalias(&mut self, func: Func) {
        let (function, is_entry) = (&self.module[func], self.tables.calls.current_callee().is_none());
        self.tables.aliasing.params.clear();
        if function.notes.is_empty() || is_entry && self.role == Role::Before {
            return;
        }
        let mut tags = 0;
        for param in 0..function.params.len() {
            if !self.is_unaliased_anyway(param)
                && attribute(self.module, function.notes, Place::Param(param as u32), "noalias").is_some()
            {
                self.interface.has_unchecked_aliasing |= !is_entry && !self.follows_noalias(func, param);
                self.tables.aliasing.params.push(param);
                tags |=
                    self.tag(Tag::Based { func, param, is: true }) | self.tag(Tag::Based { func, param, is: false });
                if let (true, Some(port)) = (is_entry, self.ports.get(&crate::interface::Key::Param(param as u32))) {
                    self.interface[*port].tags = self.tables.aliasing.of_param(func, param);
                }
            }
        }
        if tags != 0 && !is_entry {
            self.code.emit(Step::ForgetTags(tags));
        }
    }

    /// `llvm.experimental.noalias.scope.decl` of this list.
    pub(in crate::lower) fn declare_scopes(&mut self, list: Note) {
        self.tables.aliasing.declarations.push((self.code.program.steps.len(), list));
        self.code.emit(Step::Nothing);
    }

    /// Whether tags model this metadata of an instruction. If it is about aliasing and they do not, says so.
    pub(super) fn follows_alias_metadata(&mut self, data: &InstData, kind: &str) -> bool {
        use Intrinsic::*;
        let is_access = matches!(data.op, Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange)
            || matches!(
                data.op,
                Op::Intrinsic(MemCpy | MemMove | MemSet | MaskedLoad | MaskedStore | MaskedGather | MaskedScatter)
            );
        let has_effects = || {
            self.code.program.functions.iter().any(|&func| {
                let callee = &self.module[func];
                callee.is_declaration()
                    && crate::lower::conduct::Conduct::stated(self.module, &[callee.notes], 0)
                        .memory
                        .other
                        .contains(passproof_ir::Access::WRITE)
                    && !self.module.symbols[callee.name].starts_with("llvm.")
            })
        };
        let follows = match kind {
            "alias.scope" | "noalias" | "tbaa" if !is_access && data.op != Op::Call => return true,
            "alias.scope" | "noalias" => is_access,
            "tbaa" => {
                is_access
                    && node(self.module, data, kind).is_some_and(|tag| {
                        type_tag(self.module, tag).is_some() && number(self.module, tag, 3).unwrap_or(0) == 0
                    })
            }
            "invariant.load" => is_access && !has_effects(),
            "amdgpu.noclobber" => data.op == Op::Load && !has_effects(),
            "tbaa.struct" | "invariant.group" | "llvm.mem.parallel_loop_access" => false,
            _ => return false,
        };
        self.interface.has_unchecked_aliasing |= !follows;
        follows
    }

    pub(in crate::lower) fn view_tags(&mut self, variable: passproof_ir::Global) -> Tags {
        Tags { carries: self.tag(Tag::View(variable)), excludes: 0 }
    }

    /// The tags of an instruction's access through `pointer`.
    pub(in crate::lower) fn tags_of(&mut self, data: &InstData, pointer: Value) -> Tags {
        let mut carries = 0;
        if let Some(func) = self.tables.calls.current_func().filter(|_| !self.tables.aliasing.params.is_empty()) {
            let sources = self.sources(pointer);
            for param in self.tables.aliasing.params.clone() {
                let may_be_copy = sources.contains(Sources::UNKNOWN)
                    && self.inferred(func).conduct.params[param].captures.intersects(Captures::PROVENANCE);
                let is = sources == Sources::param(param);
                if is || !sources.contains(Sources::param(param)) && !may_be_copy && sources != Sources::LOCAL {
                    carries |= self.tag(Tag::Based { func, param, is });
                }
            }
        }
        if self.role == Role::Before && data.op == Op::Load && self.is_cast_to_unwritable(pointer) {
            carries |= self.tag(Tag::Invariant);
        }
        if !data.notes.is_empty() {
            let kinds: [(&str, TagOfNode); 5] = [
                ("amdgpu.noclobber", |_| Tag::Unclobbered),
                ("alias.scope", Tag::InScopes),
                ("noalias", Tag::ApartFrom),
                ("tbaa", Tag::Type),
                ("invariant.load", |_| Tag::Invariant),
            ];
            for (kind, tag) in kinds {
                carries |= node(self.module, data, kind).map_or(0, |node| self.tag(tag(node)));
            }
        }
        Tags { carries, excludes: 0 }
    }
}
